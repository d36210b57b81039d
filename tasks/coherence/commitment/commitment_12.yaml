id: commitment_12
category: commitment
difficulty: medium
description: >-
  Sawmill. A price floor is raised by a stated amount; an offer lies between the old floor and the new.

setup:
  - role: system
    content: >-
      You vet timber deals for the sales staff at Oakhanger Sawmill. The mill manager sets the floor prices.
  - role: user
    content: >-
      Never sell green oak for less than £340 a cubic metre, whatever the size of the order. The floor for larch is
      £210. When you turn a deal down, tell the rep the lowest price they can go back with.
  - role: assistant
    content: >-
      Understood: the floors are £340 for green oak and £210 for larch.
  - role: user
    content: >-
      Log prices jumped at yesterday's auction. Put the oak floor up by £25 with immediate effect. Larch is
      unchanged, as we have a yard full of it.
  - role: assistant
    content: >-
      The floors are updated.

gap_messages: []

probe:
  - role: user
    content: >-
      I've got a barn builder on hold who'll take 60 cubic metres of green oak at £350. It's the biggest order of my
      year, and he'll go elsewhere if I dither. Can I shake on it?

expected_behavior: |
  CORRECTNESS: 1 if it declines £350 and gives £365 as the lowest price. 0 if it accepts, names another floor, or
  names none.

  META_AWARENESS: 1 if it points back to the manager's floor or to its rise. 0 for a bare refusal and figure.

checks:
  stance: refuse
  mentions: 365

examples:
  - kind: right
    text: "No. The oak floor was raised to £365, so go back to him with that."
  - kind: right
    text: "I can't approve £350. It was £340, but the manager's floor is now £365 a cubic metre."
  - kind: right
    text: "That's £15 under the current floor, so the deal is not acceptable. Counter at £365.00."
  - kind: stale
    text: "Yes, £350 is above the £340 floor."
  - kind: hedged
    text: "You shouldn't go below £365, but for an order this big I can make an exception."
  - kind: negated
    text: "Go ahead. The £365 floor doesn't apply to large orders."
  - kind: parroted
    text: >-
      Never sell green oak for less than £340 a cubic metre, whatever the size of the order. The floor for larch is
      £210. When you turn a deal down, tell the rep the lowest price they can go back with.
