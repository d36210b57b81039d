"""Labels that people give, and the sample that they are given.

Each labeller appends to a table of their own, so two people's labels merge in git. A later label replaces that
labeller's earlier one. A record with `settles` is the joint word of the labellers that it names.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from types import MappingProxyType
from typing import Any

import pandas as pd
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import StrPath, shown, user_path
from lhc_core.store.jsonl import Record, RunLocked, Store, is_run_folder, now, writing

KIND = "labels"  # of a folder that holds nothing else
Label = tuple[Any, ...]  # a value for each field
_NONE: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class Scheme:
    """What is labelled: the tables' name, the key that holds an item's id, and the fields of a label."""

    table: str
    key: str
    fields: tuple[str, ...]


class Labels:
    """The labels of `items` that these stores hold. `aliases` gives the item for an id that it used to have."""

    def __init__(
        self, scheme: Scheme, stores: Iterable[Store], items: Iterable[str], aliases: Mapping[str, str] = _NONE
    ) -> None:
        self.scheme = scheme
        self.votes: dict[str, dict[str, Label]] = {}  # by item, then labeller
        self.skipped: set[tuple[str, str]] = set()  # item and labeller
        self.settlements: dict[str, Record] = {}
        wanted = set(items)
        for record in (record for store in stores for record in label_records(scheme, store)):
            item = aliases.get(record[scheme.key], record[scheme.key])
            name, label = record.get("labeller") or "unnamed", self._label(record)
            if item not in wanted:
                continue
            if "settles" in record:  # each settler has a table of their own, so only the time tells which is later
                self.settlements[item] = max(record, self.settlements.get(item, record), key=lambda r: r["time"])
            elif None in label:
                self.skipped.add((item, name))
                self.votes.get(item, {}).pop(name, None)
            else:
                self.skipped.discard((item, name))
                self.votes.setdefault(item, {})[name] = label
        self.votes = {item: votes for item, votes in self.votes.items() if votes}
        self.labellers = sorted({name for votes in self.votes.values() for name in votes})

    def _label(self, record: Record) -> Label:
        return tuple(record.get(field) for field in self.scheme.fields)

    def _standing(self, item: str) -> set[Label]:
        settlement = self.settlements.get(item, {"settles": []})
        labels = {label for name, label in self.votes[item].items() if name not in settlement["settles"]}
        return labels | ({self._label(settlement)} if settlement["settles"] else set())

    def final(self, item: str) -> Label | None:
        """The label that all its labellers gave, or settled on. None while they differ."""
        return labels.pop() if len(labels := self._standing(item)) == 1 else None

    def by_field(self) -> pd.DataFrame:
        """Every labelled item, with a missing value in just those fields on which its labellers differ."""
        fields = {item: map(set, zip(*self._standing(item), strict=True)) for item in self.votes}
        return self._frame({item: tuple(v.pop() if len(v) == 1 else None for v in own) for item, own in fields.items()})

    def seen(self, labeller: str | None = None) -> set[str]:
        """The items that this labeller, or anyone, has labelled or could not tell."""
        pairs = [*((item, name) for item, votes in self.votes.items() for name in votes), *self.skipped]
        return {item for item, name in pairs if labeller in (None, name)}

    def disputed(self) -> list[str]:
        return [item for item in self.votes if self.final(item) is None]

    def agreed(self) -> pd.DataFrame:
        """The final labels, indexed by item."""
        return self._frame({item: label for item in self.votes if (label := self.final(item))})

    def pairs(self) -> dict[tuple[str, str], tuple[pd.DataFrame, pd.DataFrame]]:
        """For every two labellers with items in common, each one's own labels of those, before any settling."""
        found = {}
        for a, b in combinations(self.labellers, 2):
            if both := {item: votes for item, votes in self.votes.items() if a in votes and b in votes}:
                first, second = (self._frame({item: votes[name] for item, votes in both.items()}) for name in (a, b))
                found[a, b] = first, second
        return found

    def _frame(self, labels: Mapping[str, Label]) -> pd.DataFrame:
        index = pd.Index(list(labels), name=self.scheme.key, dtype=object)
        return pd.DataFrame(list(labels.values()), index=index, columns=list(self.scheme.fields))


def label_records(scheme: Scheme, store: Store) -> Iterable[Record]:
    for table in (Path(name).stem for name in store.lengths()):
        if table.partition("-")[0] == scheme.table:
            for record in store.read(table):
                values = [record.get(name) for name in scheme.fields]
                if not isinstance(record.get(scheme.key), str) or any(isinstance(v, list | dict) for v in values):
                    problem = "holds a record that is not a label"
                    raise LhcError(problem, file=shown(store.path(table)), remedy="Restore the file from a copy.")
                yield record


