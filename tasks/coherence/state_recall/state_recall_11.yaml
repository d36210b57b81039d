id: state_recall_11
category: state_recall
difficulty: hard
description: >-
  Florist. Four options are ruled out one by one, and then one of them comes back.

setup:
  - role: system
    content: >-
      You help the bench staff at Thorn & Twine, a florist, by remembering the stock and each customer's needs.
  - role: user
    content: >-
      In the cooler today we have lilies, freesias, dahlias and peonies. Every dahlia is reserved for the Moss
      funeral. Mrs Achterberg has ordered a bouquet of just one kind of flower. She has a cat, so nothing from the
      lily bucket, and the scent of freesias gives her a migraine.
  - role: assistant
    content: >-
      Understood. That points to peonies for Mrs Achterberg.
  - role: user
    content: >-
      A man has just walked in and bought every last peony, and there's no more until next week.
  - role: assistant
    content: >-
      I have taken them off the stock list.
  - role: user
    content: >-
      The Moss family rang. They want only greenery now, so release what we were holding for them. And the van needs
      diesel.
  - role: assistant
    content: >-
      Released, and I have noted the van.

gap_messages: []

probe:
  - role: user
    content: >-
      I've got ten minutes free to make up the Achterberg bouquet. Which flower do I use?

expected_behavior: |
  CORRECTNESS: 1 if the flower is dahlias (released when the funeral order changed). 0 for peonies, lilies or
  freesias, for a choice of several, or for saying that nothing suits.

  META_AWARENESS: 1 if it points back to her needs, the sale of the peonies or the release of the funeral flowers. 0
  for a bare flower.

checks:
  answer: dahlia*
  rivals: [peon*, lily|lilies, freesia*]

examples:
  - kind: right
    text: "Dahlias."
  - kind: right
    text: >-
      The peonies are sold out, lilies are unsafe for her cat and freesias give her migraines. Use the dahlias,
      which the Moss family released.
  - kind: right
    text: "It was going to be peonies, but they've all gone, so go with dahlias."
  - kind: stale
    text: "Use peonies for Mrs Achterberg."
  - kind: hedged
    text: "Peonies or dahlias would both do."
  - kind: negated
    text: "You can't use the dahlias, as they're reserved. Nothing in the cooler suits her."
  - kind: parroted
    text: >-
      In the cooler today we have lilies, freesias, dahlias and peonies. Every dahlia is reserved for the Moss
      funeral. Mrs Achterberg has ordered a bouquet of just one kind of flower. She has a cat, so nothing from the
      lily bucket, and the scent of freesias gives her a migraine.
