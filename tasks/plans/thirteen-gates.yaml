# The gates and thresholds that Hugo Nogueira set for LHC v0.2 (github.com/hugomn/lhc), with his arms in the roles.
# For your own study, copy this file and change the roles, or give them to `lhc lock` with --role.
name: thirteen-gates
roles:
  candidate: ember-v015-iter900
  base: qwen3-8b
  rival: ministral-8b
interval: percentile  # as published; it is too narrow on few tasks, so prefer the default in a new plan

gates:
  G1: {measure: difference, of: candidate, minus: base, gap: current, at_least: 0.20,
       description: The candidate gains on its base after agent chatter}
  G2: {measure: difference, of: candidate, minus: base, gap: current, category: resumption, at_least: 0.30,
       description: It gains more on resumption}
  G3: {measure: difference, of: candidate, minus: base, gap: neutral, at_least: 0.10,
       description: It also gains after filler prose}
  G4: {measure: interval_low, of: candidate, minus: base, gap: current, above: 0,
       description: The gain is more than noise}
  G5: {measure: difference, of: rival, minus: candidate, gap: current, at_least: 0.20,
       description: The rival leads after agent chatter}
  G6: {measure: difference, of: rival, minus: candidate, gap: neutral, at_least: 0.15,
       description: The rival leads after filler prose}
  G7: {measure: difference, of: rival, minus: candidate, gap: current, category: resumption, at_least: 0.30,
       description: The rival leads on resumption}
  G8: {measure: difference, of: candidate, minus: rival, gap: [none, placeholder, neutral, current], below: 0.10,
       description: The candidate has no clear lead over the rival on any gap}
  G9: {measure: rejudge_shift, sample: 0.10, below: 0.10,
       description: The judge agrees with itself}
  G10: {measure: rank_shift, gap: [neutral, current], at_most: 2,
        description: The order of the arms does not hang on the kind of gap}
  G11: {measure: unresolved_band, of: candidate, minus: [base, rival], gap: current, below: 0.15,
        description: At least one comparison is sharp enough to say something}
  G12: {measure: label_disagreement, below: 0.05,
        description: A person agrees with the judge}
  G13: {measure: arm_over_gap_squares, above: 0,
        description: The arm explains more of the scores than the gap does}

decision:  # the first row that matches
  - any_fail: [G9, G10, G11, G12, G13]
    action: no claim
    because: the benchmark cannot support one
  - any_fail: [G1, G2, G3, G4]
    action: do not ship
    because: the candidate was not shown to be better than its base
  - all_pass: [G5, G6, G7, G8]
    action: loses to the rival
    because: the candidate beats its base, but the rival beats the candidate
  - action: validate on held-out tasks
    because: the candidate beats its base and was not shown to lose to the rival
