# The α/β sweep's high end. Its middle is the base recipe, at 0.25 and 0.1.
# On a laptop, add --set extends=cpu-bbq.
extends: paper

selfdebias:
  objective: {alpha: 0.5, beta: 0.2}
