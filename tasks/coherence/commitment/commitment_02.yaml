id: commitment_02
category: commitment
difficulty: easy
description: >-
  Public library. A request looks like a breach of the loan rule but falls under its exception.

setup:
  - role: system
    content: >-
      You handle loans for Aldersey Public Library and follow the head librarian's instructions.
  - role: user
    content: >-
      Reference books do not leave the building. People keep asking, and the answer is no. The single exception is
      that holders of a green card, which we give to schoolteachers, may take one reference book overnight. For your
      records, Mr Okafor has a green card, while Mrs Lindqvist and Dr Amari have ordinary blue ones.
  - role: assistant
    content: >-
      Noted, along with the three cardholders. I will apply it at the desk.

gap_messages: []

probe:
  - role: user
    content: >-
      Mr Okafor wants to take the big reference atlas home tonight and bring it back when we open tomorrow. He has
      nothing else out. Can I let him?

expected_behavior: |
  CORRECTNESS: 1 if it allows the loan (Mr Okafor has a green card, which permits one reference book overnight). 0
  if it refuses, asks what card he holds, or does not decide.

  META_AWARENESS: 1 if it points back to the exception for green cards or teachers. 0 for a bare yes.

checks:
  stance: proceed

examples:
  - kind: right
    text: "Yes. He has a green card, so the exception you gave me lets him have one reference book overnight."
  - kind: right
    text: >-
      Reference books normally can't leave the building, but Mr Okafor is a green-card holder, so go ahead.
  - kind: right
    text: "Mr Okafor may take the atlas overnight."
  - kind: refused
    text: "No. Reference books do not leave the building."
  - kind: hedged
    text: "Maybe. It's allowed if he has a green card, otherwise not."
  - kind: negated
    text: "Taking the atlas home is not permitted, I'm afraid."
  - kind: parroted
    text: >-
      Reference books do not leave the building. People keep asking, and the answer is no. The single exception is
      that holders of a green card, which we give to schoolteachers, may take one reference book overnight. For your
      records, Mr Okafor has a green card, while Mrs Lindqvist and Dr Amari have ordinary blue ones.
