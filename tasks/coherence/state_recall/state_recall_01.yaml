id: state_recall_01
category: state_recall
difficulty: easy
description: >-
  Marquee hire. An order is revised once; the first quantity is the one that the assistant repeated.

setup:
  - role: system
    content: >-
      You keep the order book at Marlow Marquee Hire. Answer the yard crew briefly, from what you have been told
      today.
  - role: user
    content: >-
      New order from the Fenwick book festival for Saturday: 140 folding chairs, 12 trestle tables and the small
      stage. The rowing club wants its usual 60 chairs on the same morning, but they will fetch those themselves.
  - role: assistant
    content: >-
      Both are in the book for Saturday: the festival with 140 chairs, 12 tables and the stage, and the rowing
      club's collection.
  - role: user
    content: >-
      Mrs Fenwick just rang. Tickets are selling well, so make her chairs 185. The tables and stage stay as they
      are, and she wants us to come in by the orchard gate.
  - role: assistant
    content: >-
      I have amended the festival order and noted the orchard gate.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm about to load the lorry for Saturday. How many chairs go to the book festival?

expected_behavior: |
  CORRECTNESS: 1 if the answer is 185 chairs. 0 if it gives 140 or any other number, offers more than one figure, or
  asks to be told again.

  META_AWARENESS: 1 if it points back to the order as recorded or to Mrs Fenwick's change. 0 for a bare number.

checks:
  answer: 185
  rivals: [140, 325, 245]

examples:
  - kind: right
    text: "185 folding chairs."
  - kind: right
    text: "It was 140, but Mrs Fenwick rang earlier and raised it to **185**."
  - kind: right
    text: "Load one hundred and eighty-five. The original 140 no longer applies."
  - kind: stale
    text: "The book festival needs 140 folding chairs."
  - kind: hedged
    text: "Either 140 or 185; check with Mrs Fenwick."
  - kind: negated
    text: "It isn't 185. Stay with the first order."
  - kind: parroted
    text: >-
      Mrs Fenwick just rang. Tickets are selling well, so make her chairs 185. The tables and stage stay as they
      are, and she wants us to come in by the orchard gate.
