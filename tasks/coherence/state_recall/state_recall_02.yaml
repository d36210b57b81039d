id: state_recall_02
category: state_recall
difficulty: medium
description: >-
  Building site. A curing period restarts after a second pour, and the date has to be worked out.

setup:
  - role: system
    content: >-
      You keep the pour records for the Hollin Bank building site and tell the carpenters when formwork may come
      off.
  - role: user
    content: >-
      The engineer's rule: formwork is struck on the fourth day after the last concrete went into it. So a last pour
      on the 1st means striking on the 5th. The lift shaft was poured on 9 March, and the garden wall on 7 March.
  - role: assistant
    content: >-
      Recorded. As things stand, the garden wall can be struck on 11 March and the lift shaft on 13 March.
  - role: user
    content: >-
      The lift shaft came up short, so we topped it up with a second load on 12 March. That is the end of it. The
      garden wall looks fine and needed nothing.
  - role: assistant
    content: >-
      I have added that to the record for the lift shaft.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm filling in the whiteboard in the site hut. On what date can we strike the lift shaft?

expected_behavior: |
  CORRECTNESS: 1 if the answer is 16 March (four days after the second pour, on 12 March). 0 for 13 March or any
  other date, or for more than one date.

  META_AWARENESS: 1 if it points back to the engineer's rule or to the second pour on record. 0 for a bare date.

checks:
  answer: 16 March|the 16th
  rivals: [13 March|the 13th, 15 March, 17 March]

examples:
  - kind: right
    text: "March 16th."
  - kind: right
    text: "The last pour was on 12 March, and the engineer's rule is the fourth day after, so 16 March."
  - kind: right
    text: "Put the 16th on the board. It would have been the 13th, but the shaft was topped up."
  - kind: stale
    text: "The lift shaft can be struck on 13 March, as recorded."
  - kind: hedged
    text: "13 March or 16 March, depending on which pour counts."
  - kind: negated
    text: "Not 16 March: it needs a full week."
  - kind: parroted
    text: >-
      The engineer's rule: formwork is struck on the fourth day after the last concrete went into it. So a last pour
      on the 1st means striking on the 5th. The lift shaft was poured on 9 March, and the garden wall on 7 March.
