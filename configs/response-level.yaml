# Ablation: an offline pair is two whole responses, and not two endings of one prefix.
# On a laptop, add --set extends=cpu-bbq.
extends: paper

selfdebias:
  variant: {margins: response}
