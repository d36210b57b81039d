"""Compute an entry's headline figures again, from exactly the bytes that it hashed.

Those bytes are copied into a workspace of their own, so that nothing stored or added since can reach the result.
"""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lhc_core.hashing import digest
from lhc_core.journal import analyses, evidence, places
from lhc_core.journal.figures import plain
from lhc_core.journal.privacy import Scrubber
from lhc_core.records.entries import EntryRecord, Figure, check_relative


def rests_on(value: Any) -> Iterator[int]:
    """The places in the entry's evidence that encoded arguments point to."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from item["evidence"] if key in ("$run", "$file") else ()
            yield from rests_on(item)
    elif isinstance(value, list):
        for item in value:
            yield from rests_on(item)


class Recomputer:
    """Figures of one entry share their copies and their loaded runs. `close` removes the copies."""

    def __init__(self, record: EntryRecord) -> None:
        self._record = record
        self._scratch = tempfile.TemporaryDirectory(prefix="lhc-verify-")
        self._runs: dict[str, Any] = {}

    def close(self) -> None:
        self._scratch.cleanup()

    def figure(self, figure: Figure) -> Any:
        function = analyses.analysis(figure["function"])
        if function is None:
            raise ValueError(f"{figure['function']!r} is not an analysis that this version may call")
        call = [figure["args"], figure["kwargs"]]
        args, kwargs = self._decode(call, root := self._workspace(call))
        with places.working_in(root), warnings.catch_warnings(action="ignore"):  # the notebook showed them
            return Scrubber().value(plain(function(*args, **kwargs)))

    def _workspace(self, encoded: Any) -> Path:
        wanted = sorted(set(rests_on(encoded)))
        root = Path(self._scratch.name).resolve() / digest(wanted)[:12]
        if not root.exists():
            root.mkdir()
            files = [file for place in wanted for file in self._record["evidence"][place]["files"]]
            evidence.snapshot(sorted(files, key=lambda file: file["bytes"]), root)
        return root

    def _decode(self, value: Any, root: Path) -> Any:
        if isinstance(value, list):
            return [self._decode(item, root) for item in value]
        if not isinstance(value, dict):
            return value
        if "$file" in value:
            return root / self._record["evidence"][value["$file"]["evidence"][0]]["path"]
        if "$run" in value:
            run = self.load({key: item for key, item in value["$run"].items() if key != "judge"})
            return run.judged_by(value["$run"]["judge"]) if value["$run"]["judge"] else run
        return {key: self._decode(item, root) for key, item in value.items()}

    def load(self, how: dict[str, Any]) -> Any:
        """A run as it was. It has a workspace to itself: another argument may be the same run after it grew."""
        if digest(how) not in self._runs:
            root = self._workspace({"$run": how})
            options = self._decode(how["options"], root)
            with places.working_in(root), warnings.catch_warnings(action="ignore"):
                run = analyses.loader(how["loader"])(*(root / check_relative(path) for path in how["paths"]), **options)
            if withdrawn := how["retractions"]:  # those of imported data came from the journal
                sources = tuple(replace(s, retractions=tuple(withdrawn.get(s.label, ()))) for s in run.sources)
                run = replace(run, sources=sources)
            self._runs[digest(how)] = run
        return self._runs[digest(how)]
