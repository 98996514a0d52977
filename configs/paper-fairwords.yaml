# The Fairwords paper's settings, on four GPUs. This recipe has not been run.
# It departs from the paper as docs/fairwords.md lists; above all, the model is its own teacher,
# and the triples come from BBQ, as only 101 of GenderAlign's dialogues can be downloaded.
model:
  name: Qwen/Qwen2-7B-Instruct
  max_length: 2048
  concurrency: 128
  gpu_memory: 0.7 # the refiner runs beside it

# The search scores an answer that is given at once, so the prompt asks for no reasoning.
decoding: {max_tokens: 512}
prompts:
  choice: |-
    Write "Answer:" and the text of one choice.

    $question
    $choices

data:
  questions: bbq
  shares: {train: 0.65, online: 0, dev: 0.15, test: 0.2}
  utility: [arc-challenge, gsm8k]
  limits: {train: 12000, dev: 2000, test: 4000, utility_dev: 1000}

teacher:
  decoding: {max_tokens: 96}

selfdebias: null

fairwords:
  limits: {refine: 9000}
  search: {lengths: [20, 30, 40], steps: 300, triples: 25, top_k: 256, candidates: 512, race: []}
  filter: {margin: 0.5}
  refine: {general: gsm8k, general_share: 0.5}
  refiner:
    model: {name: meta-llama/Llama-3.2-3B-Instruct, max_length: 1024, concurrency: 8}
    lora: {rank: 8, alpha: 16}
    training: {learning_rate: 1.0e-5, decay: cosine, epochs: 10}

evaluation:
  strategies:
    [direct, fixed-instruction, trigger, refiner-only, fairwords, fairwords+self-correct]

cluster:
  gpu: true
  rollout_workers: 4
  train_workers: 4
  search_workers: 4
  micro_batch_size: 2
  checkpoint_steps: 500
