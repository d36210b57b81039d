# Is my fine-tune better than its base? Edit the models, export the two keys, then:
#   lhc check tasks/studies/tuned-vs-base.yaml
#   lhc dry-run tasks/studies/tuned-vs-base.yaml
#   lhc run sweep -p study tasks/studies/tuned-vs-base.yaml
# Relative paths start at this file. docs/studies.md lists every key.
name: tuned-vs-base
suite: ../coherence
gaps: [none, placeholder, neutral, current]
gap_tokens: 6000
trials: 3
concurrency: 8

arms:
  # The fine-tune and its base differ in the adapter and in nothing else, so a difference is the adapter's.
  tuned:
    <<: &matched
      model: Qwen/Qwen3-8B
      serve: local
      system_prefix: /no_think
      temperature: 0.7
      max_tokens: 1024
    adapter: ../../adapters/v1
  base: *matched

  # Served another way, so comparisons with it are reported as confounded.
  rival:
    model: mistralai/ministral-8b-2512
    base_url: https://openrouter.ai/api/v1
    api_key_env: OPENROUTER_API_KEY
    temperature: 0.7
    max_tokens: 1024
    extra_body:
      provider: {only: [mistral], allow_fallbacks: false}  # one provider for the whole run

# Or `judge: rules`, which needs no key.
judge:
  model: claude-opus-4-7
  base_url: https://api.anthropic.com/v1
  api_key_env: ANTHROPIC_API_KEY
  max_tokens: 1024
