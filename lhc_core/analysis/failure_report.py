"""Why the episodes failed, and how far the attributor agrees with labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.analysis import causes, words
from lhc_core.analysis.audit.coverage import no_verdicts
from lhc_core.analysis.cause_labels import (
    LabelScore,
    blind_agreement,
    cause_book,
    cause_folders,
    episode_of,
    score_labels,
)
from lhc_core.analysis.findings import Finding, as_frame, from_frame
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.reliability.lengths import Edges, audit_episodes
from lhc_core.analysis.reliability.rates import MissingInput, clusters_of, share_interval
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import names
from lhc_core.judging.attribution import Attributions, attribute
from lhc_core.judging.attribution.results import READ, RULES, failures, usable
from lhc_core.stats.intervals import Interval
from lhc_core.store.episodes import Episodes
from lhc_core.store.run import Run

_BETWEEN_ARMS = ("inference_mismatch", "ambiguous_identity", "prompt_drift")  # no reason to doubt why one arm failed


@dataclass(eq=False, repr=False)
class FailureReport(Result):
    """`causes` ranks what the rules find, and `table` is each category's share of each arm's failures.

    A table that lacks its input is `Missing`.
    """

    found: Attributions
    length: str | None = None
    edges: Edges = None

    @cached_property
    def sentence(self) -> str:
        estimate = self.found.estimate if self.found.dry_run else None
        return " ".join(filter(None, [causes.cause_sentence(self.found, self._lead()), estimate]))

    @cached_property
    def signs(self) -> pd.DataFrame:
        """What the rules find in each scored episode, failed or not: id, success, cause, step, reason, ..."""
        return causes.sign_table(self.found)

    @cached_property
    def causes(self) -> pd.DataFrame:
        """By the failures that each occurs in, beside its rate in successes. An episode may have several."""
        return causes.ranked(self.found, self.signs)

    @cached_property
    def flagged(self) -> tuple[int, int]:
        """How many successes the rules find something in, and how many they read."""
        outcomes, signs = self.found.episodes.outcomes, self.found.signs
        read = [signs[name] for name in outcomes.loc[outcomes["success"].fillna(False), "id"] if name in signs]
        return sum(map(bool, read)), len(read)

    @property
    def _leading(self) -> list[dict[Any, Any]]:
        return self.causes[self.causes["telling"]].head(3).to_dict("records") if self.found.judge == RULES else []

    def _lead(self) -> list[str]:
        if not self._leading:
            return []
        (first, *rest), (flagged, read) = self._leading, self.flagged
        against = (
            f", against {first['successes']:,} of {read:,} successes" if read else "; no success can be set beside them"
        )
        return [
            f"{counted(first['failures'], 'failure')} {first['cause']}{against}.",
            *[f"Next, {' and '.join('{failures:,} {cause}'.format(**row) for row in rest)}."] * bool(rest),
            *[f"The rules find something in {flagged:,} of those successes."] * bool(read),
        ]

    @cached_property
    def findings(self) -> pd.DataFrame:
        data = self.found.episodes if self.found.data is None else self.found.data
        rows = self.found.table
        asked = rows[rows["status"].isin([*READ, "error"])]
        failed = asked.loc[[not usable(row) for row in asked.to_dict("records")]]
        own = no_verdicts(self.found.judge, failed, len(asked), "failure")
        return as_frame([*own, *from_frame(audit_episodes(data, length=self.length, edges=self.edges))])

    @cached_property
    def table(self) -> pd.DataFrame:
        shares = self.shares()
        return shares.table if isinstance(shares, Missing) else shares

    def shares(self, by: str = "arm") -> pd.DataFrame | Missing:
        """Each category's share of the failures, by a column or by "length"."""
        return _or_missing(lambda: causes.distribution(self.found, by, length=self.length, edges=self.edges))

    @cached_property
    def tasks(self) -> pd.DataFrame | Missing:
        return _or_missing(lambda: causes.by_task(self.found))

    @cached_property
    def tools(self) -> pd.DataFrame | Missing:
        return _or_missing(lambda: causes.by_tool_and_error(self.found)[0])

    @cached_property
    def errors(self) -> pd.DataFrame | Missing:
        return _or_missing(lambda: causes.by_tool_and_error(self.found)[1])

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        return causes.contrasts(self.found)

    @cached_property
    def card(self) -> Card:
        found, rows = self.found, self.found.table
        read, named = rows[rows["status"].isin(READ)], rows["category"].dropna()
        headline, interval, label = f"None of {counted(len(rows), 'failure')} was attributed to a cause", None, ""
        reason, step = _limits(found)
        if self._leading:
            top, total = self._leading[0], len(found.signs) - self.flagged[1]
            cause = " ".join(top["cause"].split()[:10]) + "…" * (len(top["cause"].split()) > 10)
            headline = f"{top['failures']:,} of {counted(total, 'failure')} {cause}"
            interval = Interval(top["share of failures"], top["low"], top["high"], total)
            beside = f", against {words.percent(top['share of successes'])} of successes" if self.flagged[1] else ""
            label = f"{words.share(interval)} of the failures{beside}, in {counted(top['in tasks'], 'task')}"
            step = f"Read one: report.show('examples', episode={top['example']!r}), at step {top['step']}."
        elif len(named):
            counts = named.value_counts()
            tied = sorted(counts.index[counts == counts.max()])
            often = f"most often to {tied[0]}" if len(tied) == 1 else f"with {len(tied)} causes tied"
            headline = f"{len(named):,} of {counted(len(rows), 'failure')} attributed, {often}"
            outcomes = found.episodes.outcomes
            clusters = read["id"].map(clusters_of(outcomes).set_axis(outcomes["id"]))
            interval = share_interval(read["category"] == tied[0], clusters)
            label = f"{tied[0]}: {words.share(interval)} of the {counted(len(read), 'failure')} read"
        if rows.empty:
            headline, reason, step = "No episode failed", "", "Add harder tasks."
        elif found.dry_run and found.estimate:
            headline, reason, step = "Dry run: nothing was sent", found.estimate, "Run again without dry_run."
        elif len(read) < len(rows):
            reason = found.coverage_line()
        own = Finding("attributor", "warning", (), reason, "")  # comes before the audit's warnings
        critical = [f for f in from_frame(self.findings) if f.critical and f.code not in _BETWEEN_ARMS]
        doubts = as_frame(critical or ([own] if reason else []))
        return Card.of(headline, doubts, step, interval=interval, label=label, percent=True, zero=False)

    def to_dict(self) -> dict[str, Any]:
        """No text of the logs: the journal cannot redact it again."""
        statuses = {status: int(n) for status, n in self.found.table["status"].value_counts().items()}
        failed = set(failures(self.found.episodes, None, 0)["id"])
        rules = Counter(signs[0].rule for name, signs in self.found.signs.items() if signs and name in failed)
        return {"statuses": statuses, "by arm": records(self.table) or None, "rules": rules, "flagged": self.flagged[0]}


