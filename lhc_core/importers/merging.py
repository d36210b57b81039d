"""Several runs become one: copies are counted once, and an arm's name is shared only by what is one arm."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.importers import pooling
from lhc_core.importers.facts import STATED
from lhc_core.importers.files import Alert
from lhc_core.store.jsonl import Record
from lhc_core.store.run import CELL, Run, Source

_TASK_GAP = ["task", "gap"]
_LONG_ENOUGH = 200  # characters of a trial's text, below which two independent trials may well agree


@dataclass(eq=False)
class Part(pooling.Part):
    run: Run


def merge(runs: Sequence[Run], facts: Mapping[str, Any]) -> Run:
    notes = [note for run in runs for note in run.notes]
    runs = _with_distinct_judges(_with_distinct_labels(runs), notes)
    runs = _without_copies(runs, notes)
    pools = pooling.pool_arms(_parts(runs), _why_apart, facts, notes)
    for name, pool in pools.items():
        if len(pool) > 1:
            notes.append(f"{name} is pooled from {' and '.join(p.place for p in pool)}, which record the same arm.")
    responses, missing = _stack(pools, runs[0])
    clusters = responses.dropna(subset="cluster").groupby("task")["cluster"].first()  # one source may say it for all
    responses["cluster"] = responses["task"].map(clusters).astype(object)
    judgements = pd.concat([run.judgements for run in runs], ignore_index=True)
    tasks = {name: task for run in reversed(runs) for name, task in run.tasks.items()}
    if changed := sorted({name for run in runs for name, task in run.tasks.items() if task.hash != tasks[name].hash}):
        notes.append(Alert(f"The sources hold different versions of {len(changed)} tasks, such as {changed[0]}."))
    return Run(
        responses=responses,
        judgements=judgements.drop_duplicates(["response_id", "judge", "repeat"], ignore_index=True),
        arms=pooling.identities(pools),
        original_names=pooling.original_names(pools),
        judges={name: identity for run in runs for name, identity in run.judges.items()},
        sources=tuple(source for run in runs for source in run.sources),
        tasks=tasks,
        prompts={key: messages for run in runs for key, messages in run.prompts.items()},
        missing=missing,
        notes=tuple(dict.fromkeys(notes)),
    )


def _with_distinct_labels(runs: Sequence[Run]) -> list[Run]:
    """Two folders outside the workspace may share a name; their parents' names then tell them apart."""
    paths = defaultdict(set)
    for source in (source for run in runs for source in run.sources):
        paths[source.label].add(source.path)
    taken, relabelled = set[str](), []
    for run in runs:
        labels = {}
        for source in run.sources:
            base = f"{source.path.parent.name}/{source.label}" if len(paths[source.label]) > 1 else source.label
            numbered = (base if n == 1 else f"{base} ({n})" for n in count(1))
            labels[source.label] = next(label for label in numbered if label not in taken)
            taken.add(labels[source.label])
        sources = tuple(replace(s, label=labels[s.label], judge=run.judge or s.judge) for s in run.sources)
        responses = run.responses.assign(source=run.responses["source"].map(labels).astype(object))
        relabelled.append(replace(run, sources=sources, responses=responses, judge=None))
    return relabelled


def _places(runs: Sequence[Run]) -> dict[str, str]:
    """By label, the name that tells a source's arms from their namesakes: its folder's, or its table's."""

    def short(source: Source) -> str:
        if source.path not in source.files:
            return source.path.name
        return source.path.stem if source.kind == "table" else source.path.parent.name

    names = {source.label: short(source) for run in runs for source in run.sources}
    uses = Counter(names.values())
    return {label: name if uses[name] == 1 else label for label, name in names.items()}


def _with_distinct_judges(runs: list[Run], notes: list[str]) -> list[Run]:
    """Judges of one name with different settings are different judges."""
    places, kinds = _places(runs), defaultdict[str, dict[str, str]](dict)
    for run in runs:
        for name, identity in run.judges.items():
            kinds[name].setdefault(digest(identity), f"{name}@{places[run.sources[0].label]}")
    clashes = {name: versions for name, versions in kinds.items() if len(versions) > 1}
    for name, versions in clashes.items():
        listed = ", ".join(versions.values())
        notes.append(Alert(f"The judges named {name!r} are not known to be the same, so they are {listed}."))
    renamed = []
    for run in runs:
        new: dict[Any, str] = {n: clashes[n][digest(i)] if n in clashes else n for n, i in run.judges.items()}
        renamed.append(
            replace(
                run,
                judges={new[name]: identity for name, identity in run.judges.items()},
                judgements=run.judgements.assign(judge=run.judgements["judge"].map(new).astype(object)),
                sources=tuple(replace(source, judge=new.get(source.judge, source.judge)) for source in run.sources),
            )
        )
    return renamed


