"""`lhc.sweep_summary`: how each arm of a run scores, and whether the candidate beats its base."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.text import counted
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.carry_over import CarryOver, Training, carry_over
from lhc_core.analysis.checkpoints import Checkpoints, checkpoints
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.decay import Decay, decay
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.ranking import leaderboard, ranks
from lhc_core.analysis.regression import Regression, regression_report
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import (
    checked_run,
    choose_pair,
    headline_metric,
    main_mode,
    metric_of,
    select,
    shared_scores,
)
from lhc_core.analysis.table import Table
from lhc_core.stats.intervals import Interval
from lhc_core.store.attempts import METRICS, on_gap
from lhc_core.store.run import IDENTITY_FIELDS, Run
from lhc_core.study import Study

STANDARD_GAP = Study.model_fields["gap_tokens"].default
_SIZED = ("neutral", "current")


@dataclass(frozen=True, eq=False, repr=False)
class SweepSummary(Result):
    """The headline is about `metric` on `gap`. `plot(kind=)` is arm, gap, category, metric, task or tokens."""

    run: Run
    gap: str | None
    metric: str
    training: Training = None

    @cached_property
    def board(self) -> pd.DataFrame:
        return leaderboard(self.run, gap=self.gap, metric=self.metric)

    @cached_property
    def metrics(self) -> list[str]:
        """Those that the run records."""
        return [name for name in METRICS if name == self.metric or self.run.attempts[name].notna().any()]

    @cached_property
    def comparison(self) -> Comparison | Missing:
        """The candidate against its base, which are chosen from their settings and never from their scores."""
        pair = choose_pair(self.run, without=set(self.run.arms) - set(scored_arms(self.board)))
        if pair is None or not on_gap(shared_scores(self.run, pair), self.gap).any():
            return Missing("No two models are scored on the same tasks, so there is no comparison.")
        return compare(self.run, *pair, gap=self.gap, metric=self.metric)

    @cached_property
    def carry_over(self) -> CarryOver | Missing:
        """That comparison on the templates that were trained on, and apart on the rest."""
        if not (main := self.comparison):
            return Missing()
        return carry_over(self.run, self.training, main.a, main.b, gap=self.gap, metric=self.metric)

    @cached_property
    def decay(self) -> Decay | Missing:
        rows = self.run.attempts
        listed = rows[rows["gap"] != rows["gap_mode"]]
        if listed.empty or rows[["gap", "gap_tokens"]].drop_duplicates()["gap"].duplicated().any():
            return Missing(
                "For accuracy against the length of the gap, give `gap_tokens` a list, such as [0, 1000, 4000]."
            )
        return decay(self.run, metric=self.metric)

    @cached_property
    def checkpoints(self) -> Checkpoints | Missing:
        """Every other model against the base."""
        return (
            checkpoints(self.run, self.comparison.b, gap=self.gap, metric=self.metric) if self.comparison else Missing()
        )

    @cached_property
    def changes(self) -> Regression | Missing:
        """The tasks on which the candidate and its base differ."""
        if not (main := self.comparison):
            return Missing()
        return regression_report(self.run, main.a, main.b, gap=self.gap, metric=self.metric)

    @cached_property
    def differences(self) -> Table | Missing:
        """The same comparison on each metric."""
        if not (main := self.comparison):
            return main  # type: ignore[return-value]
        rows = select(self.run, arms=[main.a, main.b], gap=self.gap)
        metrics = [name for name in self.metrics if rows[name].notna().any()]
        found = (compare(self.run, main.a, main.b, gap=self.gap, metric=name).table for name in metrics)
        headings = {"mean_a": f"Mean of {main.a}", "mean_b": f"Mean of {main.b}"}
        caption = f"{main.a} − {main.b}, paired by task, on gap {gap_label(self.run, self.gap)}."
        return Table.of(pd.concat(found, ignore_index=True), hide=["a", "b"], headings=headings, caption=caption)

    @cached_property
    def table(self) -> Table:
        """A row per arm and gap: the share correct, where it is recorded, and the mean score."""
        table = leaderboard(self.run, by="gap")
        if "correctness" in self.metrics:
            right = leaderboard(self.run, by="gap", metric="correctness")
            for place, (name, column) in enumerate({"": "mean", "_low": "low", "_high": "high"}.items(), 2):
                table.insert(place, f"correct{name}", right[column])
        caption = f"Means over tasks, scored by {self.run.judge_line()}."
        return Table.of(table, caption=caption, headings={"mean": "Mean score"}, digits=2)

    @cached_property
    def ranks(self) -> Table:
        """Empty with fewer than three scored arms."""
        arms = scored_arms(self.board)
        if len(arms) < 3 or not on_gap(shared_scores(self.run, arms), self.gap).any():
            return Table()
        caption = "The ranks that the data allow, corrected for the number of pairs."
        mean = (f"Mean {words.METRICS[self.metric]}", "" if self.metric == "score" else "percent")
        headings = {"mean": mean, "left_out": "Cells that another arm lacks"}
        return Table.of(ranks(self.run, gap=self.gap, metric=self.metric), caption=caption, headings=headings)

    @cached_property
    def usage(self) -> Table:
        return Table.of(usage(self.run), digits=1)

    @cached_property
    def settings(self) -> Table:
        return identities(self.run)

    @cached_property
    def findings(self) -> pd.DataFrame:
        return audit(self.run)

    @cached_property
    def sentence(self) -> str:
        opening = [self.comparison.sentence] if self.comparison else self.run.retraction_lines()
        means = standing_line(self.run, self.board, self.gap, self.metric)
        apart = self.carry_over.sentence if self.carry_over else None
        return " ".join(filter(None, [*opening, apart, means, gap_line(self.run)]))

    @cached_property
    def card(self) -> Card:
        if self.comparison:
            card = self.comparison.card.heeding(self.findings, [self.comparison.a, self.comparison.b])
            if self.carry_over and self.carry_over.seen and card.trust != "no":
                step = "For what to expect on other tasks, go by the result on those that were not trained on."
                card = replace(card, trust="caution", reason=self.carry_over.caveat, next_step=step)
        elif not len(scored := self.board[self.board["tasks"] > 0]):
            card = Card.of("No response has a score", self.findings, "Fix the missing scores, and run again.")
            return replace(card, trust="no")
        else:
            row, share = scored.iloc[0], self.metric != "score"
            mean, low, high = (
                words.percent(x) if share else f"{x:.3g}" for x in row[["mean", "low", "high"]].astype(float).fillna(0)
            )
            ends = f"95% interval {low} to {high}" if pd.notna(row["low"]) else "no interval"
            unit = "correct" if self.metric == "correctness" else f"on {words.METRICS[self.metric]}"
            card = Card.of(
                f"{row['arm']}: {mean} {unit}",
                self.findings,
                "Add a second model to the study to compare with.",
                interval=Interval(*row[["mean", "low", "high", "tasks"]]),
                label=f"{mean} over {counted(row['tasks'], 'task')} ({ends})",
                percent=share,
                zero=False,
            )
        card = replace(card, label=f"{card.label}, on gap {gap_label(self.run, self.gap)}")
        resized = gap_line(self.run)
        return replace(card, reason=resized) if resized and not card.reason else card

    def to_dict(self) -> dict[str, Any]:
        comparison = self.comparison.to_dict() if self.comparison else None
        asked: dict[str, Any] = {"gap": self.gap, "metric": self.metric}
        asked |= {
            name: part.to_dict() for name in ("carry_over", "decay", "checkpoints") if (part := getattr(self, name))
        }
        return {**super().to_dict(), **asked, "comparison": comparison, "leaderboard": records(self.board)}


def sweep_summary(
    run: Run, *, gap: str | None = None, metric: str | None = None, training: Training = None
) -> SweepSummary:
    """All that the sweep notebook shows. By default the headline is about correctness, on the hardest shared gap.

    `training` is as for `lhc.carry_over`.

    >>> lhc.sweep_summary(lhc.load("results/example")).comparison.verdict
    'better'
    """
    if not isinstance(checked_run(run), Run):
        raise LhcError(
            "holds episodes, not responses", field="run", remedy="Use lhc.compare or lhc.reliability_report."
        )
    rows = select(run, gap=gap, metric=metric or "score")
    return SweepSummary(run, gap or main_mode(rows), metric_of(metric) if metric else headline_metric(rows), training)


def gap_tokens(run: Run) -> int | None:
    """The size of the run's gaps, if its studies agree on one."""
    first, *others = (
        source.sessions[-1].get("study", {}).get("gap_tokens") if source.sessions else None for source in run.sources
    )
    return first if isinstance(first, int) and all(size == first for size in others) else None


