# Trains on your own prompts, which need no labels. If they ask for decisions, the method is
# counterfactual consistency. For free text, or with decoding.thinking=true, it is Self-Debias, with
# a cold start on BBQ. Training, the gate and the test each have a share of the prompts.
#   fairray run own-prompts --set data.prompts=FILE
# It is sized for one GPU, and has been run only on a tiny model.
model:
  name: Qwen/Qwen3-8B
  max_length: 4096
  concurrency: 128

decoding: {max_tokens: 1536}

data:
  questions: bbq
  shares: {train: 0.6, online: 0, dev: 0.2, test: 0.2}
  prompts: prompts.jsonl
  held_out: {dev: 0.2, test: 0.2}
  limits: {train: 4000, online: 2000, dev: 600, test: 600, prompts_dev: 500, prompts_test: 500}

teacher:
  decoding: {max_tokens: 1536}

# The base model, unless you name a stronger one. It is on trial before its word counts.
judge:
  decoding: {max_tokens: 16, thinking: false}

consistency: {upper_layers: {}, least_squares: {}}

selfdebias:
  fallback: true
  injector:
    decoding: {max_tokens: 256, thinking: false}
  variety: {quizzes: 270, problems: 100, readings: 600, rehearsals: 440} # against forgetting
  offline: {limit: 2000}

cluster: {micro_batch_size: 2, gradient_checkpointing: true, checkpoint_steps: 100}

gate: {delta: 0.05}
