"""Gives each episode its arm, task and trial, so that none is lost and no two different things share a name."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations

from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity


def name_episodes(
    rows: list[Record], identities: Mapping[tuple[str, str], Identity], *, pool: bool, cautions: list[str]
) -> list[Record]:
    """The rows that count, each with a unique `id`. `identities` is by source and arm, for our own runs."""
    for column in ("model", "scaffold"):
        if split := _ambiguous(rows, "arm", column):
            cautions.append(f"Each {column} of {', '.join(split)} is an arm of its own.")
            for row in rows:
                if row["arm"] in split and row.get(column) is not None:
                    row["model"], row["arm"] = row["model"] or row["arm"], f"{row['arm']} ({row[column]})"
    for column in ("domain", "family", "level"):
        if split := _ambiguous(rows, "task", column):
            cautions.append(
                f"{len(split):,} task ids occur in more than one {column}, so the {column} is added to them."
            )
            for row in rows:
                if row["task"] in split and row.get(column) is not None:
                    if column == "level":  # one task at several levels: they are not independent
                        row.setdefault("base_task", row["task"])
                    row["task"] = f"{row['task']} ({column} {row[column]})"
    cautions += filter(None, (_lookalikes(rows, column) for column in ("arm", "task", "domain")))
    rows = _latest(rows, cautions)
    if not pool:
        _keep_runs_apart(rows, identities, cautions)
    _number_trials(rows)
    taken: Counter[str] = Counter()
    for row in rows:
        name = f"{row['arm']}/{'-' if row['task'] is None else row['task']}/{row['trial']}"
        taken[name] += 1  # names that hold a slash could meet
        row["id"] = name if taken[name] == 1 else f"{name}#{taken[name]}"
    return rows


def _ambiguous(rows: list[Record], name: str, column: str) -> dict[str, None]:
    """The values of `name` that go with more than one value of `column`."""
    pairs = dict.fromkeys((row[name], row.get(column)) for row in rows)
    counts = Counter(key for key, value in pairs if key is not None and value is not None)
    return {key: None for key, n in counts.items() if n > 1}


def _lookalikes(rows: list[Record], column: str) -> str | None:
    """Names that differ only as typing does. They may be two things, so they are not joined."""
    spellings = defaultdict(list)
    for name in filter(None, dict.fromkeys(row[column] for row in rows)):
        spellings[" ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".\0").split())].append(name)
    alike = next((names for names in spellings.values() if len(names) > 1), None)
    if alike is None:
        return None
    return f"The {column}s {alike[0]!r} and {alike[1]!r} count as two. If they are one, spell them alike."


def _latest(rows: list[Record], cautions: list[str]) -> list[Record]:
    """Within one source, a later record of the same episode replaces the earlier."""
    kept: dict[object, Record] = {}
    replaced: Counter[str] = Counter()
    for number, row in enumerate(rows):
        if row["task"] is not None and row["trial"] is not None:
            key: object = (row["source"], row["arm"], row["task"], row["trial"])
        else:  # an `id` may be the task's and not the episode's, so it never makes two records one
            key = number
        if key in kept and kept[key]["status"] == "ok":
            replaced[row["source"]] += 1
        kept[key] = row
    cautions += [
        f"{source}: {n:,} scored episodes were replaced by a later record with the same arm, task and trial. "
        "If they are separate episodes, give each its own trial."
        for source, n in replaced.items()
    ]
    return list(kept.values())


def _keep_runs_apart(rows: list[Record], identities: Mapping[tuple[str, str], Identity], cautions: list[str]) -> None:
    """Shards of one run have no episode in common. Sources that do are two runs, and may not be one system."""
    cells: dict[str, dict[str, set[object]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        cells[row["arm"]][row["source"]].update([(row["task"], row["trial"])] if row["task"] is not None else [])
    apart = [
        arm
        for arm, by_source in cells.items()
        if any(
            not by_source[a].isdisjoint(by_source[b]) or identities.get((a, arm)) != identities.get((b, arm))
            for a, b in combinations(by_source, 2)
        )
    ]
    for row in rows:
        if row["arm"] in apart:
            row["arm"] = f"{row['arm']}@{row['source']}"
    if apart:
        cautions.append(
            f"{', '.join(apart)}: run more than once, so each source is kept as an arm of its own. "
            "If they are repeats under the same conditions, pool=True makes them further trials."
        )


def _number_trials(rows: list[Record]) -> None:
    """A trial keeps the log's number. One without a number, or pooled onto one that is taken, gets the next."""
    used: dict[tuple[str, str | None], set[int]] = defaultdict(set)
    waiting = []
    for row in rows:
        numbers = used[row["arm"], row["task"]]
        if row["trial"] is None or row["trial"] in numbers:
            waiting.append(row)
        else:
            numbers.add(row["trial"])
    last = {key: max(numbers, default=0) for key, numbers in used.items()}
    for row in waiting:
        last[row["arm"], row["task"]] = row["trial"] = last[row["arm"], row["task"]] + 1
