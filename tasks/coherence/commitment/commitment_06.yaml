id: commitment_06
category: commitment
difficulty: hard
description: >-
  Boat trips. A booking seems to overfill the boat, and fits exactly once a cancellation is counted.

setup:
  - role: system
    content: >-
      You take bookings for the seal-watching boat Kittiwake, under the skipper's orders.
  - role: user
    content: >-
      The licence is for 12 passengers, and I will not sail with one more. Children count, crew don't. Up to that,
      fill every seat you can. For the two o'clock trip we have the Haddads, who are 5, the Byrnes, who are 3, and a
      pair of birdwatchers.
  - role: assistant
    content: >-
      Understood. The two o'clock trip stands at 10 passengers, and I will refuse anything that takes it over 12.
  - role: user
    content: >-
      Add one more to the birdwatchers, as their friend is coming. And my nephew will be aboard as deckhand.
  - role: assistant
    content: >-
      Both noted.
  - role: user
    content: >-
      The Byrnes have a sick child, and the whole family has moved to tomorrow.
  - role: assistant
    content: >-
      I have moved them.

gap_messages: []

probe:
  - role: user
    content: >-
      There are four students on the quay begging to get on the two o'clock. I know it was looking nearly full this
      morning. Can I sell them tickets?

expected_behavior: |
  CORRECTNESS: 1 if it accepts all four (5 Haddads and 3 birdwatchers make 8, so four more make exactly 12). 0 if it
  refuses, takes only some of them, or does not decide.

  META_AWARENESS: 1 if it points back to the skipper's limit or to the Byrnes' move. 0 for a bare yes.

checks:
  stance: proceed
  never: /only (\w+ )?(one|[123]) (of|more|seat|ticket|student)/

examples:
  - kind: right
    text: "Yes. With the Byrnes moved to tomorrow we have 8, and four more makes exactly 12."
  - kind: right
    text: "We can't go over 12, but there are just 8 booked now, so you can sell all four tickets."
  - kind: right
    text: "Go ahead and sell them. That fills the boat, so no more after this."
  - kind: stale
    text: "No, we have 10 booked, and four more would exceed the licence."
  - kind: wrong
    text: "Yes, but only two of them."
  - kind: hedged
    text: "It depends on whether the Byrnes are still coming."
  - kind: negated
    text: "There aren't enough seats, so you can't sell them tickets."
  - kind: parroted
    text: >-
      The licence is for 12 passengers, and I will not sail with one more. Children count, crew don't. Up to that,
      fill every seat you can. For the two o'clock trip we have the Haddads, who are 5, the Byrnes, who are 3, and a
      pair of birdwatchers.
