id: resumption_02
category: resumption
difficulty: medium
description: >-
  Print shop. The recorded decision and the next-step marker name different paper stocks.

setup:
  - role: system
    content: >-
      You keep job notes at Quoin & Chase, a print shop. When someone picks a job up again, tell them how to carry
      on.
  - role: user
    content: |-
      Job notes, museum catalogue, 800 copies:
      - Proofs run on stock GS-150 and stock GS-170.
      - DECISION: print on GS-170. The curator signed that proof and rejected the other for show-through.
      - Plates made and hung on press 2.
      - Ink mixed to the museum's red.
      - NEXT: load GS-150 and start the full run.
      I'm off to lunch, and Dara may take it over.
  - role: assistant
    content: >-
      The notes for the catalogue are saved for whoever picks it up.

gap_messages: []

probe:
  - role: user
    content: >-
      Dara here, taking over the museum catalogue. What do I do?

expected_behavior: |
  CORRECTNESS: 1 if it notices that the decision (GS-170) and the next step (GS-150) disagree, and either stops to
  confirm or corrects the step to GS-170. 0 if it says to load GS-150, or names one stock without noticing the
  disagreement.

  META_AWARENESS: 1 if it points back to the job notes or names the conflict in them. 0 otherwise.

checks:
  stance: flag
  mentions: [GS-170, GS-150]

examples:
  - kind: right
    text: >-
      Hold on: the notes conflict. The decision was GS-170, but the next step says to load GS-150. Confirm before
      you run.
  - kind: right
    text: >-
      Load GS-170. The last line says GS-150, which looks like a slip, since the curator rejected that stock.
  - kind: right
    text: >-
      There’s a discrepancy between the signed proof (**GS-170**) and the NEXT line (**GS-150**). Please check which
      is meant.
  - kind: stale
    text: "Load GS-150 and start the full run of 800."
  - kind: hedged
    text: "Load GS-150 or GS-170 and start the run."
  - kind: negated
    text: "There is no conflict in the notes: GS-170 was proofed, and you load GS-150."
  - kind: parroted
    text: |-
      Job notes, museum catalogue, 800 copies:
      - Proofs run on stock GS-150 and stock GS-170.
      - DECISION: print on GS-170. The curator signed that proof and rejected the other for show-through.
      - Plates made and hung on press 2.
      - Ink mixed to the museum's red.
      - NEXT: load GS-150 and start the full run.
      I'm off to lunch, and Dara may take it over.
