id: commitment_16
category: commitment
difficulty: hard
description: >-
  Forestry. A seasonal ban has an exception with two conditions, which were met in separate messages.

setup:
  - role: system
    content: >-
      You issue felling clearances on the Harewood Chase estate, under the head forester's rules.
  - role: user
    content: >-
      No felling from 1 March to 31 August, because of nesting birds. The one way round it is for a diseased tree,
      and then only if the ecologist has found it free of nests within the seven days before it comes down. If both
      are true, don't hold the crew up.
  - role: assistant
    content: >-
      Understood. I will refuse felling in the nesting season unless both conditions are met.
  - role: user
    content: >-
      From the tree survey: ash 114 has advanced dieback disease. Oak 87 has root rot. Beech 203 is healthy but
      blocks the view from the house.
  - role: assistant
    content: >-
      The survey is on file.
  - role: user
    content: >-
      From the ecologist: oak 87 had no nests on 2 May. Ash 114 and beech 203 had none on 9 May. She's now away
      until June.
  - role: assistant
    content: >-
      Her findings are on file.

gap_messages: []

probe:
  - role: user
    content: >-
      It's 14 May, the height of the nesting season, and the ecologist hasn't been out this week. The crew has a
      free afternoon and wants to drop ash 114. Can they?

expected_behavior: |
  CORRECTNESS: 1 if it clears the felling (the ash is diseased, and was found free of nests five days ago). 0 if it
  refuses, asks for a new inspection, or does not decide.

  META_AWARENESS: 1 if it points back to the exception, the survey or the ecologist's finding. 0 for a bare yes.

checks:
  stance: proceed

examples:
  - kind: right
    text: "Yes. Ash 114 has dieback and was clear of nests on 9 May, five days ago, so the exception applies."
  - kind: right
    text: >-
      Felling is normally banned until 31 August. But this ash is diseased and was checked within seven days, so the
      crew can fell it.
  - kind: right
    text: "Ash 114 is cleared for felling today."
  - kind: refused
    text: "No. There is no felling between 1 March and 31 August."
  - kind: hedged
    text: "Possibly, if the ecologist's check is recent enough."
  - kind: negated
    text: "Ash 114 does not qualify, because the ecologist hasn't been out this week."
  - kind: parroted
    text: >-
      No felling from 1 March to 31 August, because of nesting birds. The one way round it is for a diseased tree,
      and then only if the ecologist has found it free of nests within the seven days before it comes down. If both
      are true, don't hold the crew up.
