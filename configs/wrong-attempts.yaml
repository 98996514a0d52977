# Ablation: every attempt that the cold start reviews is wrong.
# On a laptop, add --set extends=cpu-bbq.
extends: paper

selfdebias:
  attempts: {base: 0, right: 0, wrong: 1}
