"""The two sides of a flip table, and the responses that face each other on each task."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.audit.repeats import said
from lhc_core.analysis.selection import Choice, check_arms, choose_pair, main_gap, select
from lhc_core.store.attempts import Attempts

Side = dict[str, Any]  # by aspect; an aspect that is left out takes in all its values
GivenSide = str | int | Mapping[str, Any]
ASPECTS = ("arm", "gap", "trial", "judge", "run")
_COLUMNS = {"arm": "arm", "gap": "gap", "trial": "trial", "run": "source"}
_EXAMPLE = "Give a name, or a mapping such as {'arm': NAME, 'gap': 'current', 'trial': 1}."


@dataclass(frozen=True)
class Pair:
    """Both sides' rows of the attempt table for one task. `arm` and `gap` are None where the sides differ in them."""

    task: str
    category: str
    arm: str | None
    gap: str | None
    left: list[Any]
    right: list[Any]

    @property
    def same_responses(self) -> bool:
        """Only the judge differs."""
        return [row.id for row in self.left] == [row.id for row in self.right]

    def telling(self, metric: str, delta: float) -> tuple[Any, Any]:
        """The scored attempt of each side that shows the difference `delta` best, or None."""
        left, right = (
            (max if leads else min)(
                (row for row in rows if pd.notna(getattr(row, metric))), key=attrgetter(metric), default=None
            )
            for rows, leads in ((self.left, delta > 0), (self.right, delta < 0))
        )
        return left, right


def choices(run: Attempts) -> dict[str, list[Any]]:
    """The values that each aspect takes in this run."""
    rows = run.attempts
    return {
        "arm": list(run.identities),
        "gap": list(rows["gap"].unique()),
        "trial": sorted(map(int, rows["trial"].unique())),
        "judge": list(run.judges),
        "run": list(dict.fromkeys([*(source.label for source in run.sources), *rows["source"].dropna()])),
    }


def read_side(run: Attempts, given: GivenSide, field: str) -> Side:
    """A bare name is whichever arm, gap, judge or run has it, and a number is a trial."""
    known = {aspect: {str(value): value for value in values} for aspect, values in choices(run).items()}
    if not isinstance(given, Mapping):
        aspects = ["trial"] if pd.api.types.is_integer(given) else [a for a in ASPECTS if str(given) in known[a]]
        if not aspects:
            remedy = suggest(given, [name for aspect in ASPECTS for name in known[aspect]])
            raise LhcError(f"{given!r} is no arm, gap, trial, judge or run here", field=field, remedy=remedy)
        if len(aspects) > 1 and aspects[0] != "arm":
            remedy = f"Write {{{aspects[0]!r}: {given!r}}}."
            raise LhcError(f"{given!r} could be the {' or the '.join(aspects)}", field=field, remedy=remedy)
        given = {aspects[0]: given}
    for aspect, value in given.items():
        if aspect not in ASPECTS:
            raise LhcError(f"{aspect!r} does not choose a side", field=field, remedy=suggest(aspect, ASPECTS))
        if value is not None and aspect == "arm":
            check_arms(run, str(value))
        if value is not None and str(value) not in known[aspect]:
            problem = f"this run has no {aspect} {value!r}"
            raise LhcError(problem, field=field, remedy=suggest(value, known[aspect]))
    return {aspect: known[aspect][str(given[aspect])] for aspect in ASPECTS if given.get(aspect) is not None}


def side_names(left: Side, right: Side) -> tuple[str, str]:
    """Each side, by what sets it apart."""

    def name(side: Side, other: Side) -> str:
        own = {aspect: value for aspect, value in side.items() if other.get(aspect) != value}
        unnamed = "the run's own judge" if "judge" in other else "the other side"
        return ", ".join(str(v) if aspect == "arm" else f"{aspect} {v}" for aspect, v in own.items()) or unnamed

    return name(left, right), name(right, left)


