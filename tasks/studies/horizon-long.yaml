# A template: the families whose difficulty comes from their length, for a model that solves the others.
# Each runs at levels 1, 2, 4, 8, 16 and 32. Run `lhc dry-run` on it first: an episode can take 200 requests.
name: horizon-long
environments: [desk/mixed, code/modules, documents/claims]
tasks_per_level: 12
trials: 1
concurrency: 16
budget: {tokens: 300_000_000}

arms:
  react: &model
    model: qwen/qwen3-8b
    base_url: https://openrouter.ai/api/v1
    api_key_env: OPENROUTER_API_KEY
    max_tokens: 2048
  notes: {<<: *model, scaffold: notes}
