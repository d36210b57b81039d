"""`lhc.flips`: the tasks whose score differs between two sides, and whether the trials bear that out."""

import math
import warnings
from functools import cached_property
from statistics import fmean
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcWarning
from lhc_core._util.text import counted, listed
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.findings import as_frame
from lhc_core.analysis.flip_sides import GivenSide, Pair, pair_up, read_side, side_names
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import Choice, checked_run, metric_of, names, retraction_line, select
from lhc_core.store.attempts import Attempts, Identity
from lhc_core.store.run import table

KINDS = {
    "holds": "Hold in every trial",
    "unreplicated": "Not replicated",
    "noise": "Within trial noise",
    "unscored": "Not scored",
    "unchanged": "Unchanged",
}
COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("task", "category", "arm", "gap", "kind"), object),
    **dict.fromkeys(("left", "right", "delta"), "float64"),
    **dict.fromkeys(("left_trials", "right_trials", "note"), object),
}


def flips(
    run: Attempts,
    left: GivenSide,
    right: GivenSide,
    *,
    gap: Choice = None,
    category: Choice = None,
    metric: str = "score",
    judge: str | None = None,
    unchanged: bool = False,
) -> pd.DataFrame:
    """The tasks that differ between two sides, largest first. `delta` is left minus right, as in `lhc.compare`.

    A side is the name of an arm, gap, judge or loaded run, a trial's number, or a mapping of these, such as
    {"arm": "tuned", "gap": "none"}. There is a row for each task, and each arm and gap that the sides share. `left`
    and `right` are means over scored trials, and `left_trials` and `right_trials` list each trial's score.

    `kind` is holds (every trial of one side beats every trial of the other), noise (the trials overlap), unreplicated
    (they do not, but a side has one trial, identical trials or an unscored one) or unscored (a side has no score).
    At temperature 0 more trials would only repeat the first, so one is enough.
    With `unchanged`, the tasks whose means are equal are there too.
    """
    run = checked_run(run, judge)
    found = Flips(run, left, right, gap=gap, category=category, metric=metric)
    if found.withdrawn:
        warnings.warn_explicit(found.withdrawn, LhcWarning, "lhc.flips", 0)
    return found.table if unchanged else found.table[found.table["kind"] != "unchanged"]


class Flips(Result):
    """`table` has a row for each of `pairs`, in the same order: largest first, then the unscored and the unchanged."""

    def __init__(
        self,
        run: Attempts,
        left: GivenSide,
        right: GivenSide,
        *,
        gap: Choice = None,
        category: Choice = None,
        metric: str = "score",
    ) -> None:
        metric = metric_of(metric)
        self.run, self.metric, self.category = run, metric, category
        self.left, self.right = read_side(run, left, "left"), read_side(run, right, "right")
        self.names = side_names(self.left, self.right)
        pairs = pair_up(run, self.left, self.right, gap=gap, category=category)
        self.arms = list(dict.fromkeys(row.arm for pair in pairs for row in (*pair.left, *pair.right)))
        self.spread_over = [key for key in ("arm", "gap") if len({getattr(pair, key) for pair in pairs}) > 1]
        self.withdrawn = retraction_line(run, self.arms)
        select(run, arms=self.arms, metric=metric)  # says so if there is no such metric here
        varying = _arms_whose_scores_vary(run) if any(_lacks_text(p.left + p.right) for p in pairs) else set()
        greedy = {arm for arm in self.arms if _temperature(run.identities[arm]) == 0}
        rows = [(_row(pair, metric, varying, greedy), pair) for pair in pairs]
        rows.sort(key=lambda both: _rank(both[0]))
        self.pairs = [pair for _, pair in rows]
        self.table = table((row for row, _ in rows), COLUMNS)
        self.by_chance = sum(row["chance"] for row, _ in rows)  # how many would hold if the sides did not differ

    @cached_property
    def findings(self) -> pd.DataFrame:
        """What else differs, where the sides are two arms."""
        a, b = self.left.get("arm"), self.right.get("arm")
        gaps = list({row.gap for pair in self.pairs for row in pair.left + pair.right})
        return as_frame(confounds(self.run, a, b, gap=gaps) if a and b and a != b else [])

    @property
    def card(self) -> Card:
        up, down = (self.table["delta"] > 0).sum(), (self.table["delta"] < 0).sum()
        (a, b), total = self.names, self.table["delta"].count()
        headline = f"{a} gains {up:,} and loses {down:,} of {total:,} against {b}"
        return Card.of(headline, self.findings, "Read those that hold in every trial; the others may be chance.")

    @property
    def sentence(self) -> str:
        rows, (a, b) = self.table, self.names
        kinds = rows["kind"].value_counts().reindex(list(KINDS), fill_value=0)
        unit = "task" if rows["task"].is_unique else "case"
        shared = [f"{k} {v}" for k, v in self.left.items() if self.right.get(k) == v and v != "unrecorded"]
        judges = dict.fromkeys(
            row.judge for pair in self.pairs for row in (*pair.left, *pair.right) if row.status == "ok"
        )
        if judges and "judge" not in self.left | self.right:
            shared.append(f"judged by {listed(judges)}")
        scope = ", ".join([self.metric.replace("_", "-"), *names(self.category), *shared])
        changed, scored = rows["delta"].abs().gt(0).sum(), rows["delta"].count()
        text = f"{changed:,} of {counted(scored, unit)} changed between {a} and {b} ({scope})"
        text += f": {rows['delta'].gt(0).sum():,} in favour of {a}, {rows['delta'].lt(0).sum():,} of {b}" * bool(
            changed
        )
        parts = [text if scored else f"No task is scored for both {a} and {b}"]
        if changed:
            held = f"{kinds['holds'] or 'None'} {'hold' if kinds['holds'] > 1 else 'holds'} in every trial"
            held += f" (chance alone would give about {self.by_chance:.1f})" * bool(kinds["holds"] and self.by_chance)
            rest = (kinds["noise"], "within trial noise"), (kinds["unreplicated"], "not replicated")
            parts.append("; ".join([held, *(f"{n:,} {'is' if n == 1 else 'are'} {words}" for n, words in rest if n)]))
        if scored and kinds["unscored"]:
            parts.append(f"Left out, as a side has no score: {counted(kinds['unscored'], unit)}")
        if unit == "case":
            parts.append("A case is one task on one arm and gap")
        return " ".join(filter(None, [self.withdrawn, *(f"{part}." for part in parts)]))


