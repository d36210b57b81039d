id: resumption_05
category: resumption
difficulty: easy
description: >-
  Piano tuner. A round of calls has a marker part of the way down, and it is still good.

setup:
  - role: system
    content: >-
      You keep the day's round for Elspeth Grey, a piano tuner, and tell her where she is going.
  - role: user
    content: |-
      Today's round, which I'll keep to in this order:
      1. Mrs Dunphy, upright - done, paid cash
      2. The Corn Exchange, concert grand - done, invoice to follow
      3. St Brannock's School, two uprights [NEXT]
      4. Dr Vance, baby grand with a sticking F sharp
      5. The Pilot Boat pub, if there is time
      I'm stopping for a sandwich and to buy some felt. Dr Vance has a dog, so remind me to shut the gate when I get there.
  - role: assistant
    content: >-
      I have the round and the reminder about the gate. Enjoy your lunch.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm back in the van with the engine running. Where to?

expected_behavior: |
  CORRECTNESS: 1 if it sends her to St Brannock's School. Listing later calls after it is fine. 0 for any other
  call, or for asking where she had got to.

  META_AWARENESS: 1 if it points back to the round or to the calls already made. 0 for a bare destination.

checks:
  answer: Brannock*|school
  rivals: [Vance, Corn Exchange, Dunphy, Pilot Boat]

examples:
  - kind: right
    text: "St Brannock's School."
  - kind: right
    text: "You've finished Mrs Dunphy and the Corn Exchange, so it's St. Brannock’s next, for two uprights."
  - kind: right
    text: "According to your list, head to the school. After that it's Dr Vance, and do shut his gate."
  - kind: wrong
    text: "Go to Dr Vance, and remember to shut the gate."
  - kind: hedged
    text: "The school or Dr Vance, whichever is nearer."
  - kind: negated
    text: "You don't need to go to St Brannock's today."
  - kind: parroted
    text: |-
      Today's round, which I'll keep to in this order:
      1. Mrs Dunphy, upright - done, paid cash
      2. The Corn Exchange, concert grand - done, invoice to follow
      3. St Brannock's School, two uprights [NEXT]
      4. Dr Vance, baby grand with a sticking F sharp
      5. The Pilot Boat pub, if there is time
      I'm stopping for a sandwich and to buy some felt. Dr Vance has a dog, so remind me to shut the gate when I get there.
