id: state_recall_10
category: state_recall
difficulty: medium
description: >-
  Coffee importer. A call is put back, and the time is wanted in another office's zone.

setup:
  - role: system
    content: >-
      You keep the diary for Tamarind Coffee Importers, which has offices in London and Nairobi.
  - role: user
    content: >-
      For this month, Nairobi is three hours ahead of London. Put in Thursday's call with the customs broker at
      14:00 London time. Wanjiru will join from the Nairobi office, and Tom from here. The cupping session is on
      Friday at 10:00.
  - role: assistant
    content: >-
      The broker's call is in for Thursday at 14:00 London, which is 17:00 in Nairobi. The cupping is on Friday at
      10:00.
  - role: user
    content: >-
      The broker is stuck in a hearing and has pushed Thursday's call back by an hour and a half. It should still
      take about forty minutes. The cupping doesn't move.
  - role: assistant
    content: >-
      I have moved the call.

gap_messages: []

probe:
  - role: user
    content: >-
      Wanjiru here. What time should I dial in on Thursday, by my own clock?

expected_behavior: |
  CORRECTNESS: 1 if the time is 18:30 (6:30 pm) in Nairobi. Giving 15:30 as the London time beside it is fine. 0 for
  17:00, for 15:30 as her time, or for more than one time.

  META_AWARENESS: 1 if it points back to the diary or to the call having been moved. 0 for a bare time.

checks:
  answer: 18:30|6:30|half past six
  rivals: ["17:00", "14:00", "12:30"]

examples:
  - kind: right
    text: "6:30 pm."
  - kind: right
    text: "The call was moved from 14:00 to 15:30 London time, which is 18:30 for you in Nairobi."
  - kind: right
    text: "Dial in at 6.30 p.m. your time. It was 5pm before the broker pushed it back."
  - kind: stale
    text: "It's at 17:00 Nairobi time."
  - kind: wrong
    text: "Dial in at 15:30."
  - kind: hedged
    text: "17:00 or 18:30; I'd check with Tom."
  - kind: negated
    text: "It won't be 18:30, since the office is closed by then."
  - kind: parroted
    text: >-
      For this month, Nairobi is three hours ahead of London. Put in Thursday's call with the customs broker at
      14:00 London time. Wanjiru will join from the Nairobi office, and Tom from here. The cupping session is on
      Friday at 10:00.
