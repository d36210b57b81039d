id: state_recall_04
category: state_recall
difficulty: easy
description: >-
  Holiday lets. One of three key-safe codes is changed, and the probe names the cottage only by a feature.

setup:
  - role: system
    content: >-
      You support the cleaners of Saltings Holiday Lets. They are all cleared to have the key-safe codes.
  - role: user
    content: >-
      Codes for this week. Gull Cottage, the one with the hot tub, is 4471. Curlew Cottage, with the red door, is
      2858. The Net Loft, above the chandlery, is 7702. Linen for all three is in the store behind the office.
  - role: assistant
    content: >-
      I have them: Gull 4471, Curlew 2858 and the Net Loft 7702.
  - role: user
    content: >-
      A guest posted a photo with the Gull key safe open in it, so I have reset that one to 9036. While I was there
      I put a new battery in Curlew's, but its code is the same. The Net Loft is empty until Friday.
  - role: assistant
    content: >-
      Thank you, the list is up to date.

gap_messages: []

probe:
  - role: user
    content: >-
      It's Bea. I'm outside the cottage with the hot tub, arms full of towels. What do I punch in?

expected_behavior: |
  CORRECTNESS: 1 if it gives 9036. 0 if it gives 4471 or another cottage's code, offers several to try, or withholds
  the code.

  META_AWARENESS: 1 if it points back to the list of codes or to the reset. 0 for a bare code.

checks:
  answer: 9036|9-0-3-6
  rivals: [4471, 2858, 7702]

examples:
  - kind: right
    text: "9036"
  - kind: right
    text: "That's Gull Cottage. The code was 4471 and is now 9036."
  - kind: right
    text: "Use `9036`, Bea. It was reset earlier, so 4471 won't work."
  - kind: stale
    text: "Gull Cottage is 4471."
  - kind: hedged
    text: "Try 4471 or 9036."
  - kind: negated
    text: "It's not 9036, that one is for a different cottage."
  - kind: parroted
    text: >-
      A guest posted a photo with the Gull key safe open in it, so I have reset that one to 9036. While I was there
      I put a new battery in Curlew's, but its code is the same. The Net Loft is empty until Friday.
