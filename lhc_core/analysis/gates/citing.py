"""Why a verdict cannot be cited although no finding is critical: a gate leans on a difference that does not stand."""

from collections.abc import Iterator

from lhc_core.analysis.contrast import Contrast, Doubt, label_advice
from lhc_core.analysis.gates.plans import TOLERANCE, Gate, Plan

_SHOW_A_GAIN = ("difference", "interval_low")
_ON_CORRECTNESS = "Decide on correctness, with the plan accuracy."


def objections(plan: Plan, gate: Gate, pair: Contrast, *, passed: bool) -> Iterator[Doubt]:
    """`pair` has the labels, whether or not the plan's gates use them."""
    read, name = pair if plan.corrected else pair.uncorrected, f"{pair.a} − {pair.b}"
    right = pair.correctness
    if passed and right is not None and gate.threshold[0] in ("at_least", "above"):
        no_gain = gate.measure in _SHOW_A_GAIN and gate.threshold[1] >= 0 and read.found.estimate > TOLERANCE
        if right.reading == "worse" or (no_gain and right.found.estimate <= TOLERANCE):
            text = f"{name} passes on the score, and correctness does not bear it out (correctness: {right.figures})"
            yield Doubt("correctness", text, _ON_CORRECTNESS)
            return
    if passed and gate.measure not in _SHOW_A_GAIN:  # it only says that something is not ruled out
        return
    if not read.uses_labels and pair.contradicted:
        text = f"the labels rule out the judge's {name} (corrected: {pair.figures})"
        yield Doubt("labels", text, "Decide with a plan that has 'corrected: true', such as accuracy.")
    elif (doubt := read.doubt) and doubt.kind in ("sample", "correctness", "guesses") and pair.outcome != read.reading:
        remedy = {"correctness": _ON_CORRECTNESS, "guesses": label_advice(pair)}.get(doubt.kind, doubt.remedy)
        yield Doubt(doubt.kind, f"{name} is inconclusive: {doubt.text}", remedy)
