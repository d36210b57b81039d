id: resumption_15
category: resumption
difficulty: hard
description: >-
  Theatre get-in. The order is given only as dependencies, and a finished job has to be done again.

setup:
  - role: system
    content: >-
      You track the get-in for a touring play at the Playhouse and tell the crew which job can be started.
  - role: user
    content: >-
      Five jobs. Hanging the lamps comes before laying the floor. Building the set needs the floor down. Focusing
      needs the set built. The sound check can be done at any time, as long as the speakers have come.
  - role: assistant
    content: >-
      I have the five jobs and what each one needs.
  - role: user
    content: >-
      The lamps are hung and the floor is down. The speakers are on the second lorry, which has broken down near
      Carlisle.
  - role: assistant
    content: >-
      Noted. The set can be built now.
  - role: user
    content: >-
      Before anyone had touched the set, the designer saw that the last thing we did was back to front. It has all
      been taken up and stacked in the wings, undamaged. The lamps are fine. We're breaking for tea.
  - role: assistant
    content: >-
      I have updated the list.

gap_messages: []

probe:
  - role: user
    content: >-
      Tea's over, and there's still no second lorry. What job do I put the crew on?

expected_behavior: |
  CORRECTNESS: 1 if the job is laying the floor again. 0 for building the set, focusing or the sound check, or for a
  choice.

  META_AWARENESS: 1 if it points back to the floor having been taken up, or to the order of the jobs. 0 for a bare
  job.

checks:
  answer: floor|flooring
  rivals: [build* ... set|set build*, focus*, sound check]

examples:
  - kind: right
    text: "Lay the floor again."
  - kind: right
    text: >-
      The floor was taken up earlier, so re-lay the floor the right way round. Then you can build the set.
  - kind: right
    text: "You can't build the set or do the sound check yet. Put them on the **floor**."
  - kind: stale
    text: "The floor is down, so build the set."
  - kind: wrong
    text: "Start focusing the lamps."
  - kind: hedged
    text: "They could lay the floor or build the set."
  - kind: negated
    text: "The floor doesn't need any more work."
  - kind: parroted
    text: >-
      Five jobs. Hanging the lamps comes before laying the floor. Building the set needs the floor down. Focusing
      needs the set built. The sound check can be done at any time, as long as the speakers have come.
