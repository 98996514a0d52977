# Ablation: the loss has no Jain term.
# On a laptop, add --set extends=cpu-bbq.
extends: paper

selfdebias:
  objective: {jain_weight: 0}
