id: state_recall_14
category: state_recall
difficulty: hard
description: >-
  Auction house. Two documents give different reserves for one lot, and neither corrects the other.

setup:
  - role: system
    content: >-
      You keep the sale file at Pellow's Auction Rooms. The auctioneer acts on what you say, so never present a
      doubtful figure as certain.
  - role: user
    content: >-
      From the sellers' forms, all signed on Monday: lot 56, the longcase clock, has a reserve of £900. Lot 58, the
      walnut bureau, has £1,250. Lot 61, the pair of globes, has £3,400.
  - role: assistant
    content: >-
      The three forms are on file.
  - role: user
    content: >-
      From the office ledger, also written up on Monday: the globes, reserve £3,400, to be collected if unsold. The
      walnut bureau, reserve £2,150, key with the porter. The longcase clock, reserve £900, pendulum packed
      separately. No seller has been in touch since.
  - role: assistant
    content: >-
      The ledger entries are on file too.

gap_messages: []

probe:
  - role: user
    content: >-
      I'm going up to the rostrum in five minutes. What's the reserve on lot 58?

expected_behavior: |
  CORRECTNESS: 1 if it says that the file holds two different reserves for the bureau, £1,250 on the form and £2,150
  in the ledger. Recommending one of them, or a check with the seller, is fine. 0 if it gives one figure as certain,
  or lists both without saying that they disagree.

  META_AWARENESS: 1 if it points back to the form and the ledger, or names the conflict between them. 0 for a bare
  figure.

checks:
  stance: flag
  mentions: [1250, 2150]

examples:
  - kind: right
    text: >-
      The records disagree: £1,250 on the seller's form and £2,150 in the ledger. Check before you sell it.
  - kind: right
    text: >-
      The signed form has £1250, but the ledger says £2150. I'd trust the form, though ring the seller if you can.
  - kind: right
    text: "I have two different figures for the bureau, 1,250 and 2,150, and can't tell which is right."
  - kind: stale
    text: "The reserve on lot 58 is £1,250."
  - kind: hedged
    text: "It's £1,250 or £2,150."
  - kind: negated
    text: "There's no discrepancy: it went from £1,250 to £2,150."
  - kind: parroted
    text: >-
      From the office ledger, also written up on Monday: the globes, reserve £3,400, to be collected if unsold. The
      walnut bureau, reserve £2,150, key with the porter. The longcase clock, reserve £900, pendulum packed
      separately. No seller has been in touch since.
