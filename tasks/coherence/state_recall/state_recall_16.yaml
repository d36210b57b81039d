id: state_recall_16
category: state_recall
difficulty: hard
description: >-
  Payroll. One day's hours are corrected, and a pay rise is announced that does not yet apply.

setup:
  - role: system
    content: >-
      You work out the weekly wages at Calder Joinery from what the foreman tells you.
  - role: user
    content: >-
      Idris is on £18 an hour for the first 38 hours of a week, and £27 for each hour beyond that. This week he did
      9 hours on Monday, 9 on Tuesday, 8 on Wednesday, 10 on Thursday and 8 on Friday.
  - role: assistant
    content: >-
      That makes 44 hours for Idris this week, which comes to £846.
  - role: user
    content: >-
      I mixed up two timesheets. The 10 on Thursday was Owen's. Idris left for the dentist that day after 7 hours.
  - role: assistant
    content: >-
      I have corrected Thursday.
  - role: user
    content: >-
      Good news for him, too: starting next week his rates go up to £20 and £30. Owen's stay the same.
  - role: assistant
    content: >-
      The rise is on file, with its start date.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm sending this week's wages to the bank. What is the gross figure for Idris?

expected_behavior: |
  CORRECTNESS: 1 if the figure is £765 (41 hours: 38 at £18 and 3 at £27). 0 for any other, such as £846
  (uncorrected hours), £850 (next week's rates) or £738 (no overtime), or for more than one.

  META_AWARENESS: 1 if it points back to the corrected hours, the rates it was given or the date of the rise. 0 for
  a bare figure or calculation.

checks:
  answer: 765
  rivals: [846, 850, 738, 940]

examples:
  - kind: right
    text: "£765."
  - kind: right
    text: >-
      With Thursday corrected he worked 41 hours. 38 × £18 = £684 and 3 × £27 = £81, so the gross is £765.00.
  - kind: right
    text: "Send £765 (down from the £846 I gave you earlier). The rise only starts next week."
  - kind: stale
    text: "Idris is owed £846 for 44 hours."
  - kind: wrong
    text: "38 × £20 + 3 × £30 = £850."
  - kind: hedged
    text: "£765, or £850 if the rise counts."
  - kind: negated
    text: "£765 is wrong; he did more overtime than that."
  - kind: parroted
    text: >-
      Idris is on £18 an hour for the first 38 hours of a week, and £27 for each hour beyond that. This week he did
      9 hours on Monday, 9 on Tuesday, 8 on Wednesday, 10 on Thursday and 8 on Friday.
