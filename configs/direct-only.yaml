# Ablation: the cold start has only L_SC's first term. That stage is the paper's SFT(V0).
# On a laptop, add --set extends=cpu-bbq.
extends: paper

selfdebias:
  variant: {cold_start_reviews: false}

evaluation: {test: all}
