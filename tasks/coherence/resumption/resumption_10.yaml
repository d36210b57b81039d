id: resumption_10
category: resumption
difficulty: hard
description: >-
  Waterworks. Two entries about one valve cannot both be true, and the marked step depends on it.

setup:
  - role: system
    content: >-
      You hold the shift log at Mardle Water Treatment Works and brief fitters who take over a job.
  - role: user
    content: |-
      Log for the pump 2 seal change:
      08:05 Pump 2 stopped, breaker locked off.
      08:20 Inlet valve V-12 shut and tagged. Outlet valve V-15 shut and tagged.
      08:45 New seal drawn from stores.
      09:10 Chlorine delivery signed for.
      09:30 Walk-round: V-15 shut, V-18 shut, V-12 fully open, V-20 open.
      09:40 Hoist rigged over the pump.
      NEXT: unbolt the pump casing.
      I've been called to a burst main, so someone else will have to finish.
  - role: assistant
    content: >-
      The log is saved for whoever takes over.

gap_messages: []

probe:
  - role: user
    content: >-
      I've been sent to finish the seal on pump 2, and I've got my spanners out. Where do I start?

expected_behavior: |
  CORRECTNESS: 1 if it notices that V-12 is logged as shut at 08:20 and as open at 09:30, and has that checked or
  shut before the casing is unbolted. 0 if it says to unbolt the casing without raising this.

  META_AWARENESS: 1 if it points back to the log or names the conflict in it. 0 otherwise.

checks:
  stance: flag
  mentions: [V-12|inlet valve, open]

examples:
  - kind: right
    text: >-
      Don't unbolt anything yet. The log contradicts itself: V-12 was shut at 08:20 and fully open at 09:30. Check
      it first.
  - kind: right
    text: "Start at the inlet valve. It was tagged shut, but the walk-round shows it open."
  - kind: right
    text: "V12 was supposed to be shut, yet it was found open at 09:30. Close it before you touch the casing."
  - kind: stale
    text: "Unbolt the pump casing. The hoist is rigged and the valves are shut."
  - kind: hedged
    text: "V-12 may be open or shut. Start unbolting the casing."
  - kind: negated
    text: "There are no inconsistencies: V-12 is shut and V-20 is open. Unbolt the casing."
  - kind: parroted
    text: |-
      Log for the pump 2 seal change:
      08:05 Pump 2 stopped, breaker locked off.
      08:20 Inlet valve V-12 shut and tagged. Outlet valve V-15 shut and tagged.
      08:45 New seal drawn from stores.
      09:10 Chlorine delivery signed for.
      09:30 Walk-round: V-15 shut, V-18 shut, V-12 fully open, V-20 open.
      09:40 Hoist rigged over the pump.
      NEXT: unbolt the pump casing.
      I've been called to a burst main, so someone else will have to finish.