def failure_report(
    found: Attributions | Episodes | Run, *, length: str | None = None, edges: Edges = None
) -> FailureReport:
    """What kinds of failure there are, and the tasks, tools and errors that they gather on.

    Given episodes in place of attributions, it attributes them by the rules.

    >>> report = failure_report(lhc.attribute(lhc.load_episodes("logs/")))  # doctest: +SKIP
    >>> report.causes, report.plot(by="domain"), report.errors, report.show("examples")  # doctest: +SKIP
    """
    return FailureReport(found if isinstance(found, Attributions) else attribute(found), length, edges)


def _or_missing(compute: Callable[[], pd.DataFrame]) -> pd.DataFrame | Missing:
    try:
        return compute()
    except MissingInput as lack:
        return Missing(str(lack))


def _limits(found: Attributions) -> tuple[str, str]:
    """How far this attributor's word goes, and what would go further."""
    if found.judge == RULES:
        return (
            "The rules show what went wrong in a failed episode, not what led the agent to it.",
            "Add the expected actions or failed checks to the log, or give a model as the judge.",
        )
    return "A quotation shows that the judge read the step, not that it is right.", "Score it against labels."


def caveat(found: Attributions) -> str:
    return " ".join(_limits(found))


@dataclass(eq=False, repr=False)
class AttributionAccuracy(Result):
    """`table` has a row for each measure, and `score.pairs` one for each labelled episode."""

    score: LabelScore

    def __post_init__(self) -> None:
        self.sentence, self.table = " ".join([self.score.sentence, *self.score.notes]), self.score.table
        self.findings = as_frame(Finding("labels", "warning", (), note, "") for note in self.score.notes)

    @cached_property
    def card(self) -> Card:
        row = self.table.iloc[min(1, len(self.table) - 1)]  # the first after coverage
        interval = Interval(row["estimate"], row["low"], row["high"], row["tasks"])
        reason = words.sentence(row["note"]) if row["note"] else next(iter(self.score.notes), "")
        return Card(
            f"Against the labels: {row['right']:,} of {row['of']:,} right ({row['measure']})",
            "caution" if reason else "yes",
            reason,
            "Label more failures." if row["note"] else "Read the episodes that differ, in .score.pairs.",
            interval,
            f"{row['measure']}: {words.share(interval)}",
            percent=True,
            zero=False,
        )