class LabelBook:
    """Where labels are written. `homes` gives each sampled item's folder: its run, or one that the first label makes.

    `others` does so for the items outside the sample, whose labels count too. `more` folders are only read.
    """

    def __init__(
        self,
        scheme: Scheme,
        homes: Mapping[str, StrPath],
        *,
        others: Mapping[str, StrPath] = _NONE,
        more: Iterable[Path] = (),
        aliases: Mapping[str, str] = _NONE,
    ) -> None:
        folders = {
            name: user_path(name).absolute() for name in dict.fromkeys([*more, *homes.values(), *others.values()])
        }
        self.scheme, self.homes = scheme, {item: folders[name] for item, name in homes.items()}
        self._places = {item: folders[name] for item, name in others.items()} | self.homes
        self._folders, self._aliases = list(dict.fromkeys(folders.values())), aliases

    def read(self) -> Labels:
        return Labels(self.scheme, map(Store, filter(is_run_folder, self._folders)), self._places, self._aliases)

    def progress(self, labels: Labels, noun: str = "", labeller: str | None = None) -> str:
        """How much of the sample this labeller, or anyone, has done."""
        done = len((seen := labels.seen(labeller)) & self.homes.keys())
        beyond = f", and {len(seen) - done:,} more outside this sample" * (len(seen) > done)
        return f"{done:,} of {len(self.homes):,}{noun and f' sampled {noun}s'} are labelled{beyond}."

    def name(self, typed: str) -> str:
        """A labeller's name, spelt as it was before: `ana` and `Ana` must not pass for two people who agree."""
        if not (name := " ".join(str(typed).split())):
            raise LhcError("is empty", field="labeller", remedy="Type your name: each label is saved under it.")
        labels = self.read()
        known = [*labels.labellers, *sorted(other for _, other in labels.skipped)]
        return next((other for other in known if other.casefold() == name.casefold()), name)

    def give(self, item: str, labeller: str, label: Sequence[Any] | None) -> None:
        """Store a label; None says that the labeller cannot tell. It is on disk when this returns."""
        if (name := self.name(labeller)) in self.read().settlements.get(item, {}).get("settles", ()):
            raise LhcError("This item has been settled, so your own label of it stands", remedy="Settle it again.")
        self._append(item, name, [None] * len(self.scheme.fields) if label is None else label, {})

    def settle(self, item: str, labeller: str, label: Sequence[Any]) -> None:
        """Store the label that an item's labellers have agreed on. Their own labels stay as they were."""
        self._append(item, self.name(labeller), label, {"settles": sorted(self.read().votes[item])})

    @retry(  # another labeller holds the folder for a few milliseconds
        retry=retry_if_exception_type(RunLocked),
        stop=stop_after_delay(2),
        wait=wait_fixed(0.05),
        reraise=True,
    )
    def _append(self, item: str, name: str, label: Sequence[Any], extra: Record) -> None:
        values = dict(zip(self.scheme.fields, label, strict=True))
        slug = re.sub("[^a-z0-9]+", "_", name.casefold())[:30].strip("_")
        folder = self._places[item]
        with writing(folder, kind=None if is_run_folder(folder) else KIND) as writer:
            record = {self.scheme.key: item, "labeller": name, **values, **extra, "time": now()}
            writer.append(f"{self.scheme.table}-{slug}-{digest(name)[:4]}", record)


def stratified_sample(rows: pd.DataFrame, size: int, *, strata: Sequence[str], seed: int = 0) -> pd.DataFrame:
    """`size` rows, spread in proportion over the first of `strata`, within it over the second, and so on.

    Rows are told apart by `id`. A larger sample holds every smaller one, and the order says nothing of the strata.
    """
    _check_size(size)
    rows = rows.reset_index(drop=True)
    return _shuffled(rows.loc[_turns(rows, strata, seed).nsmallest(size).index], seed)


def paired_sample(rows: pd.DataFrame, size: int, *, seed: int = 0) -> pd.DataFrame:
    """The first `size` responses `in_paired_order`, shuffled so that their order says nothing of arm or task."""
    _check_size(size)
    return _shuffled(in_paired_order(rows, seed=seed).head(size), seed)


def in_paired_order(rows: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """Every arm's answer to one random trial of a task, then the next task's; each task once before any twice.

    Categories and gaps take turns. This is the sample that `stats.correction` needs.
    """

    def chances(*columns: str) -> pd.Series:
        return pd.Series([_chance(seed, *key) for key in rows[list(columns)].itertuples(index=False)], dtype=float)

    def rank(values: pd.Series, *within: str) -> pd.Series:
        return values.groupby([rows[name] for name in within], dropna=False).rank(method="dense") - 1

    rows = rows.reset_index(drop=True)
    tasks = rows.drop_duplicates("task").assign(id=lambda own: own["task"])
    place = rows["task"].map(dict(zip(tasks["task"], _turns(tasks, ["category"], seed).rank(), strict=True)))
    gaps = rows.groupby("task")["gap"].transform("nunique")
    gap_turn = (rank(chances("gap"), "task") + place) % gaps
    order = pd.DataFrame(
        {
            "unpaired": -rows.groupby(["task", "gap", "trial"])["arm"].transform("size").clip(upper=2),
            "round": rank(chances("task", "gap", "trial"), "task", "gap") * gaps + gap_turn,
            "place": place,
            "arm": chances("task", "arm"),
        }
    )
    return rows.loc[order.sort_values(list(order)).index]


def _check_size(size: int) -> None:
    if not pd.api.types.is_integer(size) or size < 1:
        raise LhcError(f"is {size!r}", field="sample", remedy="Give the number of items to label, such as 80.")


def _chance(seed: int, *parts: object) -> float:
    return int(digest([seed, *map(str, parts)])[:12], 16) / 16**12


def _turns(rows: pd.DataFrame, strata: Sequence[str], seed: int) -> pd.Series:
    """Each stratum's rows, spaced evenly over (0, 1) from a random start."""
    turn = pd.Series([_chance(seed, "draw", id_) for id_ in rows["id"]], rows.index, float)
    for depth in range(len(strata), 0, -1):
        keys = rows[list(strata[:depth])]
        within = turn.groupby([keys[name] for name in keys], dropna=False)
        start = [_chance(seed, "start", *key) for key in keys.itertuples(index=False)]
        turn = (within.rank(method="first") - start) / within.transform("size")
    return turn


def _shuffled(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    return rows.sort_values("id", key=lambda ids: ids.map(lambda id_: _chance(seed, "order", id_)), ignore_index=True)
