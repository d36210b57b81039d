"""`lhc.matched_inference`: is a difference in the weights, or in how they were served?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.text import listed
from lhc_core.analysis import words
from lhc_core.analysis.audit import inference
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.decomposition import Parts, decompose, served_alike
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import check_arms, checked_run, choose_pair, main_gap, select, shared_scores
from lhc_core.analysis.settings import UNKNOWN, known_values, names_weights
from lhc_core.analysis.table import Table
from lhc_core.stats.intervals import Interval
from lhc_core.store.attempts import Attempts


@dataclass(frozen=True, eq=False, repr=False)
class MatchedInference(Result):
    """`whole` is the candidate against the base, and `matched` the candidate against the control arm."""

    run: Attempts
    arms: list[str]  # the candidate, its rerun, the control and the base, as far as there are any
    gap: str | None
    whole: Comparison | Missing
    parts: Parts | Missing
    matched: Comparison | Missing

    @property
    def comparison(self) -> Comparison | Missing:
        """The one to report: with the control, if there is one."""
        return self.matched or self.whole

    @cached_property
    def table(self) -> Table:
        """The whole difference, then the parts that add up to it."""
        return Table.of(self.parts.table, caption=f"Gap {self.gap}, scored by {self.run.judge_line()}.")

    @cached_property
    def settings(self) -> Table:
        return Table.of(settings(self.run, self.arms))

    @cached_property
    def findings(self) -> pd.DataFrame:
        return audit(self.run, arms=self.arms)

    @cached_property
    def sentence(self) -> str:
        return explain(self.run, self.whole, self.parts, self.matched) if self.whole else self.whole.sentence

    @cached_property
    def card(self) -> Card:
        if not self.whole:
            return Card("Nothing to compare", "no", self.sentence, "Run two models on the same tasks and gap.")
        pair = [self.comparison.a, self.comparison.b]
        card = self.comparison.card.heeding(audit(self.run, arms=pair) if self.matched else self.findings, pair)
        if self.matched:
            whole = f"unmatched, {self.whole.a} − {self.whole.b} = {words.number(self.whole.delta)}"
            reason = card.reason or f"The control, {self.matched.b}, removes the difference in serving."
            card = replace(card, label=f"{card.label}; {whole}", reason=reason)
        if served_alike(self.run, *pair):
            return replace(card, headline=f"{card.headline}, served alike")
        if self.matched:
            return card
        return replace(
            card,
            headline="The difference cannot be put down to the weights",
            trust="no",
            reason=words.sentence(_obstacle(self.settings)),
            next_step=f"Run a control arm: the weights of {self.whole.b}, served like {self.whole.a}.",
        )

    def to_dict(self) -> dict[str, Any]:
        found = {"whole": self.whole, "parts": self.parts, "matched": self.matched}
        figures = {name: result.to_dict() if result else None for name, result in found.items()}
        return {"sentence": self.sentence, "gap": self.gap, **figures, "findings": list(self.findings["code"])}


def matched_inference(
    run: Attempts,
    candidate: str | None = None,
    base: str | None = None,
    *,
    gap: str | None = None,
    control: str | None = None,
    rerun: str | None = None,
    metric: str = "score",
) -> MatchedInference:
    """Split candidate − base into what is due to the weights and what is due to the serving.

    The `control` is the base's weights served like the candidate, and `rerun` a second run of the candidate. Arms
    that are not named are found from their settings. `gap` is by default the hardest that they share.

    >>> lhc.matched_inference(lhc.load("results/example"), "tuned", "base").comparison.verdict
    'better'
    """
    check_arms(checked_run(run), control, rerun)
    pair = choose_pair(run, candidate, base)
    shared = shared_scores(run, {arm for arm in (*(pair or ()), control, rerun) if arm})
    if pair is None or (shared.empty and pair[0] != pair[1]):
        nothing = Missing(nothing_to_compare(pair))
        return MatchedInference(run, list(pair or run.identities), gap, nothing, nothing, nothing)
    gap = gap or main_gap(shared)
    whole = compare(run, *pair, gap=gap, metric=metric)
    parts = decompose(run, *pair, gap=gap, control=control, rerun=rerun, metric=metric)
    matched: Comparison | Missing = Missing("There is no control arm.")
    if parts.control:
        matched = compare(run, parts.rerun or pair[0], parts.control, gap=gap, metric=metric)
    arms = [arm for arm in (pair[0], parts.rerun, parts.control, pair[1]) if arm]
    return MatchedInference(run, arms, gap, whole, parts, matched)


def explain(run: Attempts, whole: Comparison | Missing, parts: Parts | Missing, matched: Any) -> str:
    """What the difference is due to, in a sentence. `matched` is false where there is no control."""
    a, b = whole.a, whole.b
    if matched:
        total, *pieces = parts.table.itertuples()
        shares = "; ".join(
            f"{p.part} {words.figures(Interval(p.delta, p.low, p.high, p.tasks), whole.level)}" for p in pieces
        )
        return f"{a} − {b} = {words.number(total.delta)}, made up of: {shares}. With the control, {matched.sentence}"
    table = settings(run, [a, b])
    if served_alike(run, a, b):
        unknown = [name for name in table.loc[table["reading"] == "unknown", "setting"] if not names_weights(name)]
        but = f" (not recorded: {listed(unknown)})" if unknown else ""
        return f"{a} and {b} were served alike in every recorded setting that matters{but}. {whole.sentence}"
    difference = words.difference(a, b, whole.found, percent=False)
    text = f"{difference} cannot be put down to the weights: {_obstacle(table)}. A control arm would settle it."
    return " ".join([*run.retraction_lines([a, b]), text])


def _obstacle(settings: pd.DataFrame) -> str:
    differing = settings.loc[settings["reading"] == "confounded", "setting"]
    if differing.empty:
        return "too little is recorded of how the arms were served"
    return f"the arms also differ in {listed(differing)}"


def nothing_to_compare(pair: tuple[str, str] | None) -> str:
    if pair is None:
        return "This run does not have two models to compare. Add one to the study, or load another run beside it."
    return f"{pair[0]} and {pair[1]} cannot be compared: no task is scored for both on one gap."


def settings(run: Attempts, arms: list[str]) -> pd.DataFrame:
    """The arms' settings side by side, with a reading of each for the first arm against the last."""
    rows = select(run, arms=arms)
    table = inference.observed_settings(run, rows).reindex(columns=arms, fill_value=UNKNOWN)
    table.loc["judge"] = inference.judges_of(rows).reindex(arms, fill_value=UNKNOWN)
    confounds = inference.differing_settings(run, select(run, arms=[arms[0], arms[-1]]))

    def reading(name: str) -> str:
        ends = table.loc[name].iloc[[0, -1]]
        if (ends == UNKNOWN).any():
            return "unknown"
        if len(known_values(ends)) == 1:
            return "same"
        if names_weights(name) and name not in confounds:
            return "meant to differ"
        return "confounded" if inference.severity_of(name) == "grave" else "differs slightly"

    head = pd.DataFrame({"setting": table.index, "reading": map(reading, table.index)}, index=table.index)
    shortened = table.map(lambda value: value if len(value) <= 70 else f"{value[:69]}…")
    return pd.concat([head, shortened.add_prefix("arm ")], axis=1).reset_index(drop=True)
