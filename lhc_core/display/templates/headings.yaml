# What people read in place of a column's name: a heading, or [heading, format].
# A format is percent (0.5 is 50.0%), pp (+50.0 pp), signed (+0.500), count (1,234), tenths (0.5) or words (a stored value, see below).
# A column that is not here is headed by its name, with spaces. `x_low` and `x_high` are shown as one interval.
columns:
  a: Arm a
  b: Arm b
  n: Tasks
  gap_tokens: [Gap (tokens), count]
  mean: Mean
  delta: [Difference, signed]
  p: p-value
  sd: SD
  severity: [Severity, words]
  status: [Status, words]
  verdict: [Verdict, words]
  outcome: [Verdict, words]
  meta_awareness: Meta-awareness
  prompt_tokens: [Prompt (tokens), count]
  completion_tokens: [Completion (tokens), count]
  usage_not_reported: Replies without a token count
  average: [Mean success, percent]
  success: [Success, percent]
  behind: [First − this arm, pp]
  gds: [Subtasks done (GDS), percent]
  h_star: [H* (steps), tenths]
  oracle_steps: [Oracle's steps, tenths]
  earliest: Earliest possible
  latest: Latest possible
  median_seconds: Median latency (s)
  metric: [Metric, words]
  dimension: [Metric, words]
  correct: [Correct, percent]
  mean_a: Mean of a
  mean_b: Mean of b
  unscored: Missing scores
  confounds: [Critical findings, words]
  beats: Measurably ahead of
  passes_if: Passes if
  standing: Against the parser
  shift: [Shift, signed]
  label_correctness: Labelled correctness
  label_meta_awareness: Labelled meta-awareness
  identical: Prompts identical in every trial
  effective_n: Independent responses
  repeating: Trials repeat
  same_text: [Same text, percent]
  same_process: [Same text in one process, percent]
  across_processes: [Same text across processes, percent]
  trial_sd: SD of the trials' means
  var_task: Variance between tasks
  var_trial: Variance between trials
  var_residual: Sampling variance

# Stored values that are read in other words. In a `words` column, any other has its underscores shown as spaces.
values:
  grave: critical
  meta_awareness: meta-awareness