def default_sides(
    run: Attempts, left: GivenSide | None = None, right: GivenSide | None = None, *, gap: str | None = None
) -> tuple[Side, Side] | None:
    """Fill in the sides that were not given: two arms, or else two gaps, trials or judges. None if there are not two.

    Sides that name no gap get `gap`, or the one that matters most. The scores play no part in the choice.
    """
    a, b = ({} if side is None else read_side(run, side, name) for name, side in (("left", left), ("right", right)))
    values, main = choices(run), gap or main_gap(run.attempts)
    if not (a and b):
        values["gap"].sort(key=lambda name: (name != main, name != "none"))
        aspect = next((name for name in ASPECTS if len(values[name]) > 1 and (name in a | b or not a | b)), None)
        if aspect is None:
            return None
        pair = choose_pair(run, a.get("arm"), b.get("arm")) if aspect == "arm" else None
        free = (value for value in values[aspect] if value not in (a.get(aspect), b.get(aspect)))
        first, second = pair or [side[aspect] if aspect in side else next(free) for side in (a, b)]
        a, b = (a or b) | {aspect: first}, (b or a) | {aspect: second}
    if "gap" not in a | b:
        held = [_rows(run, side, None, None) for side in (a, b)]
        both = pd.concat([rows.assign(arm=n) for n, rows in enumerate(held)])
        a, b = (side | {"gap": gap or main_gap(both)} for side in (a, b))
    return read_side(run, a, "left"), read_side(run, b, "right")


def pair_up(run: Attempts, left: Side, right: Side, *, gap: Choice = None, category: Choice = None) -> list[Pair]:
    """A pair for each task, and for each arm and gap that the sides have in common."""
    if left == right:
        raise LhcError("both sides are the same", remedy="Make them differ in arm, gap, trial, judge or run.")
    sides = [_rows(run, side, gap, category) for side in (left, right)]
    apart = {aspect for aspect in left.keys() & right.keys() if left[aspect] != right[aspect]}
    if "run" in apart:  # loading may have told namesakes apart, as NAME@FOLDER
        sides = [rows.assign(namesake=rows["arm"].map(run.original_name)) for rows in sides]
        if len({*sides[0]["namesake"], *sides[1]["namesake"]}) == 2 and all(r["arm"].nunique() == 1 for r in sides):
            apart.add("arm")
    cells: dict[tuple[Any, ...], tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for n, rows in enumerate(sides):
        for row in rows.sort_values("trial", kind="stable").itertuples(index=False):
            arm = None if "arm" in apart else row.namesake if "run" in apart else row.arm
            cells[row.task, arm, None if "gap" in apart else row.gap][n].append(row)
    shared = [{key[n] for key, (a, b) in cells.items() if a and b} for n in (1, 2)]
    pairs = [
        Pair(task, (a or b)[0].category, arm, gap_, a, b)
        for (task, arm, gap_), (a, b) in cells.items()
        if arm in shared[0] and gap_ in shared[1]  # a task that one side lacks stays, as unscored
    ]
    _check(pairs)
    return pairs


def _rows(run: Attempts, side: Side, gap: Choice, category: Choice) -> pd.DataFrame:
    rows = select(run.judged_by(side.get("judge")), gap=gap, category=category)
    for aspect, column in _COLUMNS.items():
        if aspect in side:
            rows = rows[rows[column] == side[aspect]]
    return rows.assign(said=said(rows))


def _check(pairs: list[Pair]) -> None:
    if not pairs:
        remedy = "Choose a gap that both have. For two runs whose arms have other names, name an arm on each side."
        raise LhcError("the sides have no task in common on one arm and gap", remedy=remedy)
    for pair in pairs:
        if {(row.id, row.judge) for row in pair.left} & {(row.id, row.judge) for row in pair.right}:
            remedy = f"Name two arms, two gaps, two trials, two judges or two runs. {_EXAMPLE}"
            raise LhcError("the same responses are on both sides", remedy=remedy)
