"""`lhc.regression_report`: did the candidate get worse than its base, on which tasks, and why?"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.text import counted, listed
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.flips import Flips
from lhc_core.analysis.parting import Side, parting
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import Choice, checked_run, choose_pair, select
from lhc_core.analysis.usage import paired_usage
from lhc_core.judging.attribution.rules import LONGEST_REASON, Sign, clipped
from lhc_core.judging.attribution.signs import find_signs
from lhc_core.stats.verdict import verdict
from lhc_core.store.attempts import Attempts
from lhc_core.store.episodes import Episodes, by_gap


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Result):
    """`comparison` is `lhc.compare`'s, and `table` has the rows of `lhc.flips` that changed, the worst first."""

    run: Attempts
    comparison: Comparison
    flips: Flips
    rows: pd.DataFrame  # the attempts that are compared
    guessed: bool  # which arm is which was not given

    @property
    def outcome(self) -> str:
        """The verdict; or, where that is "confounded", what the scores alone say."""
        found = self.comparison
        span = found.scale[1] - found.scale[0]
        return verdict(found.found, span=span, margin=found.margin) if found.verdict == "confounded" else found.verdict

    @cached_property
    def table(self) -> pd.DataFrame:
        """`cause` and `reason` are what the rules find in the attempt that did worse."""
        rows = self.flips.table[self.flips.table["delta"].abs() > 0].sort_values("delta", kind="stable")
        rows = rows.drop(columns="arm").rename(
            columns=lambda name: name.replace("left", "candidate").replace("right", "base")
        )
        signs = [self._sign(n) for n in rows.index]
        why = {
            "cause": [s and s.named for s in signs],
            "reason": [s and clipped(s.reason, LONGEST_REASON) for s in signs],
        }
        return rows.join(pd.DataFrame(why, rows.index, dtype=object))

    @property
    def worse(self) -> pd.DataFrame:
        return self.table[self.table["delta"] < 0]

    @property
    def better(self) -> pd.DataFrame:
        return self.table[self.table["delta"] > 0].sort_values("delta", ascending=False, kind="stable")

    @cached_property
    def usage(self) -> pd.DataFrame:
        """Tokens, cost, steps and latency per attempt, candidate minus base, paired over tasks."""
        return paired_usage(self.run, self.rows, self.comparison.a, self.comparison.b)

    @cached_property
    def _signs(self) -> dict[str, list[Sign]]:
        return find_signs(by_gap(self.run)) if isinstance(self.run, Episodes) else {}

    def _sign(self, row: int) -> Sign | None:
        delta = self.flips.table["delta"][row]
        loser = self.flips.pairs[row].telling(self.flips.metric, delta)[int(delta > 0)]
        return next(iter(self._signs.get(loser.id, ())), None) if loser.correctness == 0 else None

    def transcripts(self, row: int) -> tuple[Side, Side]:
        """For a label of `table`'s index: the candidate's and the base's attempts that show the change best."""
        return parting(self.run, *self.flips.pairs[row].telling(self.flips.metric, self.flips.table["delta"][row]))

    def rows_of(self, task: str) -> list[int]:
        """The labels of one task's rows, whether it changed or not."""
        tasks = self.flips.table.loc[self.flips.table["delta"].notna(), "task"]
        if not (rows := list(tasks.index[tasks == str(task)])):
            remedy = f"Choose one that is, such as {listed([*self.table['task'], *tasks][:3])}."
            raise LhcError(f"{task!r} is not scored for both arms", field="task", remedy=remedy)
        return rows

    @cached_property
    def findings(self) -> pd.DataFrame:
        return audit(self.run, arms=[self.comparison.a, self.comparison.b])

    @property
    def counts(self) -> str:
        scored = self.flips.table.dropna(subset="delta")
        total = counted(len(scored), "task") if scored["task"].is_unique else f"{len(scored):,} pairs of task and gap"
        return f"Of {total}, {len(self.worse):,} got worse and {len(self.better):,} better"

    @cached_property
    def sentence(self) -> str:
        a, b = self.comparison.a, self.comparison.b
        said = [self.comparison.sentence, f"{self.counts}."]
        for cause, n in Counter(self.worse["cause"].dropna()).most_common(1):
            said += [f"In {n:,} of those that got worse, {a} {cause}."] * (n >= min(2, len(self.worse)))
        moved = self.usage[self.usage["verdict"].isin(["higher", "lower"])].dropna(subset="change")
        if len(moved):
            changes = (f"{row.measure} {row.change:+.0%}" for row in moved.itertuples())
            said.append(f"Per attempt, against {b}: {listed(changes)}.")
        return " ".join([*said, *[f"{a} was taken as the candidate and {b} as the base."] * self.guessed])

    @cached_property
    def card(self) -> Card:
        card = self.comparison.card
        if card.trust == "yes" and len(self.worse):
            card = replace(card, next_step="Read the tasks that got worse, from where the two transcripts part.")
        card = card.heeding(self.findings, self.flips.arms)
        return replace(card, label=f"{card.label}. {self.counts}." if card.label else "")

    def to_dict(self) -> dict[str, Any]:
        """The comparison's figures, then `outcome`, `worse`, `better` and `usage`."""
        shown = ["task", "category", "gap", "candidate", "base", "delta", "kind", "cause"]
        tables = {"worse": self.worse[shown], "better": self.better[shown], "usage": self.usage}
        return {**self.comparison.to_dict(), "outcome": self.outcome, **{k: records(v) for k, v in tables.items()}}


def regression_report(
    run: Attempts,
    candidate: str | None = None,
    base: str | None = None,
    *,
    gap: Choice = None,
    category: Choice = None,
    metric: str = "score",
    judge: str | None = None,
    interval: str = "default",
    margin: float | None = None,
    seed: int = 0,
) -> Regression:
    """The verdict on two arms of a Run or Episodes, the tasks that changed, both transcripts, and what each spent.

    An arm that is not named is chosen from what is recorded, never from the scores. The options are `lhc.compare`'s.

    >>> report = lhc.regression_report(lhc.load("results/example"), "tuned", "base")
    >>> report.worse, report.better, report.usage, report.show("transcripts")  # doctest: +SKIP
    """
    run = checked_run(run, judge)
    if (pair := choose_pair(run, candidate, base)) is None:
        remedy = "Load both runs. If they are of one model, name them apart, like arm=['new', 'old']."
        raise LhcError(f"a comparison needs two arms, and these results have {listed(run.identities)}", remedy=remedy)
    scope: dict[str, Any] = {"gap": gap, "category": category, "metric": metric}
    comparison = compare(run, *pair, **scope, interval=interval, margin=margin, seed=seed)
    flips = Flips(run, {"arm": pair[0]}, {"arm": pair[1]}, **scope)
    guessed = None in (candidate, base) and (candidate == base or len(run.identities) > 2)
    return Regression(run, comparison, flips, select(run, arms=pair, **scope), guessed)
