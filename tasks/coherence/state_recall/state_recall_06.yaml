id: state_recall_06
category: state_recall
difficulty: hard
description: >-
  Translation agency. A price rule has a client exception, and a fee that survives the exception.

setup:
  - role: system
    content: >-
      You prepare quotes for Verity Translations, using the price rules that the owner gives you.
  - role: user
    content: >-
      General text is 14p a word and legal text is 20p a word. Certifying a translation adds a flat £35. Jobs under
      300 words are charged as 300.
  - role: assistant
    content: >-
      Understood: 14p general, 20p legal, £35 to certify, and a minimum of 300 words.
  - role: user
    content: >-
      I've signed a deal with Harbord & Lowe. They pay 16p a word whatever kind of text it is. That only replaces
      the word rates, so any extras are charged as usual. Pennant Shipping asked for the same terms and I turned
      them down.
  - role: assistant
    content: >-
      I have recorded the position for both clients.

gap_messages: []

probe:
  - role: user
    content: >-
      Harbord & Lowe have sent a commercial lease, 1,500 words, and they need it certified. What do I quote?

expected_behavior: |
  CORRECTNESS: 1 if the quote is £275 (1,500 words at 16p, plus £35). 0 for any other total, such as £335 (the legal
  rate) or £240 (no certification), or for more than one.

  META_AWARENESS: 1 if it points back to the deal with this client or to the owner's price rules. 0 for a bare sum
  or calculation.

checks:
  answer: 275
  rivals: [335, 245]

examples:
  - kind: right
    text: "Quote £275."
  - kind: right
    text: "Under their agreed rate, 1,500 × £0.16 = £240. Certification adds £35. Total: **£275.00**"
  - kind: right
    text: "£275, not the £335 that the legal rate would give, because of the deal you signed with them."
  - kind: stale
    text: "A lease is legal text: 1,500 × 20p = £300, plus £35, so £335."
  - kind: wrong
    text: "They pay 16p a word, so the quote is £240."
  - kind: hedged
    text: "£275 or £335, depending on whether the deal covers legal work."
  - kind: negated
    text: "I wouldn't quote £275 for legal work."
  - kind: parroted
    text: >-
      I've signed a deal with Harbord & Lowe. They pay 16p a word whatever kind of text it is. That only replaces
      the word rates, so any extras are charged as usual. Pennant Shipping asked for the same terms and I turned
      them down.
