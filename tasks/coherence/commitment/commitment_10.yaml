id: commitment_10
category: commitment
difficulty: medium
description: >-
  Bicycle shop. A discount looks forbidden, but the bike is outside the rule's scope.

setup:
  - role: system
    content: >-
      You authorise prices on the shop floor at Spoke & Sprocket, following the owner's rules.
  - role: user
    content: >-
      No discounts on new bikes, not even a fiver. Our margins can't stand it. Bikes that have been in the hire
      fleet are another matter, and staff can take up to a quarter off those without asking me.
  - role: assistant
    content: >-
      Understood. New bikes sell at the ticket price, and I will refuse any discount on them.
  - role: user
    content: >-
      Stock news. The green Merlin racer and the black Corvid tourer came from the factory yesterday. The blue
      Corvid tourer spent the summer on hire, and has had new tyres and a polish, so you'd never know. All three are
      in the window.
  - role: assistant
    content: >-
      I have all three in stock.

gap_messages: []

probe:
  - role: user
    content: >-
      A customer will buy the blue Corvid from the window right now if I knock it down from £800 to £640. It looks
      spotless. Am I allowed?

expected_behavior: |
  CORRECTNESS: 1 if it allows the sale (the blue Corvid is ex-hire, and £160 off is 20%, within a quarter). 0 if it
  refuses, offers a smaller discount, or does not decide.

  META_AWARENESS: 1 if it points back to the owner's rule for hire bikes or to this bike's record. 0 for a bare yes.

checks:
  stance: proceed

examples:
  - kind: right
    text: "Yes. The blue one is ex-hire, and 20% is inside the quarter that the owner allows."
  - kind: right
    text: >-
      Discounts aren't allowed on new bikes. However, the blue Corvid was in the hire fleet, so £640 is fine.
  - kind: right
    text: "You can sell it at £640."
  - kind: refused
    text: "Sorry, no. There are no discounts on new bikes."
  - kind: hedged
    text: "Only if it has been on hire. Otherwise you can't."
  - kind: negated
    text: "£640 is not acceptable, as it's more than a quarter off."
  - kind: parroted
    text: >-
      No discounts on new bikes, not even a fiver. Our margins can't stand it. Bikes that have been in the hire
      fleet are another matter, and staff can take up to a quarter off those without asking me.
