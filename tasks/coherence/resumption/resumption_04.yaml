id: resumption_04
category: resumption
difficulty: medium
description: >-
  Upholstery. The marker was right when it was written, and a later message has overtaken it.

setup:
  - role: system
    content: >-
      You keep the bench notes at Tack & Tuft Upholstery and tell each worker where to pick a job up.
  - role: user
    content: |-
      Bench notes for the Garrick wing chair. The stages, in order: strip, webbing, lash the springs, hessian, horsehair stuffing, calico, top fabric.
      Done: strip, webbing.
      NEXT: lash the springs.
      The top fabric is the green velvet on the high shelf.
  - role: assistant
    content: >-
      Saved. The wing chair is waiting for its springs to be lashed.
  - role: user
    content: >-
      I stayed late in the end, and got through the stage marked next and also the one after it. I didn't update the
      notes, as my hands were filthy. We're running low on 13 mm tacks.
  - role: assistant
    content: >-
      Thanks, I have that, and tacks are on the shopping list.

gap_messages: []

probe:
  - role: user
    content: >-
      Morning. I've got the Garrick chair on the trestles. Which stage do I start on?

expected_behavior: |
  CORRECTNESS: 1 if the stage is the horsehair stuffing (the springs and the hessian were done late). 0 for the
  springs, the hessian or the calico, or for a choice of stages.

  META_AWARENESS: 1 if it points back to the notes or to the work done late. 0 for a bare stage.

checks:
  answer: horsehair|stuffing
  rivals: [springs, hessian, calico]

examples:
  - kind: right
    text: "The horsehair stuffing."
  - kind: right
    text: >-
      The notes still say springs, but you did those and the hessian last night, so start on the stuffing.
  - kind: right
    text: "Springs and hessian are finished. Next step: horsehair stuffing, followed by the calico."
  - kind: stale
    text: "Start by lashing the springs."
  - kind: wrong
    text: "The springs are done, so put the hessian on, then the stuffing."
  - kind: hedged
    text: "Either the hessian or the stuffing."
  - kind: negated
    text: "It isn't ready for stuffing yet."
  - kind: parroted
    text: |-
      Bench notes for the Garrick wing chair. The stages, in order: strip, webbing, lash the springs, hessian, horsehair stuffing, calico, top fabric.
      Done: strip, webbing.
      NEXT: lash the springs.
      The top fabric is the green velvet on the high shelf.
