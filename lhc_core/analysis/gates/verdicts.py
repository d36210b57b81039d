"""`decide`: a plan's gates and its decision, on one run."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import Loadable, audit, loaded
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.contrast import Doubt
from lhc_core.analysis.gates import registration
from lhc_core.analysis.gates.citing import objections
from lhc_core.analysis.gates.judge_checks import AuditSource, JudgeChecks, read_audits
from lhc_core.analysis.gates.measures import Measures, NoInput, Reading
from lhc_core.analysis.gates.plans import (
    DEFAULT_PLAN,
    MAIN_GAP,
    UNDECIDED,
    Gate,
    Plan,
    PlanSource,
    Row,
    possible_rows,
    read_plan,
)
from lhc_core.analysis.gates.roles import fill_roles
from lhc_core.analysis.grading import LabelSource, labels_for
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import TASK_GAP, check_arms, headline_metric, main_mode, retraction_line, select
from lhc_core.store.attempts import Attempts, on_gap
from lhc_core.store.jsonl import Record
from lhc_core.store.locks import main_roles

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
    comparison: Comparison | None = None  # of the candidate with the base, on correctness where it is recorded
    caveats: tuple[str, ...] = ()  # all that `compare` has for these two, on correctness and on the score
    objections: tuple[Doubt, ...] = ()  # the reasons not to cite it that are no findings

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
        if self.objections and not (self.findings["severity"] == "grave").any():
            first = self.objections[0]
            return replace(card, trust="no", reason=f"Not citable: {first.text}.", next_step=first.remedy)
        if not self.citable:
            doubt = Card.of(headline, self.findings, card.next_step)
            return replace(card, trust="no", reason=doubt.reason, next_step=doubt.next_step)
        if self.action == UNDECIDED:
            reason = f"Not evaluated: {', '.join(unknown['gate'])}."
            return replace(card, trust="caution", reason=reason, next_step=words.sentence(unknown["detail"].iloc[0]))
        if self.exploratory and card.trust != "no":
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
            "plan": self.plan.name,
            "caveats": list(self.caveats),
            "comparison": self.comparison and self.comparison.to_dict(),
        }

    def __repr__(self) -> str:
        gates = self.gates[["gate", "value", "passes_if", "status"]].round(3).to_string(index=False, na_rep="")
        return f"{textwrap.fill(self.sentence, 100, break_on_hyphens=False)}\n{gates}"


def plan_for(run: Attempts, plan: PlanSource | None, audits: object = None) -> Plan:
    """The plan given, else the one locked, else the default; or two-arm, for what only that plan can read."""
    if plan is not None:
        return read_plan(plan)
    return registration.locked_plan(run) or read_plan(
        "two-arm" if audits or headline_metric(run.attempts) == "score" else DEFAULT_PLAN
    )


def decide(
    run: Loadable,
    plan: PlanSource | None = None,
    *,
    audits: AuditSource | Iterable[AuditSource] | None = None,
    roles: Mapping[str, str] | None = None,
    judge: str | None = None,
    labels: LabelSource = None,
) -> Verdict:
    """Evaluate a plan's gates on a run, and read its decision table.

    `plan` is by default the one that the run was locked under, or else "accuracy". `labels` is as in `lhc.compare`.
    `audits` are checks on the judge for the plans that have gates on them: LHC's audit files, mappings with their
    keys, or a folder of labels. `roles` puts other arms in the plan's roles, which makes the verdict exploratory.
    """
    run, named = loaded(run, judge=judge), plan is not None
    plan = plan_for(run, plan, audits)
    if (not named or plan.name == DEFAULT_PLAN) and isinstance(roles or {}, Mapping):
        roles = fill_roles(run, plan, roles or {})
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
    checks = JudgeChecks(run, *read_audits(audits), arms)
    labels = labels_for(run, next(iter(checks.label_folders), None) if labels is None else labels)
    measures = Measures(run, plan, cast, labels)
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
    against = {
        doubt.kind: doubt
        for name, (outcome, reading) in reversed(results.items())
        for pair in reading.pairs
        for doubt in objections(plan, plan.gates[name], pair, passed=bool(outcome))
    }
    compared = _comparisons(run, plan, cast, labels)
    caveats = tuple(dict.fromkeys(text for pair in compared for text in _caveats(pair)))
    withdrawn = retraction_line(run, arms)
    sentence = _decision(plan, rows, passed, cast)
    if codes := [*critical["code"].unique(), *(doubt.text for doubt in against.values())]:
        sentence = f"Not citable ({('; ' if against else ', ').join(codes)}). {sentence}"
    if exploratory:
        sentence += f" Exploratory: {'; '.join(exploratory)}."
    if others := lock and registration.rival_locks(run, lock):  # whoever locks many and cites one must be seen to
        sentence += f" The run was also under {counted(len(others), 'other lock')} ({', '.join(others)})."
    said = [doubt.text.partition("inconclusive: ")[2] or doubt.text for doubt in against.values()]
    notes = [text for text in caveats if text != withdrawn and not any(text.endswith(f"{s}.") for s in said)]
    sentence = " ".join(filter(None, [sentence, *_both_differences(compared), _left_out(run, arms), *notes]))
    if withdrawn:
        sentence = f"{withdrawn} {sentence}"
    return Verdict(
        action=actions[0] if len(actions) == 1 else UNDECIDED,
        gates=gates,
        sentence=sentence,
        roles=cast,
        possible_actions=actions,
        exploratory_reasons=exploratory,
        uncitable_reasons=(
            *(critical["code"] + ": " + critical["evidence"]),
            *(f"{kind}: {words.sentence(doubt.text)}" for kind, doubt in against.items()),
        ),
        findings=findings,
        plan=plan,
        lock=lock,
        comparison=next(iter(compared), None),
        caveats=caveats,
        objections=tuple(against.values()),
    )


def _evaluate(gate: Gate, measures: Measures, checks: JudgeChecks) -> tuple[bool | None, Reading]:
    try:
        reading = (checks if gate.measure in ("rejudge_shift", "label_disagreement") else measures).read(gate)
    except NoInput as absence:
        return None, Reading(math.nan, str(absence))
    return bool(gate.passes(reading.value)), reading


def _comparisons(run: Attempts, plan: Plan, cast: Mapping[str, str], labels: LabelSource) -> list[Comparison]:
    """The candidate against the base on the plan's first gap: on the headline's metric, and then on the others."""
    rows, arms = run.attempts, [cast[role] for role in main_roles(plan.roles)]
    rows = rows[rows["arm"].isin(arms)]
    shared = rows[rows.groupby(TASK_GAP)["arm"].transform("nunique") == 2]
    if shared.empty:
        return []
    first = [gap for gate in plan.gates.values() if gate.of for gap in gate.gap]
    named = takewhile(lambda gap: gap != MAIN_GAP, first)
    gap = next((gap for gap in named if on_gap(shared, gap).any()), main_mode(shared))
    headline = headline_metric(shared)
    others = [
        name for name in (plan.metric, "score") if shared[name].count() and not shared[name].equals(shared[headline])
    ]
    return [compare(run, *arms, gap=gap, metric=name, labels=labels) for name in dict.fromkeys([headline, *others])]


def _caveats(pair: Comparison) -> list[str]:
    doubts = [
        f"On {words.METRICS[pair.metric]}, {pair.a} − {pair.b} is inconclusive: {d.text}." for d in [pair.doubt] if d
    ]
    return [*doubts, *pair.caveats]


def _both_differences(compared: list[Comparison]) -> Iterator[str]:
    for pair in compared[:1]:
        if pair.corrected and pair.uncorrected:
            percent = pair.metric in words.SHARES
            new, own = (
                words.figures(found, pair.level, percent=percent) for found in (pair.corrected, pair.uncorrected)
            )
            labels = counted(pair.labels, "label")
            yield f"Corrected with {labels}, {pair.a} − {pair.b} is {new}; the judge alone gives {own}."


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