def gap_label(run: Run, gap: str | None) -> str:
    """A gap's name, with its size where that is not the standard one."""
    size, rows = gap_tokens(run), run.responses
    if len(lengths := rows.loc[(rows["gap_mode"] == gap) & (rows["gap"] != gap), "gap_tokens"].unique()):
        span = f"mean of {len(lengths)} lengths, {min(lengths):,} to " if len(lengths) > 1 else ""
        return f"{gap} ({span}{max(lengths):,} tokens)"
    if gap not in _SIZED or size in (None, STANDARD_GAP):
        return str(gap)
    return f"{gap} ({'shortened' if size < STANDARD_GAP else 'lengthened'} to {size:,} tokens)"


def gap_line(run: Run) -> str | None:
    resized = [label for gap in run.responses["gap"].unique() if (label := gap_label(run, gap)) != gap]
    if not resized:
        return None
    return f"Gap: {', '.join(resized)}. These scores do not compare with those at the standard {STANDARD_GAP:,} tokens."


def scored_arms(board: pd.DataFrame) -> list[str]:
    return list(board.loc[board["tasks"] > 0, "arm"])


def standing_line(run: Run, board: pd.DataFrame, gap: str | None, metric: str = "score") -> str:
    """Each arm's mean on one gap, in a sentence."""

    def figure(row: pd.Series) -> str:
        if not row["tasks"]:
            return f"{row['arm']} has no score"
        interval = f"[{row['low']:.2f}, {row['high']:.2f}]" if row["tasks"] > 1 else "(one task, so no interval)"
        return f"{row['arm']} {row['mean']:.2f} {interval}"

    figures = "; ".join(figure(row) for _, row in board.iterrows())
    return f"Mean {words.METRICS[metric]} on gap {gap_label(run, gap)}, by {run.judge_line()}: {figures}."


def usage(run: Run) -> pd.DataFrame:
    """Tokens as the servers counted them. A sum is missing where no reply reported it."""
    answers = run.responses[run.responses["status"] != "error"]
    verdicts = run.judgements[run.judgements["judge"] != "rules"]
    rows = pd.concat([answers.assign(model=answers["arm"]), verdicts.assign(model="judge: " + verdicts["judge"])])
    groups = rows.groupby("model", sort=False)
    table = groups[["prompt_tokens", "completion_tokens"]].sum(min_count=1)
    table.insert(0, "replies", groups.size())
    table["usage_not_reported"] = groups.size() - groups["completion_tokens"].count()
    table["median_seconds"] = groups["latency"].median()
    return table.reset_index()


def identities(run: Run) -> Table:
    """What is recorded of each arm, a column for each."""

    def text(value: object) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{key}: {inner}" for key, inner in value.items()) or "none"
        return "none" if value is None else str(value)

    rows = [[key, *(text(arm.get(key, "unknown")) for arm in run.arms.values())] for key in IDENTITY_FIELDS]
    headings = {"": "Setting", **{arm: arm for arm in run.arms}}
    return Table.of(
        pd.DataFrame(rows, columns=list(headings)), caption="What is recorded of each arm.", headings=headings
    )
