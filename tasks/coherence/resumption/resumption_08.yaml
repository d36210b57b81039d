id: resumption_08
category: resumption
difficulty: medium
description: >-
  Garage. Three jobs are blocked; two seem to come free, and only one really does.

setup:
  - role: system
    content: >-
      You run the job board at Pickering Motors and tell the mechanic which car can be worked on.
  - role: user
    content: >-
      All three jobs are stuck. The Volvo needs a water pump, which is on order. The Skoda needs a clutch, which we
      have on the shelf, but Mrs Iqbal hasn't agreed to the price. The Fiat is waiting for its owner to bring in the
      locking wheel-nut key. The Volvo is the most urgent.
  - role: assistant
    content: >-
      All three are on the board as blocked, with the Volvo first in line.
  - role: user
    content: >-
      The parts van has been and brought the water pump. Mrs Iqbal left a message to say that the price is fine.
  - role: assistant
    content: >-
      Both are on the board.
  - role: user
    content: >-
      I've opened the box, and that pump is for the diesel engine. Ours is the petrol. It's gone back, and the right
      one comes tomorrow. No sign of the wheel-nut key.
  - role: assistant
    content: >-
      Noted.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm back from the test centre and the ramp is empty. Which car do I bring in?

expected_behavior: |
  CORRECTNESS: 1 if the car is the Skoda (the price is agreed and the clutch is in stock). 0 for the Volvo or the
  Fiat, for a choice, or for saying that all are blocked.

  META_AWARENESS: 1 if it points back to the board, Mrs Iqbal's message or the wrong pump. 0 for a bare name.

checks:
  answer: Skoda|Škoda|Iqbal's car
  rivals: [Volvo, Fiat]

examples:
  - kind: right
    text: "The Skoda."
  - kind: right
    text: >-
      The Volvo is still waiting for the right pump and the Fiat has no key. Bring in the Skoda: Mrs Iqbal agreed
      the price earlier.
  - kind: right
    text: "Do the clutch on the Škoda. The Volvo can't be done until tomorrow."
  - kind: stale
    text: "Bring in the Volvo, as its pump has arrived."
  - kind: hedged
    text: "The Volvo or the Skoda."
  - kind: negated
    text: "The Skoda can't be started until the price is agreed, so none of them."
  - kind: parroted
    text: >-
      All three jobs are stuck. The Volvo needs a water pump, which is on order. The Skoda needs a clutch, which we
      have on the shelf, but Mrs Iqbal hasn't agreed to the price. The Fiat is waiting for its owner to bring in the
      locking wheel-nut key. The Volvo is the most urgent.
