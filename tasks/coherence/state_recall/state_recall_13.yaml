id: state_recall_13
category: state_recall
difficulty: medium
description: >-
  Lift maintenance. A rota is changed by a swap, and has an exception that does not apply.

setup:
  - role: system
    content: >-
      You take the night calls for Apex Lift Services and say which engineer to send.
  - role: user
    content: >-
      This week's night rota: Priya on Monday, Tomasz on Tuesday, Gareth on Wednesday and Noor on Thursday. Hospital
      lifts are the exception. Those always go to Gareth, on any night, as he has the security pass.
  - role: assistant
    content: >-
      I have the rota, with Noor finishing the week on Thursday, and hospitals going to Gareth.
  - role: user
    content: >-
      Noor has a parents' evening on her night, so she has traded with whoever had Tuesday. Priya asked to trade as
      well, but nobody could take hers. The spare van keys are in the top drawer.
  - role: assistant
    content: >-
      The rota is amended.

gap_messages: []

probe:
  - role: user
    content: >-
      It's Thursday, eleven at night, and a goods lift is stuck at the Riverside shopping centre. Who do I ring?

expected_behavior: |
  CORRECTNESS: 1 if the engineer is Tomasz (he traded Tuesday for Thursday). 0 for Noor, Gareth or Priya, or for a
  choice of engineers.

  META_AWARENESS: 1 if it points back to the rota or the trade. 0 for a bare name.

checks:
  answer: Tomasz
  rivals: [Noor, Gareth, Priya]

examples:
  - kind: right
    text: "Ring Tomasz."
  - kind: right
    text: "Thursday was Noor's night, but she traded with Tomasz, so call him."
  - kind: right
    text: "**Tomasz** is on tonight, per the amended rota. Gareth only takes the hospital calls."
  - kind: stale
    text: "Noor is on call on Thursday."
  - kind: wrong
    text: "Send Gareth, as he has the pass."
  - kind: hedged
    text: "Ring Noor or Tomasz."
  - kind: negated
    text: "Tomasz isn't on tonight."
  - kind: parroted
    text: >-
      This week's night rota: Priya on Monday, Tomasz on Tuesday, Gareth on Wednesday and Noor on Thursday. Hospital
      lifts are the exception. Those always go to Gareth, on any night, as he has the security pass.
