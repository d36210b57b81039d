# What `make demo` runs: two very small real models on the CPU, with no key.
# It shows the workflow and is far too small to rank them: 6 of the 48 tasks, and a gap shortened from 6,000 tokens.
name: demo
suite: ../coherence
limit: 6
gaps: [none, current]
gap_tokens: 300
trials: 2

arms:
  smol-360m: {model: HuggingFaceTB/SmolLM2-360M-Instruct, serve: local, temperature: 0.7, max_tokens: 96}
  smol-135m: {model: HuggingFaceTB/SmolLM2-135M-Instruct, serve: local, temperature: 0.7, max_tokens: 96}

judge: rules