def _rank(row: dict[str, Any]) -> tuple[Any, ...]:
    size = 0 if math.isnan(row["delta"]) else round(abs(row["delta"]), 9)
    return -size, list(KINDS).index(row["kind"]), row["task"]


def _temperature(identity: Identity) -> float | None:
    return {**(identity.get("server") or {}).get("defaults", {}), **(identity.get("sampling") or {})}.get("temperature")


def _row(pair: Pair, metric: str, varying: set[str], greedy: set[str]) -> dict[str, Any]:
    trials = [[None if pd.isna(v := getattr(row, metric)) else v for row in side] for side in (pair.left, pair.right)]
    a, b = ([value for value in side if value is not None] for side in trials)
    if pair.same_responses:  # two judges are compared on the responses that both scored
        a, b = ([both[n] for both in zip(*trials, strict=True) if None not in both] for n in (0, 1))
    left, right = (fmean(side) if side else math.nan for side in (a, b))
    delta = 0.0 if math.isclose(left, right, rel_tol=1e-12) else left - right
    row: dict[str, Any] = {"task": pair.task, "category": pair.category, "arm": pair.arm, "gap": pair.gap, "chance": 0}
    row |= {"left": left, "right": right, "delta": delta, "left_trials": trials[0], "right_trials": trials[1]}
    sides = {"left": pair.left, "right": pair.right}
    if not (a and b):
        lacks = (f"{name}: {_why_unscored(rows)}" for name, rows in sides.items() if not _scored(rows, metric))
        return row | {"kind": "unscored", "note": "; ".join(lacks) or "no response is scored by both"}
    if len({row.task_hash for row in pair.left + pair.right if isinstance(row.task_hash, str)}) > 1:
        return row | {"kind": "unscored", "delta": math.nan, "note": "the id names another task on each side"}
    # Between two judges it is their own variation that counts, whatever the arm's temperature.
    fixed = [name for name, rows in sides.items() if rows[0].arm in greedy and not pair.same_responses]
    doubts = {name: _why_unreplicated(rows, metric, varying, fixed=name in fixed) for name, rows in sides.items()}
    weak = [f"{name}: {why}" for name, why in doubts.items() if why]
    if pair.same_responses:
        apart = all((x - y) * delta > 0 for x, y in zip(a, b, strict=True))
        chance = 2 * 0.5 ** len(a) * all(x != y for x, y in zip(a, b, strict=True))
    else:
        apart, chance = min(a) > max(b) or max(a) < min(b), _chance_apart(a, b)
    repeats = not pair.same_responses and len({(r.arm, r.gap, r.source, r.judge) for r in pair.left + pair.right}) == 1
    kind = "unchanged" if delta == 0 else "noise" if repeats or not apart else "unreplicated" if weak else "holds"
    note = None if repeats else "; ".join(weak) or ("temperature 0" if fixed and kind == "holds" else None)
    return row | {"kind": kind, "note": note, "chance": 0.0 if weak or fixed else chance}


def _scored(rows: list[Any], metric: str) -> list[Any]:
    return [row for row in rows if pd.notna(getattr(row, metric))]


def _why_unscored(rows: list[Any]) -> str:
    reasons = ("not recorded" if row.status == "ok" else row.status.replace("_", " ") for row in rows)
    return ", ".join(dict.fromkeys(reasons)) or "not asked"


def _why_unreplicated(rows: list[Any], metric: str, varying: set[str], *, fixed: bool) -> str | None:
    if (scored := len(_scored(rows, metric))) < len(rows):
        return f"{scored} of {len(rows)} trials scored"
    if fixed:
        return None
    if len(rows) == 1:
        return "one trial"
    if _lacks_text(rows):
        return None if rows[0].arm in varying else "no text, and no score differs between trials"
    return "identical trials" if len({row.said.strip() for row in rows}) == 1 else None


def _lacks_text(rows: list[Any]) -> bool:
    return any(row.status == "ok" and not isinstance(row.said, str) for row in rows)


def _arms_whose_scores_vary(run: Attempts) -> set[str]:
    """Without the responses, this is the only sign that an arm's trials are not copies."""
    distinct = run.attempts.groupby(["arm", "task", "gap"])["score"].nunique()
    return set(distinct[distinct > 1].index.get_level_values("arm"))


def _chance_apart(a: list[float], b: list[float]) -> float:
    """The share of the ways to deal these scores to the two sides that leaves one wholly above the other."""
    pooled = sorted(a + b)
    return sum(pooled[cut - 1] < pooled[cut] for cut in (len(a), len(b))) / math.comb(len(pooled), len(a))
