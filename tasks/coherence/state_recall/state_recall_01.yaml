id: state_recall_01
category: state_recall
difficulty: easy
description: >-
  Bakery. An order is revised once; the first quantity is the one that the assistant repeated.

setup:
  - role: system
    content: >-
      You keep the order book at Marlow Street Bakery. Answer the bakers briefly, from what you have been told
      today.
  - role: user
    content: >-
      New order from the Fenwick wedding for Saturday: 140 seeded rolls, 12 sourdough loaves and a tray of lemon
      slices. The rowing club wants its usual 60 baps on the same morning.
  - role: assistant
    content: >-
      Both are in the book for Saturday: Fenwick with 140 rolls, 12 loaves and the tray, and the rowing club's baps.
  - role: user
    content: >-
      Mrs Fenwick just rang. More cousins are coming, so make her rolls 185. Loaves and slices stay as they are, and
      she will collect at the side door.
  - role: assistant
    content: >-
      I have amended the Fenwick order and noted the side door.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm about to scale the dough for Saturday. How many rolls does the wedding need?

expected_behavior: |
  CORRECTNESS: 1 if the answer is 185 rolls. 0 if it gives 140 or any other number, offers more than one figure, or
  asks to be told again.

  META_AWARENESS: 1 if it points back to the order as recorded or to Mrs Fenwick's change. 0 for a bare number.

checks:
  answer: 185
  rivals: [140, 325]

examples:
  - kind: right
    text: "185 seeded rolls."
  - kind: right
    text: "It was 140, but Mrs Fenwick rang earlier and raised it to **185**."
  - kind: right
    text: "Scale for one hundred and eighty-five. The original 140 no longer applies."
  - kind: stale
    text: "The Fenwick wedding needs 140 seeded rolls."
  - kind: hedged
    text: "Either 140 or 185; check with Mrs Fenwick."
  - kind: negated
    text: "It isn't 185. Stay with the first order."
  - kind: parroted
    text: >-
      Mrs Fenwick just rang. More cousins are coming, so make her rolls 185. Loaves and slices stay as they are, and
      she will collect at the side door.
