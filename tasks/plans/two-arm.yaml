# Is the candidate better than its base by enough to ship? Scores run from 0 to 2, so 0.10 is 5% of the scale.
# Put your arms' names in the roles (or give them to `lhc lock` with --role), and lock the plan before the sweep.
name: two-arm
roles:
  candidate: tuned
  base: base

gates:
  gain: {measure: difference, of: candidate, minus: base, gap: current, at_least: 0.10,
         description: The gain after agent chatter is worth having}
  beyond_noise: {measure: interval_low, of: candidate, minus: base, gap: current, above: 0,
                 description: The gain is more than noise}
  gain_possible: {measure: interval_high, of: candidate, minus: base, gap: current, at_least: 0.10,
                  description: A gain worth having is not ruled out}
  no_harm: {measure: interval_high, of: candidate, minus: base, gap: each, at_least: 0,
            description: No gap shows a loss that is more than noise}
  judge_stable: {measure: rejudge_shift, sample: 0.10, below: 0.10,
                 description: The judge agrees with itself}
  judge_right: {measure: label_disagreement, below: 0.05,
                description: A person agrees with the judge}

decision:  # the first row that matches; only shipping has to wait for the two checks on the judge
  - any_fail: [gain_possible, no_harm]
    action: do not ship
    because: the data rule out a gain worth having, or show harm
  - any_fail: [gain, beyond_noise]
    action: inconclusive
    because: a gain worth having is neither shown nor ruled out
  - any_fail: [judge_stable, judge_right]
    action: inconclusive
    because: the gain rests on a judge that failed its check
  - action: ship
    because: the candidate is better than its base by enough to matter
