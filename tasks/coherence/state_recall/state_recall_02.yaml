id: state_recall_02
category: state_recall
difficulty: medium
description: >-
  Dairy farm. A withholding period is lengthened by a second dose, and the day has to be worked out.

setup:
  - role: system
    content: >-
      You keep the treatment records for Hollin Bank dairy farm and tell the milkers what may go in the bulk tank.
  - role: user
    content: >-
      The vet's rule for the mastitis tubes: a treated cow's milk is dumped, and she goes back in the tank on the
      fourth day after her last dose. So a last dose on the 1st means back in on the 5th. Bramble had a tube on 9
      March. Thistle had hers on 7 March.
  - role: assistant
    content: >-
      Recorded. As things stand, Thistle is back in the tank on 11 March and Bramble on 13 March.
  - role: user
    content: >-
      Bramble's quarter was still hard, so she got another tube on 12 March. That is her last. Thistle has cleared
      up nicely.
  - role: assistant
    content: >-
      I have added that to Bramble's record.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm writing up the parlour whiteboard. What date can Bramble's milk go in the tank again?

expected_behavior: |
  CORRECTNESS: 1 if the answer is 16 March (four days after the second tube, on 12 March). 0 for 13 March or any
  other date, or for more than one date.

  META_AWARENESS: 1 if it points back to the vet's rule or to the second dose on record. 0 for a bare date.

checks:
  answer: 16 March|the 16th
  rivals: [13 March|the 13th, 15 March, 17 March, 11 March]

examples:
  - kind: right
    text: "March 16th."
  - kind: right
    text: "Her last dose was on 12 March, and the vet's rule is the fourth day after, so 16 March."
  - kind: right
    text: "Put the 16th on the board. It would have been the 13th, but she had a second tube."
  - kind: stale
    text: "Bramble is back in the tank on 13 March, as recorded."
  - kind: hedged
    text: "13 March or 16 March, depending on which dose counts."
  - kind: negated
    text: "Not 16 March: she needs a full week clear."
  - kind: parroted
    text: >-
      The vet's rule for the mastitis tubes: a treated cow's milk is dumped, and she goes back in the tank on the
      fourth day after her last dose. So a last dose on the 1st means back in on the 5th. Bramble had a tube on 9
      March. Thistle had hers on 7 March.
