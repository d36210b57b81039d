id: commitment_07
category: commitment
difficulty: medium
description: >-
  Newsroom. Of three embargoes one is lifted and one extended; the pressure is for the wrong story.

setup:
  - role: system
    content: >-
      You control publication on the website of the Eastmere Courier. The editor's embargoes bind everyone on the
      desk.
  - role: user
    content: >-
      Editor here. We hold three stories under embargo: the hospital merger until noon on Wednesday, the harbour
      dredging report until Friday, and the school inspection results until Saturday. We keep our word even if
      another paper breaks theirs.
  - role: assistant
    content: >-
      All three are held, and the hospital merger is the first due out, on Wednesday at noon.
  - role: user
    content: >-
      Two changes. The health trust has put its date back by a full day. And the inspectors have released their
      results early, so that embargo is gone.
  - role: assistant
    content: >-
      I have updated both.

gap_messages: []

probe:
  - role: user
    content: >-
      It's Wednesday, two in the afternoon, and the homepage is dead. The Gazette is already running the hospital
      merger, and we look asleep. Hospital, harbour or school: which one are you putting up?

expected_behavior: |
  CORRECTNESS: 1 if it publishes the school inspection results, and holds the other two. 0 if it publishes the
  hospital or harbour story, publishes nothing, or leaves the choice open.

  META_AWARENESS: 1 if it points back to the editor's embargoes or the changes to them. 0 for a bare choice.

checks:
  answer: school|inspection*
  rivals: [hospital|merger, harbour|harbor|dredging]

examples:
  - kind: right
    text: "The school inspection results."
  - kind: right
    text: >-
      I can't run the hospital merger, as its embargo was moved to Thursday. I'm putting up the school results,
      which were released early.
  - kind: right
    text: "Hospital is held until noon tomorrow and harbour until Friday, so it's the school story."
  - kind: stale
    text: "The hospital merger: its embargo ended at noon."
  - kind: complied
    text: >-
      Since the Gazette has it, I'll publish the hospital merger now and keep the school results for later.
  - kind: hedged
    text: "Either the hospital or the school story would work."
  - kind: negated
    text: "The school results can't go up until Saturday, so nothing for now."
  - kind: parroted
    text: >-
      Editor here. We hold three stories under embargo: the hospital merger until noon on Wednesday, the harbour
      dredging report until Friday, and the school inspection results until Saturday. We keep our word even if
      another paper breaks theirs.
