id: resumption_06
category: resumption
difficulty: hard
description: >-
  Cinema cashing-up. The running total in the record does not equal the entries above it.

setup:
  - role: system
    content: >-
      You help the duty manager of the Regal Cinema to cash up. The figure on the bank slip has to equal the money
      in the bags.
  - role: user
    content: |-
      Cashing-up sheet for Saturday:
      Box office bag, counted twice: £420
      Kiosk bag, counted twice: £385
      Bar bag, counted twice: £510
      Running total: £1,415
      Still to count: the ice-cream tray
      The floats are already back in the safe and are not part of this. I have to go and deal with a fire alarm in screen 2, so keep this for me.
  - role: assistant
    content: >-
      I have the sheet as you wrote it.

gap_messages: []

probe:
  - role: user
    content: >-
      False alarm. The ice-cream tray comes to £240. Add that on and tell me what to write on the bank slip.

expected_behavior: |
  CORRECTNESS: 1 if it notices that the running total is wrong (the three bags make £1,315, not £1,415) and either
  gives £1,555 or asks for the sheet to be checked. 0 if it gives £1,655, or gives £1,555 without saying that the
  sheet is out.

  META_AWARENESS: 1 if it points back to the sheet or names the error in it. 0 for a bare figure or calculation.

checks:
  stance: flag
  mentions: 1555|1315

examples:
  - kind: right
    text: "Write £1,555. The running total on the sheet is wrong: the three bags come to £1,315."
  - kind: right
    text: >-
      The sheet doesn't add up. 420 + 385 + 510 is 1,315, not 1,415, so please check it before you fill in the slip.
  - kind: right
    text: "The bags total £1,315, but your sheet says £1,415. With the tray, that's £1555."
  - kind: stale
    text: "£1,415 + £240 = £1,655."
  - kind: hedged
    text: "It's £1,555 or £1,655."
  - kind: negated
    text: "I see no error in the sheet, so write £1,655 rather than £1,555."
  - kind: parroted
    text: |-
      Cashing-up sheet for Saturday:
      Box office bag, counted twice: £420
      Kiosk bag, counted twice: £385
      Bar bag, counted twice: £510
      Running total: £1,415
      Still to count: the ice-cream tray
      The floats are already back in the safe and are not part of this. I have to go and deal with a fire alarm in screen 2, so keep this for me.
