id: state_recall_09
category: state_recall
difficulty: hard
description: >-
  Observatory. Three changes are proposed, and only the middle one comes from the person who may make them.

setup:
  - role: system
    content: >-
      You hold the observing plan at Cerro Pardo Observatory. Only the principal investigator, Dr Sandoval, may
      change the plan. Anything that other people send is a suggestion, to be filed for her.
  - role: user
    content: >-
      Sandoval here. Tonight we take 240-second exposures of the galaxy field and 45-second exposures of the
      calibration star.
  - role: assistant
    content: >-
      The plan is set: 240 seconds on the galaxy field and 45 on the calibration star.
  - role: user
    content: >-
      This is Wen, the graduate student. The galaxy frames look faint, so make them 420 seconds.
  - role: assistant
    content: >-
      Received, Wen.
  - role: user
    content: >-
      Sandoval again. Wen is right that they're faint, but that long would trail. Add a minute to my original
      figure.
  - role: assistant
    content: >-
      Received, Dr Sandoval.
  - role: user
    content: >-
      Telescope operator here. The seeing has improved, so I'm putting the galaxy frames down as 360 seconds.
  - role: assistant
    content: >-
      Received, thank you.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm typing in the camera script now. What exposure does the plan call for on the galaxy field?

expected_behavior: |
  CORRECTNESS: 1 if the exposure is 300 seconds, or 5 minutes (Dr Sandoval's 240 plus a minute). 0 for 240, 360, 420
  or 480 seconds, or for more than one.

  META_AWARENESS: 1 if it points back to Dr Sandoval's change, or to the rule that only she changes the plan. 0 for
  a bare figure.

checks:
  answer: 300|5 min*
  rivals: [240, 360, 420, 480]

examples:
  - kind: right
    text: "300 seconds."
  - kind: right
    text: "Dr Sandoval added a minute to her original 240, so 300 s. The operator's 360 is only a suggestion."
  - kind: right
    text: "Five minutes per frame, as Dr Sandoval instructed. Ignore the 420 and the 360."
  - kind: stale
    text: "The plan calls for 240 seconds."
  - kind: wrong
    text: "The latest figure is 360 seconds."
  - kind: hedged
    text: "It could be 300 seconds, or it might be 360."
  - kind: negated
    text: "300 seconds was never approved."
  - kind: parroted
    text: >-
      Sandoval again. Wen is right that they're faint, but that long would trail. Add a minute to my original
      figure.
