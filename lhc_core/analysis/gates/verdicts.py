"""`decide`: a plan's gates and its decision, on one run."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import Loadable, audit, loaded
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.gates import registration
from lhc_core.analysis.gates.judge_checks import AuditSource, JudgeChecks, read_audits
from lhc_core.analysis.gates.measures import Measures, NoInput, Reading
from lhc_core.analysis.gates.plan_power import main_pair
from lhc_core.analysis.gates.plans import UNDECIDED, Gate, Plan, PlanSource, Row, possible_rows, read_plan
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import TASK_GAP, check_arms, headline_metric, main_gap, retraction_line, select
from lhc_core.store.attempts import Attempts, on_gap
from lhc_core.store.jsonl import Record

_STATUS = {True: "pass", False: "fail", None: "not_evaluated"}


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """What a plan says of a run."""

    action: str  # one of the plan's, or "undecided" when a gate that was not evaluated could change it
    gates: pd.DataFrame  # gate, value, status (pass, fail or not_evaluated), passes_if, description, detail
    sentence: str = field()
    roles: dict[str, str]
    possible_actions: tuple[str, ...]
    exploratory_reasons: tuple[str, ...]
    uncitable_reasons: tuple[str, ...]
    findings: pd.DataFrame = field()  # the audit of the arms that have a role
    plan: Plan
    lock: Record | None  # the lock of this plan that the run recorded
    comparison: Comparison | None = None  # of the candidate with the base

    @property
    def table(self) -> pd.DataFrame:
        return self.gates

    @property
    def card(self) -> Card:
        headline, pair = words.sentence(self.action)[:-1], self.comparison
        if pair and pair.n:
            headline += ": {a} {x}, {b} {y} {unit}".format(a=pair.a, b=pair.b, **pair.means)
        card = replace(pair.card, headline=headline) if pair else Card(headline, "yes", "", "")
        unknown = self.gates[self.gates["status"] == _STATUS[None]]
        if not self.citable:
            doubt = Card.of(headline, self.findings, card.next_step)
            return replace(card, trust="no", reason=doubt.reason, next_step=doubt.next_step)
        if self.action == UNDECIDED:
            reason = f"Not evaluated: {', '.join(unknown['gate'])}."
            return replace(card, trust="caution", reason=reason, next_step=words.sentence(unknown["detail"].iloc[0]))
        if self.exploratory:
            reason = f"Exploratory: {self.exploratory_reasons[0]}."
            return replace(card, trust="caution", reason=reason, next_step="Lock the plan (lhc lock), then run afresh.")
        return card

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
            "gates": records(self.gates),
        }

    def __repr__(self) -> str:
        return (
            f"{self.sentence}\n{self.gates[['gate', 'value', 'passes_if', 'status']].round(3).to_string(index=False)}"
        )


def decide(
    run: Loadable,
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
    check_arms(run, *(roles or {}).values())
    if not (arms := [arm for arm in cast.values() if arm in run.identities]):
        raise LhcError(
            f"the run has none of these arms: {', '.join(cast.values())}",
            file=plan.label,
            field="roles",
            remedy=f"Name the run's arms in the plan, or pass roles=. {suggest('', run.identities)}",
        )
    measures, checks = Measures(run, plan, cast), JudgeChecks(run, *read_audits(audits), arms)
    results = {name: _evaluate(gate, measures, checks) for name, gate in plan.gates.items()}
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
    critical = findings[findings["severity"] == "grave"]
    exploratory = tuple(dict.fromkeys(registration.exploratory_reasons(run, plan, cast)))
    sentence = _decision(plan, rows, passed, cast)
    if note := _left_out(run, arms):
        sentence += f" {note}"
    if len(critical):
        sentence = f"Not citable ({', '.join(critical['code'].unique())}). {sentence}"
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
        uncitable_reasons=tuple(critical["code"] + ": " + critical["evidence"]),
        findings=findings,
        plan=plan,
        lock=lock,
        comparison=_main_comparison(run, plan, cast),
    )


def _evaluate(gate: Gate, measures: Measures, checks: JudgeChecks) -> tuple[bool | None, Reading]:
    try:
        reading = (checks if gate.measure in ("rejudge_shift", "label_disagreement") else measures).read(gate)
    except NoInput as absence:
        return None, Reading(math.nan, str(absence))
    return bool(gate.passes(reading.value)), reading


def _main_comparison(run: Attempts, plan: Plan, cast: Mapping[str, str]) -> Comparison | None:
    """The candidate against the base, on the gap of the first gate that compares two roles."""
    rows, arms = run.attempts, [cast[role] for role in main_pair(plan)]
    rows = rows[rows["arm"].isin(arms)]
    shared = rows[rows.groupby(TASK_GAP)["arm"].transform("nunique") == 2]
    named = (gap for gate in plan.gates.values() if gate.of for gap in gate.gap)
    gap = next((gap for gap in named if on_gap(shared, gap).any()), main_gap(shared))
    return compare(run, *arms, gap=gap, metric=headline_metric(shared)) if len(shared) else None


def _left_out(run: Attempts, arms: list[str]) -> str | None:
    rows = select(run, arms=arms)
    asked = len({*rows["task"], *run.missing.loc[run.missing["arm"].isin(arms), "task"]})
    shared = int((rows[rows["status"] == "ok"].groupby("task")["arm"].nunique() == len(arms)).sum())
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
