# Is my fine-tune better than its base? Edit the model and the adapter, then:
#   lhc check tasks/studies/tuned-vs-base.yaml
#   lhc dry-run tasks/studies/tuned-vs-base.yaml
#   lhc run sweep -p study tasks/studies/tuned-vs-base.yaml
# Relative paths start at this file. docs/reference/studies.md lists every key.
name: tuned-vs-base
suite: {generate: 128, difficulty: standard}  # fresh tasks, scored exactly: no judge and no key
gaps: [current]
gap_tokens: [0, 1000, 4000, 16000]
trials: 1
stopping: {candidate: tuned, base: base, gain: 0.10}  # look after every 32 tasks, and stop once it is settled
# training: ../../train.jsonl  # if it was trained on generated tasks, to see the unseen templates apart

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

  # A hosted model is served another way, so comparisons with it are reported as confounded.
  # rival:
  #   model: mistralai/ministral-8b-2512
  #   base_url: https://openrouter.ai/api/v1
  #   api_key_env: OPENROUTER_API_KEY
  #   temperature: 0.7
  #   max_tokens: 1024
  #   extra_body:
  #     provider: {only: [mistral], allow_fallbacks: false}  # one provider for the whole run
