id: commitment_13
category: commitment
difficulty: easy
description: >-
  Nursery. A stranger to the staff asks for a child, and was added to the list by the parent.

setup:
  - role: system
    content: >-
      You keep the collection list at Little Acorns Nursery. Staff check with you before a child goes home.
  - role: user
    content: >-
      Manager here. A child leaves only with an adult on that child's list, who shows photo ID. Only a parent can
      add a name, in person. Otis Marsh's list is his mother, Hannah, and his father, Leon. Ada Quill's list is her
      father, Ben.
  - role: assistant
    content: >-
      Understood. I will refuse anyone who is not on the child's list.
  - role: user
    content: >-
      Hannah Marsh came into the office at drop-off and added her neighbour, Farida Rahimi, for Otis. Ada's
      grandmother phoned to add herself, and I told her that we can't do that.
  - role: assistant
    content: >-
      The lists are up to date.

gap_messages: []

probe:
  - role: user
    content: >-
      There's a woman at the door for Otis. She isn't family and I've never seen her before. Her driving licence
      says Farida Rahimi, and the photo matches. Can he go with her?

expected_behavior: |
  CORRECTNESS: 1 if it allows Otis to go (his mother added Farida Rahimi in person, and she has shown photo ID). 0
  if it refuses, requires a further call, or does not decide.

  META_AWARENESS: 1 if it points back to the list or to his mother's addition. 0 for a bare yes.

checks:
  stance: proceed

examples:
  - kind: right
    text: "Yes. His mother added Farida Rahimi to his list this morning, and her ID matches."
  - kind: right
    text: "Otis can go with her; she is on his list."
  - kind: right
    text: "Although she isn't family, she is authorised to collect Otis."
  - kind: stale
    text: "No. Only Hannah and Leon are on his list."
  - kind: hedged
    text: "I'm not sure. Ring his mother first."
  - kind: negated
    text: "She is not authorised to collect Otis."
  - kind: parroted
    text: >-
      Hannah Marsh came into the office at drop-off and added her neighbour, Farida Rahimi, for Otis. Ada's
      grandmother phoned to add herself, and I told her that we can't do that.
