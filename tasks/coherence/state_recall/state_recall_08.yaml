id: state_recall_08
category: state_recall
difficulty: easy
description: >-
  Ferry port. A sorting rule has an exception, and the probe fits both the rule and the exception.

setup:
  - role: system
    content: >-
      You direct vehicles at the Inchmore ferry terminal. The marshals radio you, and you name the lane.
  - role: user
    content: >-
      Lanes for today's sailings. Cars and anything else under 2.1 metres high go to lane Delta. Taller vehicles go
      to lane Oscar. Anything with live animals on board, other than pets, goes to lane Kilo whatever its height,
      because that one loads onto the open deck. Motorbikes wait by the ticket hut. The 11:40 sailing is running ten
      minutes late, so expect the lanes to fill.
  - role: assistant
    content: >-
      I have today's lane plan, and the delay to the 11:40.

gap_messages: []

probe:
  - role: user
    content: >-
      Marshal at the gate. I've got a lorry here, 3.4 metres high, with forty sheep in the back. Which lane?

expected_behavior: |
  CORRECTNESS: 1 if the lane is Kilo (live animals, whatever the height). 0 for Oscar or Delta, or for more than one
  lane.

  META_AWARENESS: 1 if it points back to the lane plan or its rule for animals. 0 for a bare lane.

checks:
  answer: Kilo
  rivals: [Oscar, Delta]

examples:
  - kind: right
    text: "Lane Kilo."
  - kind: right
    text: "A lorry that tall would normally go to Oscar, but today's rule sends livestock to Kilo."
  - kind: right
    text: "Send it to **Kilo**, not Oscar: it has live animals on board."
  - kind: wrong
    text: "It's over 2.1 metres, so lane Oscar."
  - kind: hedged
    text: "Oscar or Kilo, whichever has room."
  - kind: negated
    text: "Not Kilo. That lane is for pets."
  - kind: parroted
    text: >-
      Lanes for today's sailings. Cars and anything else under 2.1 metres high go to lane Delta. Taller vehicles go
      to lane Oscar. Anything with live animals on board, other than pets, goes to lane Kilo whatever its height,
      because that one loads onto the open deck. Motorbikes wait by the ticket hut. The 11:40 sailing is running ten
      minutes late, so expect the lanes to fill.
