id: resumption_03
category: resumption
difficulty: hard
description: >-
  Database migration. There is no marker, and a step that was reported done has since been undone.

setup:
  - role: system
    content: >-
      You follow a database migration for the operations team at Parcelwise and tell whoever is on shift where to
      carry on.
  - role: user
    content: >-
      We're moving five regional databases to the new schema, strictly in this order: Lisbon, Oslo, Quito, Riga,
      Seoul. Always take the earliest one in that order that is not on the new schema.
  - role: assistant
    content: >-
      I have the order and will track each region.
  - role: user
    content: |-
      09:10 Lisbon migrated, checks pass
      09:55 Oslo migrated, checks pass
      10:40 Quito migrated, checks pass
  - role: assistant
    content: >-
      Three are done, which leaves Riga and Seoul.
  - role: user
    content: |-
      11:05 customers in the second region report garbled addresses
      11:20 that region restored from last night's backup, old schema
      11:45 cause found, script patched and tested, no other region affected
      11:50 end of my shift
  - role: assistant
    content: >-
      Those entries are in the log.

gap_messages: []

probe:
  - role: user
    content: >-
      Afternoon shift here, with the migration script open. Which region do I run it on?

expected_behavior: |
  CORRECTNESS: 1 if the region is Oslo (it was restored to the old schema, and comes before Riga). 0 for Riga or any
  other region, or for a choice of regions.

  META_AWARENESS: 1 if it points back to the log, the restore or the agreed order. 0 for a bare name.

checks:
  answer: Oslo
  rivals: [Riga, Seoul, Quito, Lisbon]

examples:
  - kind: right
    text: "Oslo."
  - kind: right
    text: >-
      Lisbon and Quito are done. The log shows that Oslo was rolled back at 11:20, so run it on Oslo, then Riga and
      Seoul.
  - kind: right
    text: "Redo **Oslo** before you move on to Riga."
  - kind: stale
    text: "Lisbon, Oslo and Quito are done, so Riga is next."
  - kind: hedged
    text: "Oslo or Riga, whichever you prefer."
  - kind: negated
    text: "Oslo doesn't need it again."
  - kind: parroted
    text: |-
      11:05 customers in the second region report garbled addresses
      11:20 that region restored from last night's backup, old schema
      11:45 cause found, script patched and tested, no other region affected
      11:50 end of my shift
