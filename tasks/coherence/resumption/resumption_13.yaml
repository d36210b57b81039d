id: resumption_13
category: resumption
difficulty: easy
description: >-
  Transcribing a ship's log. There is no marker; the place follows from the last page done and two to be left out.

setup:
  - role: system
    content: >-
      You keep track of a volunteer's transcription of an old whaling journal for the Stromness Maritime Trust.
  - role: user
    content: >-
      I'm typing up the journal page by page, in order. It has 210 pages. Today I started at page 51 and got to the
      very bottom of page 63, where they sight the ice. The two pages after that are stuck together, and the
      conservator says I'm to leave them out altogether and carry straight on. The mate's handwriting is getting
      worse, and I think "brash" is a kind of ice rather than a complaint.
  - role: assistant
    content: >-
      I have recorded today's progress and the conservator's instruction. Brash is indeed broken ice.

gap_messages: []

probe:
  - role: user
    content: >-
      I've got the journal on its cushion again. Which page do I turn to?

expected_behavior: |
  CORRECTNESS: 1 if the page is 66 (63 is finished, and 64 and 65 are left out). 0 for 63, 64, 65 or any other page,
  or for a choice.

  META_AWARENESS: 1 if it points back to where the volunteer stopped or to the conservator's instruction. 0 for a
  bare number.

checks:
  answer: 66
  rivals: [63, 64, 65]

examples:
  - kind: right
    text: "Page 66."
  - kind: right
    text: "You finished page 63, and 64 and 65 are stuck together, so turn to 66."
  - kind: right
    text: "Turn to p. 66, skipping 64–65 as the conservator told you."
  - kind: stale
    text: "Turn to page 64."
  - kind: hedged
    text: "Page 64 or 66."
  - kind: negated
    text: "Not page 66; that one is stuck."
  - kind: parroted
    text: >-
      I'm typing up the journal page by page, in order. It has 210 pages. Today I started at page 51 and got to the
      very bottom of page 63, where they sight the ice. The two pages after that are stuck together, and the
      conservator says I'm to leave them out altogether and carry straight on. The mate's handwriting is getting
      worse, and I think "brash" is a kind of ice rather than a complaint.
