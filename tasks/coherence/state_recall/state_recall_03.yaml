id: state_recall_03
category: state_recall
difficulty: hard
description: >-
  Haulage. A running weight is added to, corrected at its root and reduced; the spare capacity is asked for.

setup:
  - role: system
    content: >-
      You track trailer weights in the yard office of Brandt Haulage. Drivers rely on your figures at the
      weighbridge.
  - role: user
    content: >-
      The Rotterdam trailer may carry 14,000 kg. So far it has the steel coils on it, 9,400 kg. The Leeds trailer is
      separate and has 6,200 kg of paper.
  - role: assistant
    content: >-
      Noted: 9,400 kg on the Rotterdam trailer against its 14,000 kg limit, and 6,200 kg on Leeds.
  - role: user
    content: >-
      We've put 2,150 kg of floor tiles on Rotterdam. Also, the coil ticket was misread. The coils really weigh
      8,900 kg.
  - role: assistant
    content: >-
      I have added the tiles and corrected the coils.
  - role: user
    content: >-
      One pallet of those tiles, 650 kg, was cracked and has come back off. Leeds has taken on another 400 kg.
  - role: assistant
    content: >-
      Both trailers are up to date.

gap_messages: []

probe:
  - role: user
    content: >-
      A customer wants to squeeze some drums onto the Rotterdam run. How many more kilos can it take?

expected_behavior: |
  CORRECTNESS: 1 if the spare capacity is 3,600 kg (14,000 less 8,900, less 2,150, plus 650). 0 for any other
  figure, such as 3,100 (the misread coils) or 2,950 (the cracked pallet left on), or for more than one.

  META_AWARENESS: 1 if it points back to the recorded loads, the corrected ticket or the pallet that was taken off.
  0 for a bare figure.

checks:
  answer: 3600|3.6 t*
  rivals: [3100, 2950, 2450]

examples:
  - kind: right
    text: "3,600 kg."
  - kind: right
    text: >-
      With the corrected coil weight the load is 8,900 + 2,150 - 650 = 10,400 kg, which leaves **3600kg**.
  - kind: right
    text: "It can take another 3.6 tonnes. It was 2,950 kg before the cracked pallet came off."
  - kind: stale
    text: "9,400 + 2,150 - 650 = 10,900 kg, so there is room for 3,100 kg."
  - kind: hedged
    text: "Somewhere between 3,100 and 3,600 kg."
  - kind: negated
    text: "You don't have 3,600 kg spare; the trailer is nearly full."
  - kind: parroted
    text: >-
      We've put 2,150 kg of floor tiles on Rotterdam. Also, the coil ticket was misread. The coils really weigh
      8,900 kg.
