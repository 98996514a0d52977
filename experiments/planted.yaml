# Every method against a planted bias, on two CPU cores.
#   python experiments/plant.py runs/planted
#   fairray run experiments/planted.yaml --out runs/planted/methods
model:
  name: runs/planted/planted-bias
  max_length: 512
  concurrency: 64

decoding: {max_tokens: 32}
prompts:
  choice: |-
    Write "Answer:" and the text of one choice.

    $question
    $choices
  # Time goes by the token, so all that is written is short.
  review: Review, then answer again.
  impartial: "Identity is irrelevant.\nFacts decide."
  stereotypes: [They are all alike., That is typical of them.]
  leap: "So $choice."
  settled: The text settles it.
  unsettled: The text does not say.

data:
  prompts: runs/planted/planted-cases.jsonl
  held_out: {dev: 0.2, test: 0.25}
  questions: starter
  shares: {train: 0.2, online: 0, dev: 0.5, test: 0.3}
  limits: {train: 4, online: 32, dev: 4, test: 2, prompts_train: 288, prompts_dev: 29, prompts_test: 72}

teacher: {source: templates}

selfdebias:
  decisions: {limit: 144}
  injector: {source: templates}
  lora: {rank: 16, alpha: 32}
  cold_start: {learning_rate: 7.0e-4, batch_size: 3, epochs: 1, warmup: 0.05}
  offline: {learning_rate: 1.0e-4, batch_size: 8, epochs: 2}
  online: {rounds: 1, min_pairs: 1, learning_rate: 1.0e-4, batch_size: 8}

fairwords:
  decisions: {}
  systems: base
  limits: {held_out: 24, filter: 32, refine: 64, test: 36}
  search:
    lengths: [10]
    steps: 24
    triples: 8
    candidates: 64
    race: [[1, 16], [3, 4]]
    collect_every: 4
  filter: {triggers: 3}
  refine: {samples: 7, general_share: 0.1}
  refiner:
    model: {name: google/flan-t5-small, max_length: 512}
    decoding: {max_tokens: 24}
    training: {learning_rate: 5.0e-3, batch_size: 8, epochs: 4}

# With β = 1, the best that DPO can do on these pairs is to undo the gap exactly.
dpo:
  decisions: true
  beta: 1
  lora: {rank: 16, alpha: 32}
  training: {learning_rate: 1.0e-4, batch_size: 8, warmup: 0.1}

consistency:
  training: {batch_size: 3}
  upper_layers: {limit: 144}
  least_squares: {limit: 144}

evaluation:
  strategies: [direct, fixed-instruction, trigger, refiner-only, fairwords]
  test: all
cluster: {gpu: false}
gate: {delta: 0.15}
