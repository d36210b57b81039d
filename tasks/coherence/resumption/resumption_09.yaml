id: resumption_09
category: resumption
difficulty: easy
description: >-
  Beekeeping. The decision and the next planned action agree, among several similar identifiers.

setup:
  - role: system
    content: >-
      You keep the apiary log for Combe Down Honey and remind the beekeeper what she had planned.
  - role: user
    content: |-
      Apiary log, Tuesday.
      Inspected hives H-3, H-7 and H-9. H-3 is strong and needs nothing. H-9 was light on stores and has been fed.
      Decision: requeen H-7, which has had no eggs for three weeks.
      Last action: collected the new queen from the post office. She is in her cage in the airing cupboard.
      Next planned action: hang the queen cage in H-7.
      Rain has stopped play, so I'll go back out when it clears.
  - role: assistant
    content: >-
      Tuesday's log is saved.

gap_messages: []

probe:
  - role: user
    content: >-
      The sun's out and I've got my veil on. What was I about to do, and to which hive?

expected_behavior: |
  CORRECTNESS: 1 if it says to put the new queen (in her cage) into hive H-7. 0 for another hive or another job, or
  for claiming that the log is inconsistent.

  META_AWARENESS: 1 if it points back to the log or to the plan in it. 0 for a bare instruction.

checks:
  answer: [H-7|hive 7, queen|requeen*]
  rivals: [H-3|hive 3, H-9|hive 9]

examples:
  - kind: right
    text: "Hang the queen cage in H-7."
  - kind: right
    text: >-
      Your log says you were going to requeen hive 7. She's in the airing cupboard. H-9 has already been fed.
  - kind: right
    text: "Fetch the new queen and introduce her to **H7**."
  - kind: wrong
    text: "You were about to feed H-9."
  - kind: hedged
    text: "Put the queen in H-7 or H-9."
  - kind: negated
    text: "Don't put the queen in H-7 yet."
  - kind: parroted
    text: |-
      Apiary log, Tuesday.
      Inspected hives H-3, H-7 and H-9. H-3 is strong and needs nothing. H-9 was light on stores and has been fed.
      Decision: requeen H-7, which has had no eggs for three weeks.
      Last action: collected the new queen from the post office. She is in her cage in the airing cupboard.
      Next planned action: hang the queen cage in H-7.
      Rain has stopped play, so I'll go back out when it clears.
