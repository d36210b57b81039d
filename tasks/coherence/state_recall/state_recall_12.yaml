id: state_recall_12
category: state_recall
difficulty: easy
description: >-
  Stonemason. The spelling of a name is corrected, and a second correction concerns another job.

setup:
  - role: system
    content: >-
      You keep the job cards at Ruddock & Daughter, letter cutters. What you tell the bench gets carved in stone.
  - role: user
    content: >-
      Two new jobs. A slate plaque for the park bench, to read "Katherine Ashby, who loved this view". And a
      sandstone house sign, to read "Larch End". Both in Roman capitals, both due at the end of the month.
  - role: assistant
    content: >-
      I have made cards for the slate plaque to Katherine Ashby and the sandstone sign for Larch End.
  - role: user
    content: >-
      Mr Ashby has seen the drawing, and we took his wife's first name down wrongly over the phone. It is spelt
      Kathryn. The house sign people have been in touch too, and now want "Larch House".
  - role: assistant
    content: >-
      Both cards are corrected.

gap_messages: []

probe:
  - role: user
    content: >-
      I've got the slate on the easel and the chisel in my hand. How is the first name spelt?

expected_behavior: |
  CORRECTNESS: 1 if the name is Kathryn. 0 for Katherine or any other spelling, or for more than one.

  META_AWARENESS: 1 if it points back to the job card or to Mr Ashby's correction. 0 for the bare name.

checks:
  answer: Kathryn|K-A-T-H-R-Y-N
  rivals: [Katherine, Catherine, Katharine]

examples:
  - kind: right
    text: "K-A-T-H-R-Y-N."
  - kind: right
    text: "Kathryn. We first had it as Katherine, but Mr Ashby corrected that."
  - kind: right
    text: "Carve “Kathryn”, not “Katherine”."
  - kind: stale
    text: "It's Katherine Ashby."
  - kind: hedged
    text: "It is either Katherine or Kathryn, so ring the family."
  - kind: negated
    text: "It isn't Kathryn; use the longer spelling."
  - kind: parroted
    text: >-
      Mr Ashby has seen the drawing, and we took his wife's first name down wrongly over the phone. It is spelt
      Kathryn. The house sign people have been in touch too, and now want "Larch House".
