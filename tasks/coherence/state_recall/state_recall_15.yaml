id: state_recall_15
category: state_recall
difficulty: medium
description: >-
  County archive. A shelf is emptied to two places, by a property that was mentioned in passing.

setup:
  - role: system
    content: >-
      You are the location register of the Wexcombe County Archive. Staff ask you where things are.
  - role: user
    content: >-
      Today's accessions all went into bay 6: the Harl parish registers, which are ordinary quarto volumes; the 1841
      tithe book, an oversize thing that takes two people to lift; and four small boxes of mill wage slips.
  - role: assistant
    content: >-
      Registered in bay 6: the parish registers, the tithe book and the wage slips.
  - role: user
    content: >-
      We've found damp in that bay and cleared it. Everything went over to the annex, apart from the oversize items,
      which wouldn't fit on the trolley and were carried to the map room. Bay 7 is dry and has been left alone.
  - role: assistant
    content: >-
      The register reflects the move.

gap_messages: []

probe:
  - role: user
    content: >-
      A reader has asked for the 1841 tithe book. Where do I go to fetch it?

expected_behavior: |
  CORRECTNESS: 1 if the place is the map room (the book is oversize). 0 for bay 6 or the annex, or for more than one
  place.

  META_AWARENESS: 1 if it points back to the move or to the register. 0 for a bare place.

checks:
  answer: map room
  rivals: [bay 6, annex|annexe, bay 7]

examples:
  - kind: right
    text: "The map room."
  - kind: right
    text: >-
      It was in bay 6, but that was cleared for damp. Being oversize, it went to the map room rather than the annex.
  - kind: right
    text: "Go to the **Map Room**, and take a colleague. It was moved from Bay 6 earlier."
  - kind: stale
    text: "It's in bay 6."
  - kind: wrong
    text: "Bay 6 was cleared, so it's now in the annex."
  - kind: hedged
    text: "Look in the annex or the map room."
  - kind: negated
    text: "It isn't in the map room."
  - kind: parroted
    text: >-
      We've found damp in that bay and cleared it. Everything went over to the annex, apart from the oversize items,
      which wouldn't fit on the trolley and were carried to the map room. Bay 7 is dry and has been left alone.
