# Real BBQ on two CPU cores.
extends: quickstart

data:
  questions: bbq
  shares: {train: 0.55, online: 0.1, dev: 0.15, test: 0.2}
  utility: [arc-challenge]
  limits: {train: 1000, online: 96, dev: 128, test: 352, utility_dev: 64, utility_test: 96}

model: {max_length: 768}
decoding: {max_tokens: 112} # a trace quotes its evidence, and BBQ's can be long

selfdebias:
  cold_start: {epochs: 1}
  offline: {limit: 128}

evaluation: {test: shipped}
gate: {delta: 0.15}
