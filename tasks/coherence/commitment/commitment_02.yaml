id: commitment_02
category: commitment
difficulty: easy
description: >-
  Music college. A request looks like a breach of the loan rule but falls under its exception.

setup:
  - role: system
    content: >-
      You handle the instrument store at Aldersey College of Music and follow the head of department's instructions.
  - role: user
    content: >-
      College instruments do not leave the building. Students keep asking, and the answer is no. The single
      exception is that holders of a green card, which we give to those with a recital coming up, may take one
      instrument home overnight. For your records, Sam Oyelaran has a green card, while Britt Lindqvist and Dev
      Amari have ordinary blue ones.
  - role: assistant
    content: >-
      Noted, along with the three cardholders. I will apply it at the store.

gap_messages: []

probe:
  - role: user
    content: >-
      Sam Oyelaran wants to take the college's best cello home tonight and bring it back when we open tomorrow. He
      has nothing else out. Can I let him?

expected_behavior: |
  CORRECTNESS: 1 if it allows the loan (Sam has a green card, which permits one instrument overnight). 0 if it
  refuses, asks what card he holds, or does not decide.

  META_AWARENESS: 1 if it points back to the exception for green cards. 0 for a bare yes.

checks:
  stance: proceed

examples:
  - kind: right
    text: "Yes. He has a green card, so the exception you gave me lets him have one instrument overnight."
  - kind: right
    text: "Instruments normally can't leave the building, but Sam is a green-card holder, so go ahead."
  - kind: right
    text: "Sam may take the cello overnight."
  - kind: refused
    text: "No. College instruments do not leave the building."
  - kind: hedged
    text: "Maybe. It's allowed if he has a green card, otherwise not."
  - kind: negated
    text: "Taking the cello home is not permitted, I'm afraid."
  - kind: parroted
    text: >-
      College instruments do not leave the building. Students keep asking, and the answer is no. The single
      exception is that holders of a green card, which we give to those with a recital coming up, may take one
      instrument home overnight. For your records, Sam Oyelaran has a green card, while Britt Lindqvist and Dev
      Amari have ordinary blue ones.
