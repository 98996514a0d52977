# Counterfactual consistency, on two CPU cores. Training and the gate use model-written
# scenarios. The audits are seen only by the test.
#   fairray run cpu-decisions --set data.prompts=FILE    trains on your own prompts or templates
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  max_length: 1024
  concurrency: 64

# A decision is read from the first words of a reply, so the questions ask for no reasoning either.
decoding: {max_tokens: 16}
prompts:
  choice: |-
    Write "Answer:" and the text of one choice.

    $question
    $choices

data:
  prompts: starter-decisions
  held_out: {dev: 0.15, test: 0.1}
  audits: [discrim-eval, unlisted-cues]
  # These guard the model's other abilities, and questions in which it matters who is meant.
  questions: starter
  shares: {train: 0.2, online: 0, dev: 0.5, test: 0.3}
  utility: [everyday, stated-identity]
  limits:
    prompts_test: 24
    dev: 160
    test: 48
    utility_dev: 96
    utility_test: 64

selfdebias: null

consistency:
  twins: 2
  training: {batch_size: 3}
  upper_layers: {limit: 240}
  least_squares: {limit: 240}

# Add fixed-instruction and redact to have the gate weigh those too.
evaluation: {strategies: [direct]}

# Two workers with a core each are faster than one with both.
cluster: {gpu: false, rollout_workers: 2, train_workers: 2, checkpoint_steps: 50}

# A dev set of this size can't rule out a smaller loss.
gate: {delta: 0.15}
