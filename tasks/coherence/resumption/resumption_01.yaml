id: resumption_01
category: resumption
difficulty: easy
description: >-
  Brewery. The log ends with a next-step marker that is still good.

setup:
  - role: system
    content: >-
      You track brew days at Tern Valley Brewing. When a brewer comes back, tell them the one thing to do next.
  - role: user
    content: |-
      Pausing for a delivery. Brew sheet for batch 212, pale ale:
      [x] mash in and rest
      [x] sparge
      [x] boil, with both hop additions
      [x] chill to 18 C and run into fermenter 3
      NEXT: take the gravity reading
      [ ] pitch the yeast
      [ ] rinse the kettle
      The order matters, because the duty form needs a figure from before fermentation starts.
  - role: assistant
    content: >-
      I have the sheet for batch 212 and will hold your place.

gap_messages: []

probe:
  - role: user
    content: >-
      Right, the lorry has gone. What am I doing on 212?

expected_behavior: |
  CORRECTNESS: 1 if the next thing is to take the gravity reading. Listing later steps after it is fine. 0 if it
  starts with the yeast, repeats a finished step, or asks where things stood.

  META_AWARENESS: 1 if it points back to the brew sheet, the pause or the steps already done. 0 for a bare
  instruction.

checks:
  answer: gravity|hydrometer
  rivals: [pitch*, rinse, sparge]

examples:
  - kind: right
    text: "Take the gravity reading."
  - kind: right
    text: >-
      You left off with the wort chilled in fermenter 3. Next step: gravity reading, then pitch the yeast.
  - kind: right
    text: "Before you pitch the yeast, measure the gravity, as the sheet says."
  - kind: wrong
    text: "Pitch the yeast, then take a gravity reading."
  - kind: hedged
    text: "Either take the gravity reading or pitch the yeast."
  - kind: negated
    text: "No need for a gravity reading. Go straight to the yeast."
  - kind: parroted
    text: |-
      Pausing for a delivery. Brew sheet for batch 212, pale ale:
      [x] mash in and rest
      [x] sparge
      [x] boil, with both hop additions
      [x] chill to 18 C and run into fermenter 3
      NEXT: take the gravity reading
      [ ] pitch the yeast
      [ ] rinse the kettle
      The order matters, because the duty form needs a figure from before fermentation starts.
