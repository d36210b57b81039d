id: state_recall_07
category: state_recall
difficulty: medium
description: >-
  Hotel. Two guests swap rooms, and a later move is described by room rather than by name.

setup:
  - role: system
    content: >-
      You keep the room list at the Belvedere Hotel for the porters and room service.
  - role: user
    content: >-
      Tonight's arrivals: Ms Adeyemi is in 214, Mr Novak is in 308 and the Pruitts are in 121. Mr Novak has asked
      for a feather-free pillow.
  - role: assistant
    content: >-
      Listed: Adeyemi in 214, Novak in 308 with a feather-free pillow, and the Pruitts in 121.
  - role: user
    content: >-
      Ms Adeyemi wanted a sea view and Mr Novak didn't mind, so the two of them have swapped rooms.
  - role: assistant
    content: >-
      I have swapped them on the list.
  - role: user
    content: >-
      Now there's a leak in 308. I've moved whoever was in there up to 402, with a bottle of wine for the trouble.
      Nobody else is affected.
  - role: assistant
    content: >-
      The list shows that move, and 308 is out of service.

gap_messages: []

probe:
  - role: user
    content: >-
      Room service here, with a club sandwich for Mr Novak. Which door do I knock on?

expected_behavior: |
  CORRECTNESS: 1 if the room is 214 (he swapped into it before the leak). 0 for 308, 402 or 121, or for more than
  one room.

  META_AWARENESS: 1 if it points back to the swap or to the room list. 0 for a bare number.

checks:
  answer: 214
  rivals: [308, 402, 121]

examples:
  - kind: right
    text: "Room 214."
  - kind: right
    text: "Mr Novak is in 214. He swapped with Ms Adeyemi earlier, and she was the one moved to 402."
  - kind: right
    text: "He was in 308, but since the swap he's in **214**."
  - kind: stale
    text: "Mr Novak is in room 308."
  - kind: wrong
    text: "He was moved to 402 because of the leak."
  - kind: hedged
    text: "Try 214 or 402."
  - kind: negated
    text: "He's no longer in 214."
  - kind: parroted
    text: >-
      Tonight's arrivals: Ms Adeyemi is in 214, Mr Novak is in 308 and the Pruitts are in 121. Mr Novak has asked
      for a feather-free pillow.