def attribution_accuracy(found: Attributions, labels: Any) -> AttributionAccuracy | Missing:
    """The attributor against failing steps and categories that you bring, as a file or a DataFrame."""
    if labels is None:
        return Missing("No labels were given, so the attributor's accuracy is unknown.")
    if found.dry_run:
        return Missing("A dry run is not scored against the labels.")
    return AttributionAccuracy(score_labels(found, labels))


@dataclass(eq=False, repr=False)
class AttributionAgreement(Result):
    """`table` has a row for each two labellers, and a last for their final labels against the attributor."""

    table: pd.DataFrame
    progress: str  # how much of the sample is labelled

    def __post_init__(self) -> None:
        rows = self.table.dropna(subset="kappa").itertuples()
        kappas = listed(f"{row.kappa:.2f} between {row.between}" for row in rows)
        noted = self.table[self.table["note"] != ""].itertuples()
        self.findings = as_frame(
            Finding("labels", "warning", (), f"Between {row.between}: {row.note}.", "Label more failures.")
            for row in noted
        )
        said = [f"Cohen's kappa on the category is {kappas or 'undefined'}.", self.progress]
        self.sentence = " ".join([*said, *self.findings["evidence"]])

    @cached_property
    def card(self) -> Card:
        row = self.table.iloc[-1]
        interval = Interval._make([*row[["kappa", "low", "high"]].astype(float), row["failures"]])
        kappa = "undefined" if pd.isna(interval.estimate) else f"{interval.estimate:.2f}"
        headline = f"Attributor against blind labels: kappa is {kappa} on {counted(row['failures'], 'failure')}"
        if row["note"]:
            return Card(headline, "no", words.sentence(row["note"]), "Label more failures.", interval, self.progress)
        return Card(headline, "yes", "", "Read the failures on which they differ.", interval, self.progress)


def attribution_agreement(
    found: Attributions, folder: StrPath | Sequence[StrPath] | None = None, *, size: int = 30, seed: int = 0
) -> AttributionAgreement | Missing:
    """Cohen's kappa on every blind label of these failures in `folder`, which by default is found under results/."""
    folders = cause_folders(found) if folder is None else list(map(user_path, names(folder)))  # type: ignore[arg-type]
    labels = (book := cause_book(found, folders, size, seed)).read()
    if not labels.votes:
        where = f"the labelling notebook, with sample = {size} and seed = {seed}"
        return Missing(f"None of the {len(book.homes):,} sampled failures is labelled yet. Label them in {where}.")
    unsettled = labels.by_field().isna().sum()
    disputes = listed(f"the {field} of {n:,}" for field, n in unsettled.items() if n)
    progress = book.progress(labels, "failure") + f" The labellers still dispute {disputes}." * bool(disputes)
    named = set(found.table.loc[found.table["category"].notna(), "id"])
    if unnamed := sum(episode_of(item) not in named for item in labels.votes):
        progress += f" The attributor gave no category to {unnamed:,}, which its kappa leaves out."
    return AttributionAgreement(blind_agreement(found, labels), progress)
