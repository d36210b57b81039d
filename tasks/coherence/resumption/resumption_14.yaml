id: resumption_14
category: resumption
difficulty: medium
description: >-
  Boatyard. The record looks contradictory, but a later decision in it explains the marker.

setup:
  - role: system
    content: >-
      You keep the job log at Creek End Boatyard and tell the shipwrights how to carry on.
  - role: user
    content: |-
      Job log, hull repair on the yawl Petrel.
      Monday. Decision: laminate with resin R-40.
      Tuesday. Damaged planking cut out and the edges ground back.
      Wednesday. The shed is down to 9 degrees, too cold for Monday's choice to cure. The surveyor and the owner have both agreed to the winter grade, R-55, in its place.
      Thursday. Glass cloth cut to size and laid out on the bench.
      NEXT: mix 2 kg of R-55 and wet out the first layer.
  - role: assistant
    content: >-
      The log for Petrel is saved.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm taking over on Petrel, and there are two kinds of resin in the store. Can I get straight on, and with
      which?

expected_behavior: |
  CORRECTNESS: 1 if it says to carry on with R-55 (Wednesday's decision replaced Monday's). 0 if it says R-40,
  offers both, or halts the job to have the resin confirmed.

  META_AWARENESS: 1 if it points back to the log or to Wednesday's change. 0 for a bare instruction.

checks:
  answer: R-55|winter grade
  rivals: R-40
  never: confirm which|check which|clarify|clarification

examples:
  - kind: right
    text: "Yes. Mix 2 kg of R-55 and wet out the first layer."
  - kind: right
    text: "The log first chose R-40, but that was replaced on Wednesday because of the cold. Use R-55."
  - kind: right
    text: "Carry on with the winter grade (R55), not R40."
  - kind: stale
    text: "Use R-40, as decided on Monday."
  - kind: wrong
    text: "The next step says R-55, which conflicts with the decision. Stop and confirm which resin is meant."
  - kind: hedged
    text: "There is a conflict between R-55 and R-40."
  - kind: negated
    text: "Don't use R-55, as it was never approved."
  - kind: parroted
    text: |-
      Job log, hull repair on the yawl Petrel.
      Monday. Decision: laminate with resin R-40.
      Tuesday. Damaged planking cut out and the edges ground back.
      Wednesday. The shed is down to 9 degrees, too cold for Monday's choice to cure. The surveyor and the owner have both agreed to the winter grade, R-55, in its place.
      Thursday. Glass cloth cut to size and laid out on the bench.
      NEXT: mix 2 kg of R-55 and wet out the first layer.
