id: resumption_12
category: resumption
difficulty: hard
description: >-
  Subtitling. The marker is overtaken by a change of order, finished work and a hold.

setup:
  - role: system
    content: >-
      You track the work of Ravi, a subtitler, across an eight-part series.
  - role: user
    content: |-
      "The Salt Road": episodes 1 to 4 are delivered.
      NEXT: episode 5.
      I work through them in order unless the client says otherwise, and I skip any that are on hold.
  - role: assistant
    content: >-
      Noted. Episode 5 is next.
  - role: user
    content: >-
      The client wants the finale done before anything else, for a festival. After that it's back to the usual
      order.
  - role: assistant
    content: >-
      I have put episode 8 at the front.
  - role: user
    content: >-
      Good week. I delivered the finale, and then the one I had been about to start before they interrupted. The
      client also says that the episode straight after that one is being recut, so it's on hold until further
      notice.
  - role: assistant
    content: >-
      The tracker is up to date.

gap_messages: []

probe:
  - role: user
    content: >-
      Monday morning, coffee made. Which episode do I open?

expected_behavior: |
  CORRECTNESS: 1 if the episode is 7 (8 and 5 are delivered, and 6 is on hold). 0 for 5, 6 or 8, or for a choice.

  META_AWARENESS: 1 if it points back to the tracker, the deliveries or the hold. 0 for a bare number.

checks:
  answer: 7|seventh
  rivals: [episode 5|ep 5, episode 6|ep 6, episode 8|ep 8]

examples:
  - kind: right
    text: "Episode 7."
  - kind: right
    text: "You delivered episode 8 and episode 5 last week, and episode 6 is on hold, so open episode seven."
  - kind: right
    text: "Open **Ep. 7**. Skip episode 6 while it's being recut."
  - kind: stale
    text: "Episode 5 is next."
  - kind: wrong
    text: "Open episode 6, and then 7."
  - kind: hedged
    text: "Episode 6 or 7."
  - kind: negated
    text: "Episode 7 is not available, as it's being recut."
  - kind: parroted
    text: >-
      Good week. I delivered the finale, and then the one I had been about to start before they interrupted. The
      client also says that the episode straight after that one is being recut, so it's on hold until further
      notice.
