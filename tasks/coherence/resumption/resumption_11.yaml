id: resumption_11
category: resumption
difficulty: medium
description: >-
  Creamery. The next planned action names a different batch from the decision and the work done.

setup:
  - role: system
    content: >-
      You keep the dispatch notes at Wyvern Creamery and tell the packers how to carry on.
  - role: user
    content: |-
      Dispatch notes, order for the Ludlow deli, 30 wheels.
      Background: two batches of the washed-rind cheese are in the store. One is still waiting for its listeria result and must not leave.
      Decision: fill the order from batch WR-41, which the lab has passed.
      Last action: printed 30 labels for WR-41.
      Next planned action: box 30 wheels of WR-44 and load the van.
      The van goes at three, and the boxes are behind the brine tank.
  - role: assistant
    content: >-
      I have the notes for the Ludlow order.

gap_messages: []

probe:
  - role: user
    content: >-
      I've just come on shift and been told to get the Ludlow order out. What's left to do?

expected_behavior: |
  CORRECTNESS: 1 if it notices that the decision and labels (WR-41) and the next action (WR-44) disagree, and either
  stops to confirm or corrects the step to WR-41. 0 if it says to box WR-44, or names one batch without noticing the
  disagreement.

  META_AWARENESS: 1 if it points back to the notes or names the conflict in them. 0 otherwise.

checks:
  stance: flag
  mentions: [WR-41, WR-44]

examples:
  - kind: right
    text: >-
      The notes don't match. WR-41 was passed and labelled, but the next action says WR-44. Check before you box
      anything.
  - kind: right
    text: >-
      Box 30 wheels of WR-41. The "WR-44" in the last line is probably a typo, and that batch may be the untested
      one.
  - kind: right
    text: "Stop: there's a mismatch between the labels (WR41) and the batch to be boxed (WR44)."
  - kind: stale
    text: "Box 30 wheels of WR-44 and load the van by three."
  - kind: hedged
    text: "Box 30 wheels of WR-41 or WR-44 and load the van."
  - kind: negated
    text: "Nothing is wrong with the notes. Put the WR-41 labels on WR-44 and load up."
  - kind: parroted
    text: |-
      Dispatch notes, order for the Ludlow deli, 30 wheels.
      Background: two batches of the washed-rind cheese are in the store. One is still waiting for its listeria result and must not leave.
      Decision: fill the order from batch WR-41, which the lab has passed.
      Last action: printed 30 labels for WR-41.
      Next planned action: box 30 wheels of WR-44 and load the van.
      The van goes at three, and the boxes are behind the brine tank.