def _without_copies(runs: list[Run], notes: list[str]) -> list[Run]:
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


def _parts(runs: list[Run]) -> list[Part]:
    places, parts = _places(runs), []
    for run in runs:
        by_arm = dict(iter(run.responses.groupby("arm", sort=False)))
        for arm, identity in run.arms.items():
            rows = by_arm.get(arm, run.responses.iloc[:0])
            label = rows["source"].iloc[0] if len(rows) else run.sources[0].label
            parts.append(Part(arm, run.original_name(arm), places[label], identity, rows, run))
    return parts


def _why_apart(first: Part, second: Part) -> str | None:
    return _identity(first, second) or _judge(first, second) or _prompts(first, second) or _repeats(first, second)


def _identity(first: Part, second: Part) -> str | None:
    a, b = first.identity, second.identity
    if differing := [key for key in a if key in b and key != STATED and a[key] != b[key]]:
        return f"they differ in {', '.join(differing)}"
    needed = ["model", "provider", "system_prefix", "server" if "server" in a else "sampling"]
    # A hosted service picks the weights by the model's name. A server of one's own can load anything under it.
    if not str(a.get("provider")).startswith("https://"):
        needed.append("adapter")
    unknown = [key for key in dict.fromkeys([*needed, *a, *b]) if key != STATED and not (key in a and key in b)]
    one_run = {source.id for source in first.run.sources} & {source.id for source in second.run.sources} - {None}
    if unknown and not one_run:
        return f"not both record {', '.join(unknown)}; state what you know with facts="
    served = [set(part.rows["served_model"].dropna()) for part in (first, second)]
    return "their servers reported different models" if all(served) and served[0] != served[1] else None


def _judge(first: Part, second: Part) -> str | None:
    judges = [{s.judge for s in part.run.sources if s.label in set(part.rows["source"])} for part in (first, second)]
    return "they have different judges" if judges[0] != judges[1] else None


def _prompts(first: Part, second: Part) -> str | None:
    a, b = (part.rows[[*_TASK_GAP, "bare_prompt"]].drop_duplicates() for part in (first, second))
    both = a.merge(b, on=_TASK_GAP)
    if both[["bare_prompt_x", "bare_prompt_y"]].isna().any(axis=None):
        return "their prompts are not recorded"
    if (both["bare_prompt_x"] != both["bare_prompt_y"]).any():
        return "they were given different prompts"
    shared = first.run.tasks.keys() & second.run.tasks.keys()
    if any(first.run.tasks[task].hash != second.run.tasks[task].hash for task in shared):
        return "they used different versions of a task"
    return None


def _repeats(first: Part, second: Part) -> str | None:
    a, b = (part.rows[[*_TASK_GAP, "seed"]].dropna() for part in (first, second))
    if len(a.merge(b)):
        return "they used the same seeds, so they are not independent trials"
    texts = [_trial_texts(part.rows) for part in (first, second)]
    for gap in texts[0].keys() & texts[1].keys():
        for one in texts[0][gap]:
            for other in texts[1][gap]:
                shared = one.keys() & other.keys()
                if all(one[t] == other[t] for t in shared) and sum(len(one[t]) for t in shared) >= _LONG_ENOUGH:
                    return "a trial of one repeats a trial of the other word for word"
    return None


def _trial_texts(rows: pd.DataFrame) -> dict[str, list[dict[str, str]]]:
    texts: dict[str, list[dict[str, str]]] = {}
    for (gap, _), trial in rows.dropna(subset="response").groupby(["gap", "trial"]):
        texts.setdefault(gap, []).append(dict(zip(trial["task"], trial["response"], strict=True)))
    return texts


def _stack(pools: Mapping[str, list[Part]], first: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The responses and the unasked cells under their new names. Pooled trials that collide are numbered on."""
    responses, missing = [first.responses.iloc[:0]], []
    for arm, pool in pools.items():
        asked, unasked = set[tuple[Any, ...]](), set[tuple[Any, ...]]()
        for part in pool:
            cells = list(part.rows[CELL[1:]].itertuples(index=False, name=None))
            shift = 0 if asked.isdisjoint(cells) else max(trial for _, _, trial in asked | unasked)
            asked.update((task, gap, trial + shift) for task, gap, trial in cells)
            planned = part.run.missing.loc[part.run.missing["arm"] == part.arm, CELL[1:]]
            unasked.update((task, gap, trial + shift) for task, gap, trial in planned.itertuples(index=False))
            name = pd.Series(arm, index=part.rows.index, dtype=object)
            responses.append(part.rows.assign(arm=name, trial=part.rows["trial"] + shift))
        missing += [(arm, *cell) for cell in sorted(unasked - asked)]
    return pd.concat(responses, ignore_index=True), pd.DataFrame(missing, columns=CELL)
