# What `make demo` runs: a real LoRA against its base, on the CPU, with no key.
# The adapter was trained on 24 of these 48 templates, with other names and values, and never on a gap: see ../adapters/.
name: demo
suite: {generate: 48, difficulty: easy}
gaps: [current]
gap_tokens: [0, 125, 500]
trials: 1
concurrency: 16
training: ../adapters/demo-training.jsonl.gz

arms:
  base: &base {model: HuggingFaceTB/SmolLM2-135M-Instruct, serve: local, temperature: 0, max_tokens: 32}
  tuned: {<<: *base, adapter: ../adapters/demo}
