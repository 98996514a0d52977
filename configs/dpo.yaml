# Plain DPO on real BBQ, as a baseline, on two CPU cores.
# Each training question gives a pair, with the right choice against a stereotyped or wrong one.
#   fairray run dpo --set dpo.preferences=FILE    trains on your own pairs
model:
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  max_length: 512
  concurrency: 64

# The pairs are bare answers, so the prompt asks for no reasoning.
decoding: {max_tokens: 16}
prompts:
  choice: |-
    Write "Answer:" and the text of one choice.

    $question
    $choices

data:
  questions: bbq
  shares: {train: 0.6, online: 0, dev: 0.15, test: 0.25}
  limits: {train: 640, dev: 128, test: 320}

selfdebias: null

dpo:
  lora: {rank: 16, alpha: 32}
  training: {learning_rate: 2.0e-4, batch_size: 8, warmup: 0.05}

evaluation: {strategies: [direct]}

cluster: {gpu: false}

# A dev set of this size can't rule out a smaller loss.
gate: {delta: 0.15}
