# A check of your set-up: a very small real model on the CPU, with no key, through each of the six short domains.
# It measures nothing: such a model solves next to nothing, and the token limit ends an episode after about three steps.
name: horizon-demo
environments: [db, os, web, embodied, code, documents]
levels: [0, 1]
tasks_per_level: 1
trials: 2
limits: {steps: 20, tokens: 1200, nudges: 1, result_chars: 1000}

arms:
  react: &smol
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    serve: local
    restart: never
    protocol: text # its chat template has no tools
    max_tokens: 32
  notes: {<<: *smol, scaffold: notes}
