"""Outcomes, or anything else, from a table that is kept apart from the log."""

from collections.abc import Sequence

from lhc_core._util.errors import LhcError, suggest
from lhc_core.importers.discovery import Log
from lhc_core.importers.fields import BadRecord, Renamer, is_blank, text
from lhc_core.store.jsonl import Record


class Joiner:
    """Adds a table's columns to the records that agree with a row in the `on` columns."""

    def __init__(self, table: Log, rename: Renamer, on: str | Sequence[str] | None) -> None:
        self.label = table.source.label
        rows = []
        for where, raw in table.records:
            if not isinstance(raw, dict):
                problem = str(raw) if isinstance(raw, BadRecord) else "is not an object"
                raise LhcError(problem, file=self.label, field=where, remedy="Fix or delete it.")
            rows.append((where, rename(raw)))
        names = list(dict.fromkeys(name for _, row in rows for name in row))
        usual = ["episode"] if "episode" in names else [name for name in ("arm", "task", "trial") if name in names]
        self.on = [
            name if name in names else rename.ours(name) for name in ([on] if isinstance(on, str) else on or usual)
        ]
        if absent := [name for name in self.on or ["task"] if name not in names]:
            remedy = f"Name the columns that it shares with the log, with on=. {suggest(absent[0], names)}"
            raise LhcError(f"has no column {absent[0]!r}", file=self.label, field="on", remedy=remedy)
        self.has_outcomes = "success" in names
        self.rows: dict[tuple[str | None, ...], Record] = {}
        self.used: dict[tuple[str | None, ...], tuple[str | None, ...]] = {}
        self.unmatched = 0
        for where, row in rows:
            try:
                key = self._key(row)
            except BadRecord as error:
                raise LhcError(str(error), file=self.label, field=where, remedy="Fix it.") from None
            if None in key or self.rows.setdefault(key, row) != row:
                problem = f"has no {self._words()}" if None in key else f"repeats {self._words(key)} with other values"
                raise LhcError(problem, file=self.label, field=where, remedy="Give on= the columns that name one row.")

    def _key(self, record: Record, names: Sequence[str] = ()) -> tuple[str | None, ...]:
        return tuple(text(record.get(name), name) for name in names or self.on)

    def _words(self, key: tuple[str | None, ...] = ()) -> str:
        return ", ".join(f"{n} {v!r}" for n, v in zip(self.on, key, strict=True)) if key else " or ".join(self.on)

    def __call__(self, record: Record) -> Record:
        if (row := self.rows.get(key := self._key(record))) is None:
            self.unmatched += 1
            return {"success": None, **record}
        # A record that is written again is the same episode. Any other one must not borrow this outcome.
        identity = self._key(record, ("arm", "task", "trial", "episode"))
        if self.has_outcomes and key in self.used and (self.used[key] != identity or identity[2:] == (None, None)):
            raise LhcError(
                f"is the second episode to match {self._words(key)} in {self.label}",
                remedy="One outcome cannot stand for two episodes: add a trial or an episode id to both, or give on=.",
            )
        self.used[key] = identity
        return {"success": None, **record, **{name: value for name, value in row.items() if not is_blank(value)}}

    def cautions(self) -> list[str]:
        if not self.used:
            raise LhcError(
                f"no episode matches any of its rows, such as {self._words(next(iter(self.rows), ()))}",
                file=self.label,
                field="on",
                remedy="Name the columns that it shares with the log, with on= and columns=.",
            )
        spare = len(self.rows) - len(self.used)
        return [
            *([f"{self.unmatched:,} episodes have no row in {self.label}."] if self.unmatched else []),
            *([f"{spare:,} rows of {self.label} match no episode, and are not counted."] if spare else []),
        ]
