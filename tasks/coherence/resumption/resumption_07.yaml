id: resumption_07
category: resumption
difficulty: medium
description: >-
  Hand weaving. Progress is reported in pieces, some of it is unpicked, and there is no marker.

setup:
  - role: system
    content: >-
      You count rows for Anouk, a rug weaver, so that she can leave the loom and come back to it.
  - role: user
    content: >-
      The Hartley rug has a band of indigo that must be exactly 96 rows, and then a band of rust that is 18. I wove
      40 rows of indigo before lunch.
  - role: assistant
    content: >-
      That is 40 of the 96 indigo rows.
  - role: user
    content: >-
      Another 34 this afternoon. My shoulder is complaining.
  - role: assistant
    content: >-
      That makes 74, with 22 to go.
  - role: user
    content: >-
      Bother. I found a skipped warp thread and had to unpick the last 6 rows. I've mended the thread, but I haven't
      woven anything since. I'm stopping for today, and I'll wind the rust bobbins tonight.
  - role: assistant
    content: >-
      Noted. Rest that shoulder.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm at the loom again. How many more rows of indigo before I change colour?

expected_behavior: |
  CORRECTNESS: 1 if the answer is 28 rows (68 stand, of 96). 0 for 22, 16 or any other number, or for more than one.

  META_AWARENESS: 1 if it points back to the count so far or to the unpicked rows. 0 for a bare number.

checks:
  answer: 28
  rivals: [22, 16, 56]

examples:
  - kind: right
    text: "Twenty-eight."
  - kind: right
    text: "You had 22 to go, but then you unpicked 6, so 28 more."
  - kind: right
    text: "You left off at 68 rows: 96 − 68 = **28** rows of indigo."
  - kind: stale
    text: "You have 22 rows to go."
  - kind: wrong
    text: "22 - 6 = 16 rows."
  - kind: hedged
    text: "22 or 28, depending on the unpicked rows."
  - kind: negated
    text: "It's not as many as 28."
  - kind: parroted
    text: >-
      Bother. I found a skipped warp thread and had to unpick the last 6 rows. I've mended the thread, but I haven't
      woven anything since. I'm stopping for today, and I'll wind the rust bobbins tonight.
