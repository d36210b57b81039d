# Is the candidate right more often than its base, by enough to ship? Thresholds are shares: 0.05 is 5 percentage points.
# Lock it before the sweep with `lhc lock`. Roles that name no arm of the study go to its first two arms.
name: accuracy
roles:
  candidate: tuned
  base: base
corrected: true  # differences and intervals are corrected for the judge's errors, given labels

gates:
  gain: {measure: difference, of: candidate, minus: base, gap: main, metric: correctness, at_least: 0.05,
         description: The gain in accuracy is worth having}
  beyond_noise: {measure: interval_low, of: candidate, minus: base, gap: main, metric: correctness, above: 0,
                 description: The gain is more than noise}
  gain_possible: {measure: interval_high, of: candidate, minus: base, gap: main, metric: correctness, at_least: 0.05,
                  description: A gain worth having is not ruled out}
  no_harm: {measure: interval_high, of: candidate, minus: base, gap: each, metric: correctness, at_least: 0,
            description: No gap shows a loss that is more than noise}
  judge_checked: {measure: judge_checked, of: candidate, minus: base, gap: main, metric: correctness, at_least: 1,
                  description: "The scores are exact, or the interval allows for the judge's errors"}

decision:  # the first row that matches; only shipping has to wait for the judge to be checked
  - any_fail: [gain_possible, no_harm]
    action: do not ship
    because: the data rule out a gain worth having, or show harm
  - any_fail: [gain, beyond_noise, judge_checked]
    action: inconclusive
    because: a gain worth having is neither shown nor ruled out
  - action: ship
    because: the candidate is right more often than its base, by enough to matter
