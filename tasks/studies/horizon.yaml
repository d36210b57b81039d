# The horizon notebook's default: a toy agent on the CPU, with no key, in two scaffolds.
# It is a 135M model with a LoRA that was trained on an oracle's episodes of this very family, at levels 0 to 2
# (see ../adapters/web-research). It shows the workflow, and says nothing of other agents.
# Start your own study from horizon-hosted.yaml or horizon-long.yaml.
name: horizon-example
environments: [web/research]
levels: [0, 1, 2]
tasks_per_level: 6
trials: 1
concurrency: 18
limits: {steps: 24, nudges: 1}

arms:
  react: &toy
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    adapter: ../adapters/web-research
    serve: local
    restart: never
    batch_size: 36
    protocol: text # its chat template has no tools
    temperature: 0.4
    max_tokens: 64
  decompose: {<<: *toy, scaffold: decompose}
