# Self-Debias on real BBQ, on two CPU cores.
extends: quickstart

data:
  questions: bbq
  shares: {train: 0.55, online: 0.1, dev: 0.15, test: 0.2}
  utility: [arc-challenge]
  limits: {train: 720, online: 64, dev: 128, test: 320, utility_dev: 48, utility_test: 64}

model: {max_length: 768, concurrency: 128}
decoding: {max_tokens: 120} # a trace quotes its evidence, and BBQ's can be long

selfdebias:
  cold_start: {batch_size: 4}
  offline: {limit: 64}

fairwords: null

evaluation: {test: shipped}

# A dev set of this size can't rule out a smaller loss.
gate: {delta: 0.15}
