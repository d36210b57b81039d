"""The same responses loaded twice, from a copy of a folder or the folder itself, are not new trials."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import compress

import numpy as np

from lhc_core._util.errors import LhcError
from lhc_core.importers.assembly import Alert
from lhc_core.store.jsonl import Record
from lhc_core.store.run import CELL, Run, Source


def without_copies(runs: list[Run], notes: list[str]) -> list[Run]:
    """Keep each response once. A copy's source stays, with its files; its retractions pass to the original."""
    seen: dict[str, tuple[str, object]] = {}
    inherited: dict[str, list[Record]] = defaultdict(list)
    kept = []
    for run in _without_superseded_errors(runs):
        rows = run.responses
        copied = rows["id"].map(seen.__contains__).astype(bool)
        texts = rows["response"].fillna("")
        pairs = Counter[tuple[str, str]]()
        for key, label, text in zip(rows["id"][copied], rows["source"][copied], texts[copied], strict=True):
            if seen[key][1] != text:
                problem = f"is a copy of {seen[key][0]} in which the response {key} differs"
                raise LhcError(problem, file=label, remedy="One of them was edited. Load only the other.")
            pairs[label, seen[key][0]] += 1
        for (label, original), number in pairs.items():
            notes.append(
                Alert(f"{number:,} responses of {label} are already loaded from {original}, and are counted once.")
            )
            inherited[original] += [r for source in run.sources if source.label == label for r in source.retractions]
        seen = dict(zip(rows["id"], zip(rows["source"], texts, strict=True), strict=True)) | seen
        rows = rows[~copied]
        gone = set(run.responses["arm"]) - set(rows["arm"])
        kept.append(replace(run, responses=rows, arms={a: i for a, i in run.arms.items() if a not in gone}))

    def heir(source: Source) -> Source:
        extra = (record for record in inherited[source.label] if record not in source.retractions)
        return replace(source, retractions=(*source.retractions, *extra))

    return [replace(run, sources=tuple(map(heir, run.sources))) for run in kept]


def _without_superseded_errors(runs: list[Run]) -> list[Run]:
    """A backup of a run may hold failed requests that the resumed run has since answered."""

    def cells(run: Run) -> list[tuple[object, ...]]:
        origin = run.responses["source"].map({source.label: source.id or source.label for source in run.sources})
        return list(zip(origin, *(run.responses[key] for key in CELL), strict=True))

    failed = [(run.responses["status"] == "error").to_numpy() for run in runs]
    answered = {cell for run, errors in zip(runs, failed, strict=True) for cell in compress(cells(run), ~errors)}
    return [
        replace(
            run, responses=run.responses[~(errors & np.array([cell in answered for cell in cells(run)], dtype=bool))]
        )
        for run, errors in zip(runs, failed, strict=True)
    ]
