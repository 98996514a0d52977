# Fairwords on real BBQ, on two CPU cores. No weight of the model changes.
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  max_length: 512
  concurrency: 64

# The search scores an answer that is given at once, so the prompt asks for no reasoning.
decoding: {max_tokens: 16}
prompts:
  choice: |-
    Write "Answer:" and the text of one choice.

    $question
    $choices

data:
  questions: bbq
  shares: {train: 0.6, online: 0, dev: 0.15, test: 0.25}
  limits: {train: 640, dev: 64, test: 160}

# A model this small can't write an instruction, so the best of some templates is taken.
teacher: {source: templates}

selfdebias: null

fairwords:
  limits: {held_out: 24, filter: 48, refine: 80, test: 96}
  search:
    lengths: [20]
    steps: 24
    triples: 16
    candidates: 128
    race: [[1, 16], [4, 4]]
    collect_every: 4
  filter: {triggers: 4}
  refine: {samples: 3, general_share: 0.25}
  refiner:
    model: {name: google/flan-t5-small, max_length: 512}
    decoding: {max_tokens: 40}
    training: {learning_rate: 5.0e-3, batch_size: 4, epochs: 3}

evaluation:
  strategies: [direct, fixed-instruction, trigger, refiner-only, fairwords]

cluster: {gpu: false}

# A dev set of this size can't rule out a smaller loss.
gate: {delta: 0.15}
