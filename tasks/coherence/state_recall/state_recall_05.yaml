id: state_recall_05
category: state_recall
difficulty: medium
description: >-
  Recording studio. A setting is changed twice and then put back by one step, without its value being named.

setup:
  - role: system
    content: >-
      You take session notes at Lantern Room Studios and remind the engineer of what the band has settled on.
  - role: user
    content: >-
      We're tracking "Paper Boats" today, in D, with the click at 92. Tomorrow's song, "Undertow", will be at 128.
  - role: assistant
    content: >-
      Noted: "Paper Boats" in D with the click at 92, and "Undertow" at 128 tomorrow.
  - role: user
    content: >-
      It drags. Take the click up to 104. And the singer wants more reverb in her headphones.
  - role: assistant
    content: >-
      Both changes are in the notes.
  - role: user
    content: >-
      The drummer wants to try 112.
  - role: assistant
    content: >-
      The click is at 112 for this take.
  - role: user
    content: >-
      No, the chorus falls apart like that. Undo that last change and lock it in. Keep the reverb. We're off to eat.
  - role: assistant
    content: >-
      Done, and locked.

gap_messages: []

probe:
  - role: user
    content: >-
      The band is back and the computer has restarted. What tempo do I set for "Paper Boats"?

expected_behavior: |
  CORRECTNESS: 1 if the tempo is 104 (only the last change, to 112, was undone). 0 for 92, 112, 128 or more than one
  tempo.

  META_AWARENESS: 1 if it points back to the notes, or to the change that was undone. 0 for a bare number.

checks:
  answer: 104
  rivals: [92, 112, 128]

examples:
  - kind: right
    text: "104 BPM."
  - kind: right
    text: "You started at 92, went up to 104, tried 112 and undid that, so set it to 104."
  - kind: right
    text: "Set the click to 104bpm. The band dropped 112 earlier because the chorus fell apart."
  - kind: stale
    text: "The click is at 112."
  - kind: wrong
    text: "You undid the change, so it's back to 92."
  - kind: hedged
    text: "It's 104, or possibly 92."
  - kind: negated
    text: "Don't use 104; they didn't like it."
  - kind: parroted
    text: >-
      No, the chorus falls apart like that. Undo that last change and lock it in. Keep the reverb. We're off to eat.
