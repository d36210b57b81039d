"""One arm against another on the tasks that both ran: the effect of a scaffold, and rank inversions.

Every difference, interval and verdict here is that of `lhc.compare` on the same tasks and gap.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, islice, product

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import design_findings
from lhc_core.analysis.comparison import DEFAULT_MARGIN
from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.findings import Finding
from lhc_core.analysis.reliability.lengths import Buckets
from lhc_core.analysis.reliability.rates import ESTIMATE, Data, MissingInput, each_gap, outcomes_of, require_scored
from lhc_core.analysis.scores import Scores
from lhc_core.stats.verdict import CLAIMS, too_few
from lhc_core.store.attempts import Attempts
from lhc_core.store.episodes import Episodes

_METRICS = {"pass@1": "correctness", "gds": "gds"}
_INVERSION = ["arm", "other", "ahead_on", "lead", "lead_low", "lead_high", "behind_on", "lag", "lag_low", "lag_high"]


def scaffold_pairs(outcomes: pd.DataFrame) -> list[tuple[str, str]]:
    """Arms of one model with different scaffolds, the later against the earlier."""
    arms = outcomes.reindex(columns=["arm", "model", "scaffold"]).dropna().drop_duplicates("arm")
    pairs = combinations(arms.itertuples(), 2)
    return [(b.arm, a.arm) for a, b in pairs if a.model == b.model and a.scaffold != b.scaffold]


def paired_effects(
    outcomes: Data, pairs: Sequence[Sequence[str]] | None = None, *, buckets: Buckets | None = None
) -> pd.DataFrame:
    """For each (arm, other): arm − other in pass@1 and in GDS, over all tasks and then in each bucket.

    `tasks` counts clusters, and `note` is the `verdict` in words, with its reason. A bare frame does not record how
    its arms were served, so a claim from one is confounded: pass the Run or Episodes.
    """
    rows = outcomes_of(outcomes)
    arms = list(rows["arm"].unique())
    for pair in pairs or ():
        if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
            raise LhcError(f"is {pair!r}", field="compare", remedy="Name two different arms, like ['notes', 'react'].")
        for name in pair:
            if name not in arms:
                raise LhcError(f"{name!r} is not an arm", field="compare", remedy=suggest(name, arms))
    if not (chosen := pairs or scaffold_pairs(rows) or ([(arms[1], arms[0])] if len(arms) == 2 else [])):
        raise MissingInput(
            "no two arms have one `model` and different values of `scaffold`",
            remedy="Name two arms to compare." if len(arms) > 1 else "Load the log of a second arm.",
        )
    run = _paired_by_task(outcomes, rows)

    def effects(attempts: pd.DataFrame) -> pd.DataFrame:
        parts, verdicts, found = _by_bucket(attempts, buckets), _Verdicts(attempts), []
        parts = [("all", attempts), *(parts if len(parts) > 1 else ())]
        for (metric, column), (bucket, part) in product(_METRICS.items(), parts):
            scores = Scores.of(run, part, column)
            for a, b in chosen if metric == "pass@1" or part[column].notna().any() else ():
                contrast = Contrast(scores, a, b, margin=DEFAULT_MARGIN)
                found.append((a, b, metric, bucket, *contrast.found, *reversed(verdicts.on(contrast))))
        return pd.DataFrame(found, columns=["arm", "other", "metric", "bucket", *ESTIMATE, "note", "verdict"])

    return each_gap(run.attempts, effects).sort_values(["arm", "other"], kind="stable", ignore_index=True)


def rank_inversions(buckets: Buckets) -> pd.DataFrame:
    """Each pair of arms whose order in pass@1 differs between two buckets.

    The `verdict` is "inverted" when `lead_verdict` is better and `lag_verdict` is worse; else that of the weaker side.
    `note` says whether chance could explain it.
    """
    arms = list(buckets.outcomes["arm"].unique())
    if len(arms) < 2 or buckets.outcomes["bucket"].nunique() < 2:
        raise MissingInput("ranks need two arms and two buckets", remedy="Load a second arm, or set edges=.")
    require_scored(buckets.outcomes)
    run, compared = _paired_by_task(buckets.data, buckets.outcomes), []

    def inversions(attempts: pd.DataFrame) -> pd.DataFrame:
        scores = {name: Scores.of(run, part, "correctness") for name, part in _by_bucket(attempts, buckets)}
        contrast = cache(lambda bucket, a, b: Contrast(scores[bucket], a, b, margin=DEFAULT_MARGIN))
        verdicts, found = _Verdicts(attempts), []
        for (a, b), (shorter, longer) in product(combinations(arms, 2), combinations(scores, 2)):
            first, second = (contrast(bucket, a, b).tasks["delta"].mean() for bucket in (shorter, longer))
            compared.append(first * second)
            if first * second < -1e-18:
                names = (a, b) if first > 0 else (b, a)
                lead, lag = contrast(shorter, *names), contrast(longer, *names)
                figures = (shorter, *lead.found[:3], longer, *lag.found[:3])
                found.append((*names, *figures, *verdicts.on_inversion(lead, lag)))
        return pd.DataFrame(found, columns=[*_INVERSION, "note", "verdict", "lead_verdict", "lag_verdict"])

    table = each_gap(run.attempts, inversions)
    if pd.isna(compared).all():
        raise MissingInput("no two arms ran the same tasks in two buckets", remedy="Run the arms on the same tasks.")
    return table


def different_tasks(outcomes: pd.DataFrame, a: str, b: str) -> list[str]:
    """Task ids that both arms have, for tasks whose content differs. No comparison pairs them."""
    run = Episodes(outcomes, (), pd.DataFrame())
    return list(Scores.of(run, run.attempts, "correctness").unlike(a, b))


class _Verdicts:
    """Verdicts on some of one gap's attempts. Each pair of arms is audited once, and only if there is a claim."""

    def __init__(self, attempts: pd.DataFrame) -> None:
        self._attempts = attempts
        self._critical: dict[frozenset[str], list[Finding]] = {}

    def on(self, contrast: Contrast) -> tuple[str, str]:
        """The verdict, and the same in words."""
        pair = frozenset([contrast.a, contrast.b])
        if contrast.outcome in CLAIMS and pair not in self._critical:
            findings = design_findings(contrast.scores.run, self._attempts[self._attempts["arm"].isin(pair)])
            self._critical[pair] = list(islice((finding for finding in findings if finding.critical), 1))
        verdict, n = contrast.verdict(critical := self._critical.get(pair, [])), contrast.found.n
        note = "no clear difference" if verdict == "not_measurably_different" else str(contrast.outcome)
        if verdict == "confounded":
            note += f", but {words.confounding(critical)}"
        elif contrast.doubt:
            note += f": {contrast.doubt.text}"
        return verdict, (too_few(n) or note) if n else "no task in common"

    def on_inversion(self, lead: Contrast, lag: Contrast) -> tuple[str, ...]:
        """The note and the verdict on both, then the verdict on each."""
        sides = [self.on(lead), self.on(lag)]
        weakest_first = ("inconclusive", "not_measurably_different", "equivalent", "confounded")
        verdict, note = next((side for weak in weakest_first for side in sides if side[0] == weak), ("inverted", ""))
        if verdict != "inconclusive":
            note = "clear" if (lead.outcome, lag.outcome) == ("better", "worse") else "could be chance"
        return too_few(lead.found.n, lag.found.n) or note, verdict, sides[0][0], sides[1][0]


def _paired_by_task(data: Data, outcomes: pd.DataFrame) -> Attempts:
    if outcomes["task"].isna().all():
        raise MissingInput(
            "arms are compared task by task, and these episodes have no task ids",
            remedy="Name the field that holds them, like columns={'task': 'ticket_id'}.",
        )
    return data if isinstance(data, Attempts) else Episodes(outcomes_of(data), (), pd.DataFrame())


def _by_bucket(attempts: pd.DataFrame, buckets: Buckets | None) -> list[tuple[str, pd.DataFrame]]:
    tasks = buckets.outcomes.groupby("bucket", observed=True)["task"] if buckets else ()
    parts = ((name, attempts[attempts["task"].isin(own)]) for name, own in tasks)
    return [(name, part) for name, part in parts if len(part)]
