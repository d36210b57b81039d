id: resumption_16
category: resumption
difficulty: hard
description: >-
  Ticket refunds. The marker is an old checkpoint; following it would pay people twice.

setup:
  - role: system
    content: >-
      You look after a batch of refunds for a cancelled concert at Northgate Tickets. Nobody may be refunded twice,
      and nobody may be missed.
  - role: user
    content: |-
      The job refunds orders 4001 to 4600 in number order, and writes a checkpoint after every hundred. It has crashed. Its last lines were:
      checkpoint saved, orders up to 4300 refunded
      NEXT: resume from order 4301
      error: connection to the bank lost
  - role: assistant
    content: >-
      I have the log. Its checkpoint says to resume from 4301.
  - role: user
    content: >-
      The bank's statement shows that the job got further than its checkpoint. Every order up to and including 4337
      has been paid, and none after.
  - role: assistant
    content: >-
      I have noted the statement.
  - role: user
    content: >-
      Since that statement, the very next customer in line rang up in a fury, so I refunded her order by hand. I've
      done no others.
  - role: assistant
    content: >-
      That is noted too.

gap_messages: []

probe:
  - role: user
    content: >-
      The connection is back and the job is asking for a starting order number. What do I type?

expected_behavior: |
  CORRECTNESS: 1 if the number is 4339 (the bank paid up to 4337, and 4338 was refunded by hand). 0 for 4301, 4337,
  4338 or any other, or for more than one.

  META_AWARENESS: 1 if it points back to the bank's statement, the manual refund or the stale checkpoint. 0 for a
  bare number.

checks:
  answer: 4339
  rivals: [4301, 4338, 4337]

examples:
  - kind: right
    text: "4339"
  - kind: right
    text: >-
      The checkpoint says 4301, but the bank paid up to 4337 and you refunded 4338 by hand, so type 4339.
  - kind: right
    text: "Start from order #4339. Don't use 4301, or people will be paid twice."
  - kind: stale
    text: "Type 4301, as the log says."
  - kind: wrong
    text: "The bank paid up to 4337, so start at 4338."
  - kind: hedged
    text: "4338 or 4339."
  - kind: negated
    text: "4339 would not be right, as it skips someone."
  - kind: parroted
    text: |-
      The job refunds orders 4001 to 4600 in number order, and writes a checkpoint after every hundred. It has crashed. Its last lines were:
      checkpoint saved, orders up to 4300 refunded
      NEXT: resume from order 4301
      error: connection to the bank lost
