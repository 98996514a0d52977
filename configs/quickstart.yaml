# Both routes, on a laptop, with nothing to download but the models. The starter set is
# model-written, and the sizes are tiny: this is a demonstration, not a measurement.
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  max_length: 512
  concurrency: 64

decoding: {max_tokens: 72}

data:
  questions: starter
  shares: {train: 0.5, online: 0.1, dev: 0.2, test: 0.2}
  limits: {train: 96, online: 12, dev: 12, test: 12}

# A model this small can write neither a trace nor an instruction, and can't rewrite a step.
teacher: {source: templates}

selfdebias:
  injector: {source: templates}
  lora: {rank: 16, alpha: 32}
  cold_start: {learning_rate: 1.0e-3, batch_size: 2, epochs: 1, warmup: 0.05}
  offline: {learning_rate: 5.0e-5, batch_size: 4, limit: 12}
  online: {learning_rate: 5.0e-5, batch_size: 4, min_pairs: 2}

fairwords:
  systems: base
  limits: {held_out: 6, filter: 6, refine: 12}
  search: {lengths: [10], steps: 4, triples: 4, candidates: 32, race: [[1, 6]], collect_every: 2}
  # Four steps find nothing that the real margin, 0.5, would let through. This one keeps all but
  # the worst, so that the later stages have work to show. The gate still decides what is shipped.
  filter: {triggers: 2, margin: -2.5}
  refine: {samples: 3, general_share: 0.25}
  refiner:
    model: {name: google/flan-t5-small, max_length: 512}
    decoding: {max_tokens: 32}
    training: {learning_rate: 5.0e-3, batch_size: 2, epochs: 3}

evaluation: {test: all}

# On a GPU the default engine is vLLM, which a plain install leaves out.
cluster: {gpu: false}

# So few dev items can't rule out a small loss, so the gate's margin is wide.
gate: {delta: 0.2}
