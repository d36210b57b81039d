"""`lhc.replication_report`: are the trials independent, and does the result survive a restart?"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.text import listed
from lhc_core.analysis import replication, words
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.findings import from_frame
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import checked_run
from lhc_core.analysis.table import Table
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import DIRECTED, verdict
from lhc_core.store.attempts import Attempts

_RESTART = "Test a restart: give the replication notebook a `study`."


@dataclass(frozen=True, eq=False, repr=False)
class Replication(Result):
    """`table` says whether each model's trials repeat each other. `plot(kind=)` is trials or variance."""

    run: Attempts

    @cached_property
    def table(self) -> Table:
        empty = "No model gave text for one prompt twice."
        return Table.of(replication.repeat_summary(self.run), empty=empty, headings={"protocol": "Server"})

    @cached_property
    def spread(self) -> Table:
        look = {"caption": f"Scored by {self.run.judge_line()}.", "empty": "No task is scored in two trials."}
        return Table.of(replication.trial_spread(self.run), **look, headings={"flips": "Tasks that flip"})

    @cached_property
    def flipping(self) -> Table:
        look = {"empty": "No task's score differs between trials.", "most": 20, "digits": 1}
        return Table.of(replication.flipping_tasks(self.run), **look, headings={"scores": "Score in each trial"})

    @cached_property
    def _reruns(self) -> tuple[pd.DataFrame, list[Comparison | None]]:
        table = replication.rerun_differences(self.run)
        return table, [compare(self.run, row.a, row.b) if row.tasks else None for row in table.itertuples()]

    @cached_property
    def reruns(self) -> Table:
        """A row for each two runs of one model. That nothing recorded tells them apart is no confound here."""
        table, compared = self._reruns
        outcomes = ["inconclusive" if c is None or c.doubt else verdict(c.found, margin=c.margin) for c in compared]
        return Table.of(
            table.assign(outcome=pd.Series(outcomes, dtype=object)),
            caption="Two runs of one model: a − b over all gaps.",
            headings={"same_text": ("Answers of a that b gave too", "percent")},
        )

    @cached_property
    def findings(self) -> pd.DataFrame:
        return audit(self.run)

    @cached_property
    def sentence(self) -> str:
        return " ".join([*self.run.retraction_lines(), explain(self.table, self.spread, self.reruns)])

    @cached_property
    def card(self) -> Card:
        repeats, reruns = self.table, self.reruns
        survival, clear = _survival(repeats, self.spread, reruns), repeats["same_text"] <= 0.5
        if len(stuck := repeats.loc[repeats["repeating"].astype(bool), "arm"]):
            headline = f"The trials of {listed(stuck, most=2)} repeat each other"
            step = "Count them as one trial; or sample, with a fresh server for each (restart: trial)."
            card = Card(headline, "no", _independence(repeats)[0], step)
        elif reruns["outcome"].isin(DIRECTED).any():
            step = "Run each arm more than once, and compare a difference with this one."
            card = Card("The score moves between two runs of one model", "no", survival, step)
        elif repeats.empty or not clear.all():
            step = "Run 2 trials or more, and keep the responses."
            card = Card("It is not known whether the trials are independent", "caution", self.sentence, step)
        elif (reruns["outcome"].ne("inconclusive") & ~reruns["same_text"].gt(0.9)).any():
            card = Card("The trials look independent, and a second run agrees", "yes", "", "Compare the arms.")
        elif repeats["protocol"].eq("restarted").all():
            card = Card("The trials look independent, each on a fresh server", "yes", "", "Compare the arms.")
        else:
            card = Card("The trials look independent", "caution", survival, _RESTART)
        if retracted := [f for f in from_frame(self.findings) if f.code == "retracted" and f.critical]:
            card = replace(card, trust="no", reason=retracted[0].evidence, next_step=retracted[0].remedy)
        if len(reruns) and (pair := self._reruns[1][reruns["outcome"].isin(DIRECTED).argmax()]):
            return replace(card, interval=pair.card.interval, label=pair.card.label, percent=pair.card.percent)
        return card

    def to_dict(self) -> dict[str, Any]:
        tables = {"repeats": self.table, "spread": self.spread, "reruns": self.reruns}
        figures = {name: records(table) for name, table in tables.items()}
        return {"sentence": self.sentence, **figures, "findings": list(self.findings["code"])}


def replication_report(run: Attempts) -> Replication:
    """How each model's trials differ: in text, by server process, and in score, by task and by trial.

    >>> lhc.replication_report(lhc.load("results/example-trials")).table["repeating"].tolist()
    [False, False]
    """
    return Replication(checked_run(run))


def explain(repeats: pd.DataFrame, spread: pd.DataFrame, reruns: pd.DataFrame) -> str:
    """The answer, from the three tables of a `Replication`."""
    if repeats.empty and spread.empty and reruns.empty:
        return "No model was asked anything twice, so nothing can be said of its trials. Run 2 trials or more."
    return " ".join([*_independence(repeats), _survival(repeats, spread, reruns)])


def _independence(repeats: pd.DataFrame) -> list[str]:
    if repeats.empty:
        return ["There is no repeated text to show whether trials are independent."]
    lines = []
    for row in repeats[repeats["repeating"]].itertuples():
        cause = ", as greedy decoding must" if row.decoding == "greedy" else ""
        if row.same_process > 0.5 > row.across_processes:
            cause = ", though only within one server process"
        lines.append(
            f"The trials of {row.arm} are not independent: they repeat each other{cause} ({row.identical:,} of "
            f"{row.prompts:,} prompts identical throughout; effective n {row.effective_n:,} of {row.responses:,})."
        )
    rest = repeats[~repeats["repeating"]]
    clear = rest[rest["same_text"] <= 0.5]
    if len(clear):
        most = clear["same_text"].max()
        how = f"at most {math.ceil(most * 100)}% of their pairs have" if most else "no two have"
        lines.append(
            f"The trials of {listed(clear['arm'])} look independent: short answers aside, {how} the same text."
        )
    if len(unclear := rest.drop(clear.index)):
        lines.append(f"The answers of {listed(unclear['arm'])} are too few or too short to tell.")
    return lines


def _survival(repeats: pd.DataFrame, spread: pd.DataFrame, reruns: pd.DataFrame) -> str:
    if len(reruns):
        moved_first = reruns.sort_values("outcome", key=lambda outcomes: ~outcomes.isin(DIRECTED), kind="stable")
        return " ".join(_rerun(row) for _, row in moved_first.head(3).iterrows())
    restarted = spread[spread["arm"].isin(repeats.loc[repeats["protocol"] == "restarted", "arm"])]
    if len(restarted):
        return (
            f"Every trial of {listed(restarted['arm'].unique())} had a fresh server, and a gap's mean moves between "
            f"them with an SD of up to {restarted['trial_sd'].max():.3f}."
        )
    return "Whether the result survives a restart was not tested: no restart is recorded."


def _rerun(row: pd.Series) -> str:
    pair = f"Between {row['a']} and {row['b']}, two runs of one model,"
    if row["tasks"] < 2:
        return f"{pair} too few tasks are scored to compare."
    if row["same_text"] > 0.9:
        return f"{pair} {row['same_text']:.0%} of the answers are the same text, so the second adds no evidence."
    moved = "moves" if row["outcome"] in DIRECTED else "does not measurably move"
    moved = "may or may not move" if row["outcome"] == "inconclusive" else moved
    found = Interval(*row[["delta", "low", "high", "tasks"]])
    return f"{pair} the score {moved} ({words.figures(found, 0.95)}; {row['tasks']} tasks)."
