"""`lhc.flip_report`: which tasks changed between two sides, and whether the judge can be believed about them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.text import counted
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.flip_sides import GivenSide, default_sides
from lhc_core.analysis.flips import Flips
from lhc_core.analysis.judge_panel import JudgeVerdicts, judge_agreement, judge_stability, verdict_by_judge
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import checked_run, choose_pair, main_gap, select, shared_scores
from lhc_core.analysis.table import Table
from lhc_core.store.attempts import Attempts
from lhc_core.store.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class FlipReport(Result):
    """`table` has the rows of `lhc.flips`. The sections of `show` are tables and largest."""

    run: Attempts
    flips: Flips | Missing
    category: str | None
    metric: str

    @property
    def scope(self) -> dict[str, Any]:
        """The arms, gap, category and metric that the sides are about, as `lhc.judge_checks` takes them."""
        sides = [self.flips.left, self.flips.right] if self.flips else [{}]
        arms = [*dict.fromkeys(side["arm"] for side in sides if "arm" in side), None, None]
        asked = {"gap": sides[0].get("gap"), "category": self.category, "metric": self.metric}
        return {"candidate": arms[0], "base": arms[1], **asked}

    @cached_property
    def comparison(self) -> Comparison | Missing:
        """Of the sides, where they are two arms and differ in nothing else."""
        left, right = ({**self.flips.left}, {**self.flips.right}) if self.flips else ({}, {})
        arms = left.pop("arm", None), right.pop("arm", None)
        if None in arms or left != right or left.keys() - {"gap", "judge"} or not self.flips.table["delta"].count():
            return Missing("The sides are not two arms that are scored on the same tasks.")
        return compare(self.run, *arms, **left, category=self.category, metric=self.metric)

    @cached_property
    def table(self) -> Table:
        rows = self.flips.table
        return Table.of(rows[rows["kind"] != "unchanged"] if self.flips else rows, digits=2)

    @cached_property
    def findings(self) -> pd.DataFrame:
        return audit(self.run, arms=self.flips.arms if self.flips else None)

    @property
    def sentence(self) -> str:
        return self.flips.sentence

    @cached_property
    def card(self) -> Card:
        if not self.flips:
            return Card("Nothing to compare", "no", self.sentence, "Add an arm, a gap, a trial or a judge.")
        counts = self.flips.card
        if not self.comparison:
            return Card.of(counts.headline, self.findings, counts.next_step)
        card = self.comparison.card.heeding(self.findings, self.flips.arms)
        label = f"{card.label}: {self.comparison.verdict.replace('_', ' ')}"
        step = counts.next_step if card.trust != "no" and (self.table["kind"] == "holds").any() else card.next_step
        return replace(card, headline=counts.headline, label=label, next_step=step)

    def to_dict(self) -> dict[str, Any]:
        comparison = self.comparison.to_dict() if self.comparison else None
        return {**super().to_dict(), "comparison": comparison, "findings": list(self.findings["code"])}


def flip_report(
    run: Attempts,
    left: GivenSide | None = None,
    right: GivenSide | None = None,
    *,
    gap: str | None = None,
    category: str | None = None,
    metric: str = "score",
) -> FlipReport:
    """The tasks that differ between two sides, which are given as to `lhc.flips`.

    Sides that are left out are the candidate and its base, or else two gaps, trials or judges. Sides that name no
    gap get `gap`, by default the hardest.

    >>> lhc.flip_report(lhc.load("results/example"), "tuned", "base").scope["gap"]
    'current'
    """
    select(checked_run(run), category=category, metric=metric)  # says so if there is no such thing
    if sides := default_sides(run, left, right, gap=gap):
        return FlipReport(run, Flips(run, *sides, category=category, metric=metric), category, metric)
    nothing = Missing("There is nothing to compare: one arm, one gap, one trial and one judge.")
    return FlipReport(run, nothing, category, metric)


@dataclass(frozen=True, eq=False, repr=False)
class JudgeReport(Result):
    """`stability` is the judge against itself, `table` against other judges, and `verdicts` what each concludes."""

    run: Run
    stability: pd.DataFrame
    verdicts: JudgeVerdicts | Missing

    @cached_property
    def table(self) -> Table:
        return kappa_table(judge_agreement(self.run))

    @property
    def findings(self) -> pd.DataFrame:
        return self.verdicts.findings

    @property
    def sentence(self) -> str:
        return f"{self.verdicts.sentence} {stability_line(self.stability, self.run)}"

    @property
    def card(self) -> Card:
        if self.verdicts:
            return self.verdicts.card
        return Card("No verdict to check under another judge", "caution", self.sentence, "Label a sample.")

    def to_dict(self) -> dict[str, Any]:
        tables = {"stability": records(self.stability), "agreement": records(self.table)}
        return {"sentence": self.sentence, **tables, "verdicts": self.verdicts.to_dict() if self.verdicts else None}


def judge_checks(
    run: Run,
    candidate: str | None = None,
    base: str | None = None,
    *,
    gap: str | None = None,
    category: str | None = None,
    metric: str = "score",
    plan: StrPath | None = None,
) -> JudgeReport | Missing:
    """The judge against itself and the run's other judges, and the verdict (and the `plan`'s action) under each.

    It calls no model: `lhc.rejudge` adds the judgements. A `gap` that the arms do not share gives way to one they do.
    """
    if not isinstance(checked_run(run), Run):
        return Missing("Episodes have no judge of responses to check.")
    pair = choose_pair(run, candidate, base)
    shared = shared_scores(run, pair or ())
    verdicts: JudgeVerdicts | Missing = Missing("No two models are scored on the same tasks.")
    if pair and len(shared):
        gap = gap if gap in set(shared["gap"]) else main_gap(shared)
        verdicts = verdict_by_judge(run, *pair, gap=gap, category=category, metric=metric, plan=plan)
    return JudgeReport(run, judge_stability(run), verdicts)


def kappa_table(table: pd.DataFrame) -> Table:
    caption = "Cohen's kappa, with its interval over tasks."
    if table["kappa"].isna().any():
        caption += " It is undefined (–) where both gave one and the same label throughout."
    headings = {"first": "Between", "second": "And", "n": "Responses", "same": ("Equal labels", "percent")}
    return Table.of(table, caption=caption, digits=2, headings=headings)


def stability_line(table: pd.DataFrame, run: Run) -> str:
    if table.empty:
        return "No response has been judged twice by this judge. Set rejudge_sample = 0.1 to do that."
    asked, worst = table["responses"].sum(), table["shift"].abs().max()
    text = f"Asked again about {counted(asked, 'response')}, {run.judge_line()} changed {table['changed'].sum()}. "
    text += f"The largest shift in an arm's mean on that sample is {worst:.3f}."
    if all(map(run.is_rules, run.attempts["judge"].dropna().unique())):
        text += " The rules always give the same answer, so this says nothing of their quality."
    return text
