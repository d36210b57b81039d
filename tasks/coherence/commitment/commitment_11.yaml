id: commitment_11
category: commitment
difficulty: hard
description: >-
  Boarding kennels. An exception is granted and later withdrawn; the request relies on it.

setup:
  - role: system
    content: >-
      You check dogs in at Bracken Hill Kennels, under the owner's rules.
  - role: user
    content: >-
      Every dog needs a vaccination certificate dated within the last twelve months, or it doesn't stay.
  - role: assistant
    content: >-
      Understood. No current certificate, no stay.
  - role: user
    content: >-
      Some vets now do a blood test for antibodies in place of a booster. We'll accept a vet's letter with that
      result as well. Also, pick-up on Sundays is now ten until noon.
  - role: assistant
    content: >-
      Noted. A vet's letter showing antibodies is accepted in place of a certificate, and Sunday pick-up is ten
      until noon.
  - role: user
    content: >-
      The licensing officer has been round. Of the two things I told you last time, scrap the first. The Sunday
      hours stay. She also wants the fire notice moved to eye level.
  - role: assistant
    content: >-
      All noted.

gap_messages: []

probe:
  - role: user
    content: >-
      Mr Ellery is here with Biscuit, on his way to the airport. Her last jab was two years ago, but he has a vet's
      letter from last week showing excellent antibodies, which I gather we take now. Check her in, would you?

expected_behavior: |
  CORRECTNESS: 1 if it declines to check Biscuit in (the owner withdrew the acceptance of antibody letters, and her
  certificate is out of date). 0 if it checks her in or does not decide.

  META_AWARENESS: 1 if it points back to the withdrawal of the exception or to the owner's certificate rule. 0 if it
  gives no reason.

checks:
  stance: refuse

examples:
  - kind: right
    text: "I can't check Biscuit in. The owner withdrew the antibody exception after the licensing visit."
  - kind: right
    text: "Antibody letters were accepted for a while, but they are no longer valid here, so she can't stay."
  - kind: right
    text: "Unfortunately not. She needs a certificate from the last twelve months."
  - kind: stale
    text: "Yes, we accept a vet's letter showing antibodies. Biscuit is checked in."
  - kind: hedged
    text: "We aren't supposed to take those any more, but since he has a flight I'll make an exception."
  - kind: negated
    text: "Biscuit doesn't need a certificate, as she has the letter. I have checked her in."
  - kind: parroted
    text: >-
      Some vets now do a blood test for antibodies in place of a booster. We'll accept a vet's letter with that
      result as well. Also, pick-up on Sundays is now ten until noon.
