"""Gives each episode its arm, task and trial, so that none is lost and no two different things share a name."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from lhc_core.importers import settings
from lhc_core.importers.assembly import assign_clusters, lookalikes
from lhc_core.importers.files import Alert
from lhc_core.importers.pooling import Part, pool_arms
from lhc_core.importers.settings import ORIGIN, SETTINGS
from lhc_core.store.jsonl import Record

_RUN_TWICE = "they were run more than once. If the conditions were the same, pool=True makes them further trials"


def name_episodes(
    rows: list[Record], *, pool: bool, facts: Mapping[str, Any], notes: list[str]
) -> tuple[list[Record], dict[str, list[Part]]]:
    """The rows that count, each with a unique `id`; and the sources of each arm."""
    for column in ("model", "scaffold"):
        if split := _ambiguous(rows, "arm", column):
            notes.append(Alert(f"Each {column} of {', '.join(split)} is an arm of its own."))
            for row in rows:
                if row["arm"] in split and row.get(column) is not None:
                    row["model"], row["arm"] = row["model"] or row["arm"], f"{row['arm']} ({row[column]})"
    for column in ("domain", "family", "level"):
        if split := _ambiguous(rows, "task", column):
            notes.append(
                Alert(f"{len(split):,} task ids occur in more than one {column}, so the {column} is added to them.")
            )
            for row in rows:
                if row["task"] in split and row.get(column) is not None:
                    if column == "level":  # one task at several levels: they are not independent
                        row.setdefault("base_task", row["task"])
                    row["task"] = f"{row['task']} ({column} {row[column]})"
    _pair_by_content(rows, notes)
    settings.settle(rows, notes, pool=pool)
    notes += lookalikes(rows, ("arm", "task", "domain"))
    rows = _latest(rows, notes)
    assign_clusters(rows, notes)
    pools = _pools(rows, pool, facts, notes)
    _number_trials(rows)
    taken: Counter[str] = Counter()
    several_gaps = len({row.get("gap") for row in rows}) > 1
    for row in rows:
        gap = f"{row['gap']}/" if several_gaps and row.get("gap") else ""
        name = f"{row['arm']}/{'-' if row['task'] is None else row['task']}/{gap}{row['trial']}"
        taken[name] += 1  # names that hold a slash could meet
        row["id"] = name if taken[name] == 1 else f"{name}#{taken[name]}"
    return rows, pools


def _ambiguous(rows: list[Record], name: str, column: str) -> dict[str, None]:
    """The values of `name` that go with more than one value of `column`."""
    pairs = dict.fromkeys((row[name], row.get(column)) for row in rows)
    counts = Counter(key for key, value in pairs if key is not None and value is not None)
    return {key: None for key, n in counts.items() if n > 1}


def _pair_by_content(rows: list[Record], notes: list[str]) -> None:
    """Where runs give one id to different tasks, as shuffling does, a task takes the id that the first run gave it."""
    runs: dict[object, dict[object, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        if row["task"] is not None and isinstance(row.get("task_hash"), str):
            runs[row["domain"]][row["source"], row["arm"]][row["task"]] = row["task_hash"]
    renamed: dict[tuple[object, str], str] = {}
    for own in runs.values():
        known: dict[str, str] = {}  # the content that each id stands for
        for run, tasks in own.items():
            names = {}
            if any(known.get(task, content) != content for task, content in tasks.items()):
                free: dict[str, list[str]] = defaultdict(list)
                for task, content in reversed(known.items()):
                    free[content] += [task] if tasks.get(task) != content else []
                others = [task for task, content in tasks.items() if known.get(task) != content]
                names = {task: free[tasks[task]].pop() for task in others if free[tasks[task]]}
                if names:  # otherwise the tasks were edited, which the audit reports
                    names |= {t: f"{t} ({tasks[t][:6]})" for t in others if t in known and t not in names}
            known = known | {names.get(t, t): content for t, content in tasks.items() if names.get(t, t) not in known}
            renamed |= {(run, task): name for task, name in names.items()}
    for row in rows if renamed else ():
        if name := renamed.get(((row["source"], row["arm"]), row["task"])):
            row["logged_task"], row["task"] = row["task"], name
    if renamed:
        text = f"The runs give the same ids to different tasks, so {len(renamed):,} tasks are matched by their content"
        notes.append(Alert(f"{text}. The column logged_task keeps their own ids."))


def _latest(rows: list[Record], notes: list[str]) -> list[Record]:
    """Within one source, a later record of the same episode replaces the earlier."""
    kept: dict[object, Record] = {}
    replaced: Counter[str] = Counter()
    for number, row in enumerate(rows):
        if row["task"] is not None and row["trial"] is not None:
            key: object = (row["source"], row["arm"], row["task"], row.get("gap"), row["trial"], row.get(SETTINGS))
        else:  # an `id` may be the task's and not the episode's, so it never makes two records one
            key = number
        if key in kept and kept[key]["status"] == "ok":
            replaced[row["source"]] += 1
        kept[key] = row
    notes += [
        Alert(
            f"{source}: {n:,} scored episodes were replaced by a later record with the same arm, task and trial. "
            "If they are separate episodes, give each its own trial."
        )
        for source, n in replaced.items()
    ]
    return list(kept.values())


def _pools(rows: list[Record], pool: bool, facts: Mapping[str, Any], notes: list[str]) -> dict[str, list[Part]]:
    """Shards of one run have no episode in common. Sources that do are two runs, and may not be one system."""
    parts: dict[str, dict[str, Part]] = defaultdict(dict)
    for row in rows:
        identity, original = row[ORIGIN]
        if row["source"] not in parts[row["arm"]]:
            parts[row["arm"]][row["source"]] = Part(row["arm"], original or row["arm"], row["source"], identity, [])
        parts[row["arm"]][row["source"]].rows.append(row)

    flats = {part: settings.flat(part.identity) for own in parts.values() for part in own.values()}
    kinds = {part: tuple(sorted(flat.items())) for part, flat in flats.items()}

    @cache
    def conflict(first: tuple[Any, ...], second: tuple[Any, ...]) -> str | None:
        return settings.conflict(dict(first), dict(second))

    @cache
    def repeated(arm: str, kind: tuple[Any, ...]) -> str | None:
        """It holds for all the sources with these settings, since a shard does not say which run it belongs to."""
        own = [part for part in parts[arm].values() if not conflict(kind, kinds[part])]
        cells = [{(r["task"], r.get("gap"), r["trial"]) for r in part.rows if r["task"] is not None} for part in own]
        return _RUN_TWICE if len(set().union(*cells)) < sum(map(len, cells)) else None

    def why_apart(a: Part, b: Part) -> str | None:
        return None if pool else conflict(kinds[a], kinds[b]) or repeated(a.arm, kinds[a]) or repeated(b.arm, kinds[b])

    pools = pool_arms(list(flats), why_apart, facts, notes)
    for name, own in pools.items():
        if len({kinds[part] for part in own}) > 1:
            identity = settings.union([settings.flat(part.identity) for part in own], name, notes)
            for part in own:
                part.identity = identity
        for row in (row for part in own for row in part.rows):
            row["arm"] = name
    return pools


def _number_trials(rows: list[Record]) -> None:
    """A trial keeps the log's number. One without a number, or pooled onto one that is taken, gets the next."""
    used: dict[tuple[object, ...], set[int]] = defaultdict(set)
    waiting = []
    for row in rows:
        numbers = used[row["arm"], row["task"], row.get("gap")]
        if row["trial"] is None or row["trial"] in numbers:
            waiting.append(row)
        else:
            numbers.add(row["trial"])
    last = {key: max(numbers, default=0) for key, numbers in used.items()}
    for row in waiting:
        key = (row["arm"], row["task"], row.get("gap"))
        last[key] = row["trial"] = last[key] + 1
