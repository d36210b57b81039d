"""Several runs become one: copies are counted once, and an arm's name is shared only by what is one arm."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.hashing import digest
from lhc_core.importers.assembly import Alert
from lhc_core.importers.copies import without_copies
from lhc_core.importers.facts import STATED, with_facts
from lhc_core.importers.pooling import Part, why_apart
from lhc_core.store.run import CELL, Run, Source


def merge(runs: Sequence[Run], facts: Mapping[str, Any]) -> Run:
    notes = [note for run in runs for note in run.notes]
    runs = _with_distinct_judges(_with_distinct_labels(runs), notes)
    runs = without_copies(runs, notes)
    parts = _parts(runs)
    _state_facts(parts, facts, notes)
    pools = _pools(parts, notes)
    responses, missing = _stack(pools, runs[0])
    judgements = pd.concat([run.judgements for run in runs], ignore_index=True)
    tasks = {name: task for run in reversed(runs) for name, task in run.tasks.items()}
    if changed := sorted({name for run in runs for name, task in run.tasks.items() if task.hash != tasks[name].hash}):
        notes.append(Alert(f"The sources hold different versions of {len(changed)} tasks, such as {changed[0]}."))
    return Run(
        responses=responses,
        judgements=judgements.drop_duplicates(["response_id", "judge", "repeat"], ignore_index=True),
        arms={
            pool[0].name: max((part.identity for part in pool), key=lambda i: len(i.get(STATED, ()))) for pool in pools
        },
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


def _parts(runs: list[Run]) -> list[Part]:
    places, parts = _places(runs), []
    for run in runs:
        by_arm = dict(iter(run.responses.groupby("arm", sort=False)))
        for arm, identity in run.arms.items():
            rows = by_arm.get(arm, run.responses.iloc[:0])
            label = rows["source"].iloc[0] if len(rows) else run.sources[0].label
            parts.append(Part(run, arm, places[label], identity, rows, name=arm))
    return parts


def _state_facts(parts: list[Part], facts: Mapping[str, Any], notes: list[str]) -> None:
    """A plain name speaks for every arm of that name, and NAME@PLACE for one."""
    for name, stated in facts.items():
        chosen = [part for part in parts if name in (part.arm, f"{part.arm}@{part.place}")]
        if not chosen:
            uses = Counter(part.arm for part in parts)
            names = [*uses, *(f"{part.arm}@{part.place}" for part in parts if uses[part.arm] > 1)]
            raise LhcError(f"no arm is named {name!r}", field="facts", remedy=suggest(name, names))
        for part in chosen:
            part.identity = with_facts(part.identity, stated, name)
        if keys := sorted({key for part in chosen for key in part.identity.get(STATED, ())}):
            notes.append(f"Stated by the user, not recorded, for {name}: {', '.join(keys)}.")


def _pools(parts: list[Part], notes: list[str]) -> list[list[Part]]:
    by_name: dict[str, list[list[Part]]] = defaultdict(list)
    reasons: dict[str, str] = {}
    for part in parts:
        for pool in by_name[part.arm]:
            if not (reason := next(filter(None, (why_apart(other, part) for other in pool)), None)):
                pool.append(part)
                break
            reasons.setdefault(part.arm, reason)
        else:
            by_name[part.arm].append([part])
    taken = set(by_name)
    for arm, pools in by_name.items():
        for pool in pools:
            name = arm
            while len(pools) > 1 and name in taken:
                name = f"{name}@{pool[0].place}"
            taken.add(name)
            for part in pool:
                part.name = name
            if len(pool) > 1:
                places = " and ".join(part.place for part in pool)
                notes.append(f"{name} is pooled from {places}, which record the same arm.")
        if len(pools) > 1:
            names = " and ".join(pool[0].name for pool in pools)
            notes.append(Alert(f"The arms named {arm!r} are kept apart as {names}: {reasons[arm]}."))
    return [pool for pools in by_name.values() for pool in pools]


def _stack(pools: list[list[Part]], first: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The responses and the unasked cells under their new names. Pooled trials that collide are numbered on."""
    responses, missing = [first.responses.iloc[:0]], []
    for pool in pools:
        asked, unasked = set[tuple[Any, ...]](), set[tuple[Any, ...]]()
        for part in pool:
            cells = list(part.rows[CELL[1:]].itertuples(index=False, name=None))
            shift = 0 if asked.isdisjoint(cells) else max(trial for _, _, trial in asked | unasked)
            asked.update((task, gap, trial + shift) for task, gap, trial in cells)
            planned = part.run.missing.loc[part.run.missing["arm"] == part.arm, CELL[1:]]
            unasked.update((task, gap, trial + shift) for task, gap, trial in planned.itertuples(index=False))
            name = pd.Series(part.name, index=part.rows.index, dtype=object)
            responses.append(part.rows.assign(arm=name, trial=part.rows["trial"] + shift))
        missing += [(pool[0].name, *cell) for cell in sorted(unasked - asked)]
    return pd.concat(responses, ignore_index=True), pd.DataFrame(missing, columns=CELL)
