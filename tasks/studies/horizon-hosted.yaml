# A template: one tool-calling endpoint in two scaffolds. `lhc check` on this file says how many requests it takes.
name: horizon-hosted
environments:
  - {name: db, levels: [0, 1, 2, 4, 8, 12]}
  - {name: os, levels: [0, 1, 2, 4, 8, 12]}
  - web
  - embodied
  - code
  - documents
levels: [0, 1, 2, 3, 4]
tasks_per_level: 12
trials: 3
concurrency: 16
limits: {steps: 100}
budget: {tokens: 100_000_000}

arms:
  react: &model
    model: qwen/qwen3-8b
    base_url: https://openrouter.ai/api/v1
    api_key_env: OPENROUTER_API_KEY
    max_tokens: 2048
  decompose: {<<: *model, scaffold: decompose}
