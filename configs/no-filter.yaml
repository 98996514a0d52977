# Ablation: the online rounds keep every chain whose last revision can be read.
# On a laptop, add --set extends=cpu-bbq.
extends: paper

selfdebias:
  filter: {agreeing: 1}
