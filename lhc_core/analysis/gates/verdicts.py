"""`decide`: a plan's gates and its decision, on one run."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.audit.checks import audit, loaded
from lhc_core.analysis.gates import registration
from lhc_core.analysis.gates.judge_checks import AuditSource, JudgeChecks, read_audits
from lhc_core.analysis.gates.measures import NoInput, Reading, Scores
from lhc_core.analysis.gates.plans import UNDECIDED, Gate, Plan, PlanSource, Row, possible_rows, read_plan
from lhc_core.analysis.selection import check_arm, retraction_line, score_bounds
from lhc_core.analysis.settings import model_arms
from lhc_core.analysis.words import HOLES
from lhc_core.store.jsonl import Record
from lhc_core.store.run import METRICS, Run

_STATUS = {True: "pass", False: "fail", None: "not_evaluated"}


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """What a plan says of a run."""

    action: str  # one of the plan's, or "undecided" when a gate that was not evaluated could change it
    gates: pd.DataFrame  # gate, value, status (pass, fail or not_evaluated), passes_if, description, detail
    sentence: str
    roles: dict[str, str]
    possible_actions: tuple[str, ...]
    exploratory_reasons: tuple[str, ...]
    uncitable_reasons: tuple[str, ...]
    findings: pd.DataFrame  # the audit of the arms that have a role
    plan: Plan
    lock: Record | None  # the lock of this plan that the run recorded

    @property
    def exploratory(self) -> bool:
        return bool(self.exploratory_reasons)

    @property
    def citable(self) -> bool:
        return not self.uncitable_reasons

    def to_dict(self) -> dict[str, Any]:
        return {
            "action": self.action,
            "sentence": self.sentence,
            "plan_hash": self.plan.hash,
            "lock": self.lock and self.lock["id"],
            "roles": dict(self.roles),
            "possible_actions": list(self.possible_actions),
            "exploratory": self.exploratory,
            "exploratory_reasons": list(self.exploratory_reasons),
            "citable": self.citable,
            "uncitable_reasons": list(self.uncitable_reasons),
            "gates": self.gates.astype(object).where(self.gates.notna(), None).to_dict("records"),
        }

    def __repr__(self) -> str:
        return (
            f"{self.sentence}\n{self.gates[['gate', 'value', 'passes_if', 'status']].round(3).to_string(index=False)}"
        )


def decide(
    run: Run | StrPath | Sequence[StrPath],
    plan: PlanSource = "two-arm",
    *,
    audits: AuditSource | Iterable[AuditSource] | None = None,
    roles: Mapping[str, str] | None = None,
    judge: str | None = None,
) -> Verdict:
    """Evaluate a plan's gates on a run, and read its decision table.

    `audits` are checks on the judge that the run does not hold: LHC's audit files, mappings with their keys,
    or a folder of labels.
    `roles` puts other arms in the plan's roles, which makes the verdict exploratory.
    """
    plan, run = read_plan(plan), loaded(run, judge=judge)
    lock = registration.lock_of(run, plan)
    cast = plan.cast(lock and lock["roles"], roles)
    for arm in (roles or {}).values():
        check_arm(run, arm)
    if not (arms := [arm for arm in cast.values() if arm in run.arms]):
        raise LhcError(
            f"the run has none of these arms: {', '.join(cast.values())}",
            file=plan.label,
            field="roles",
            remedy=f"Name the run's arms in the plan, or pass roles=. {suggest('', run.arms)}",
        )
    scores = Scores(run.scores[run.scores["status"] == "ok"], plan, cast, list(run.arms), model_arms(run))
    readers = _Readers(scores, dict(_with_holes_as_wrong(run, scores)), JudgeChecks(run, *read_audits(audits), arms))
    results = {name: readers.evaluate(gate) for name, gate in plan.gates.items()}
    passed = {name: outcome for name, (outcome, _) in results.items()}
    gates = pd.DataFrame(
        [
            (name, reading.value, _STATUS[outcome], plan.gates[name].rule, plan.gates[name].description, reading.detail)
            for name, (outcome, reading) in results.items()
        ],
        columns=["gate", "value", "status", "passes_if", "description", "detail"],
    )
    rows = possible_rows(plan.decision, passed)
    actions = tuple(dict.fromkeys(row.action for row in rows))
    findings = audit(run, arms=arms)
    grave = findings[findings["severity"] == "grave"]
    exploratory = tuple(dict.fromkeys(registration.exploratory_reasons(run, plan, cast)))
    sentence = _decision(plan, rows, passed, cast)
    if note := _left_out(run, scores, arms):
        sentence += f" {note}"
    if len(grave):
        sentence = f"Not citable ({', '.join(grave['code'].unique())}). {sentence}"
    if exploratory:
        sentence += f" Exploratory: {'; '.join(exploratory)}."
    others = {other["plan"] for other in registration.recorded_locks(run) if lock and other["plan"] != lock["plan"]}
    if others:  # whoever locks many plans and cites one must be seen to
        sentence += f" The run was also under {counted(len(others), 'other lock')} ({', '.join(sorted(others))})."
    if withdrawn := retraction_line(run, arms):
        sentence = f"{withdrawn} {sentence}"
    return Verdict(
        action=actions[0] if len(actions) == 1 else UNDECIDED,
        gates=gates,
        sentence=sentence,
        roles=cast,
        possible_actions=actions,
        exploratory_reasons=exploratory,
        uncitable_reasons=tuple(grave["code"] + ": " + grave["evidence"]),
        findings=findings,
        plan=plan,
        lock=lock,
    )


@dataclass(frozen=True)
class _Readers:
    scores: Scores
    harsher: Mapping[str, Scores]  # by what they count as wrong
    judge_checks: JudgeChecks

    def evaluate(self, gate: Gate) -> tuple[bool | None, Reading]:
        try:
            if gate.measure in ("rejudge_shift", "label_disagreement"):
                reading, harsher = self.judge_checks.read(gate), {}
            else:
                reading = self.scores.read(gate)
                harsher = {what: scores.read(gate) for what, scores in self.harsher.items()}
        except NoInput as absence:
            return None, Reading(math.nan, str(absence))
        for what, harsh in harsher.items():
            if gate.passes(reading.value) != gate.passes(harsh.value):
                both = f"{reading.value:.3f} with {what} left out, {harsh.value:.3f} with them counted as wrong"
                return None, Reading(math.nan, f"it turns on responses without a score: {both}")
        return bool(gate.passes(reading.value)), reading


def _with_holes_as_wrong(run: Run, scores: Scores) -> Iterator[tuple[str, Scores]]:
    """The same scores with the lowest one for each non-answer, and then for every hole, as `compare` tries them."""
    lowest = {metric: score_bounds(scores.rows, metric)[0] for metric in METRICS if scores.rows[metric].notna().any()}
    present = [kind for kind in HOLES if (run.scores["status"] == kind).any()]
    for kinds in (["no_answer"], present):
        if len(holes := run.scores[run.scores["status"].isin(kinds)]):
            rows = pd.concat([scores.rows, holes.assign(**lowest)])
            yield " and ".join(f"{HOLES[kind]}s" for kind in kinds), replace(scores, rows=rows)


def _left_out(run: Run, scores: Scores, arms: list[str]) -> str | None:
    asked = pd.concat([rows.loc[rows["arm"].isin(arms), "task"] for rows in (run.scores, run.missing)]).nunique()
    scored = scores.rows[scores.rows["arm"].isin(arms)].groupby("task")["arm"].nunique()
    shared = int((scored == len(arms)).sum())
    return f"Only {shared} of {counted(asked, 'task')} have a score for every role." if shared < asked else None


def _decision(plan: Plan, rows: list[Row], passed: Mapping[str, bool | None], roles: Mapping[str, str]) -> str:
    cast = ", ".join(f"{role} {arm}" for role, arm in roles.items())
    if len(actions := dict.fromkeys(row.action for row in rows)) > 1:
        used = {gate for row in plan.decision for gate in (*row.any_fail, *row.all_pass)}
        unknown = [gate for gate, outcome in passed.items() if outcome is None and gate in used]
        hopeful = possible_rows(plan.decision, {gate: outcome is not False for gate, outcome in passed.items()})[0]
        otherwise = " or ".join(repr(action) for action in actions if action != hopeful.action)
        return (
            f"Undecided ({cast}): {', '.join(unknown)} could not be evaluated. The action is {hopeful.action!r} if "
            f"{'it passes' if len(unknown) == 1 else 'they pass'}, and may otherwise be {otherwise}."
        )
    # Several rows may lead to the one action; give the reason of a row that the known gates already support.
    row = next((row for row in rows if False in [passed[gate] for gate in row.any_fail]), rows[-1])
    failed = [gate for gate in row.any_fail if passed[gate] is False]
    reasons = [row.because.strip().rstrip("."), f"failed: {', '.join(failed)}" if failed else ""]
    because = "; ".join(filter(None, reasons))
    return f"{row.action[:1].upper()}{row.action[1:]} ({cast}){': ' if because else ''}{because}."
