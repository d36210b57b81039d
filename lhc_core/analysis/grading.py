"""How far each score can be taken at its word, and the labels that check it."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import pandas as pd

from lhc_core._util.errors import LhcError, LhcWarning, suggest
from lhc_core._util.text import counted, listed
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.analysis.judge_labels import LABELLED, labels_of
from lhc_core.importers.response_labels import read_response_labels
from lhc_core.judging import guesses
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.attempts import CELL, ENVIRONMENT, METRICS, Attempts
from lhc_core.store.jsonl import is_run_folder
from lhc_core.store.run import Run

EXACT = "exact"  # as `labels`: the user's word that these scores need none


@dataclass(frozen=True, eq=False)
class Labelled:
    table: pd.DataFrame  # METRICS, indexed by the attempt's id
    by: str  # who gave them, in words
    exact: bool = False


LabelSource: TypeAlias = Labelled | pd.DataFrame | StrPath | Literal[False] | None
NO_LABELS = Labelled(pd.DataFrame(columns=METRICS, dtype=float), "nobody")
_OWN: "WeakKeyDictionary[Run, Labelled]" = WeakKeyDictionary()


def labels_for(run: Attempts, given: LabelSource = None) -> Labelled:
    """`given` is a table, a file, a folder of labels or another judge's name. None is the run's own; False is none."""
    if isinstance(given, Labelled):
        return given
    if given is False:
        return NO_LABELS
    if isinstance(given, str) and given == EXACT:
        return Labelled(NO_LABELS.table, "the user", exact=True)
    responses = run.origin
    if responses is None and (given is None or (isinstance(given, str) and given in run.judges)):
        return NO_LABELS
    if responses is None or not (given is None or _is_stored(responses, given)):
        return _from_table(run, given)
    found = _stored(responses, given)
    ids = run.response_ids(run.attempts) if run is not responses and len(found.table) else None
    return found if ids is None else Labelled(found.table.reindex(ids).set_axis(run.attempts["id"]), found.by)


def _is_stored(run: Run, given: object) -> bool:
    named = isinstance(given, str) and given in run.judges
    return named or (isinstance(given, str | PathLike) and is_run_folder(user_path(given)))


def _stored(run: Run, given: LabelSource) -> Labelled:
    if given is None:
        if run not in _OWN:
            found = [own for own in (people(run), *_checking_judges(run)) if len(own.table)]
            _OWN[run] = next((own for own in found if len(own.table) >= 2 * FEWEST), found[0] if found else NO_LABELS)
        return _OWN[run]
    if given not in run.judges:
        return people(run, user_path(given))  # type: ignore[arg-type]
    if given in set(run.scores["judge"]):
        raise LhcError(f"{given!r} gave these scores", field="labels", remedy="Name another judge, or people's labels.")
    return _judge(run, str(given))


def people(run: Run, *folders: StrPath) -> Labelled:
    """While labellers disagree, a response has the mean of their labels: leaving it out would flatter the judge."""
    labels = labels_of(run, folders)
    rows = {
        item: final or tuple(sum(values) / len(votes) for values in zip(*votes.values(), strict=True))
        for item, votes in labels.votes.items()
        for final in [labels.final(item)]
    }
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=object), list(LABELLED), float)
    return Labelled(table.assign(score=table.sum(axis="columns", skipna=False)), listed(labels.labellers))


def _judge(run: Run, name: str) -> Labelled:
    rows = run.judgements
    rows = rows[(rows["judge"] == name) & (rows["repeat"] == 0) & (rows["status"] == "ok")]
    return Labelled(rows.set_index("response_id")[METRICS], name)


def _checking_judges(run: Run) -> Iterator[Labelled]:
    """Any other model checks the rules. It checks a model only if it read a sample: otherwise it is a peer."""
    own = set(run.scores["judge"].dropna())
    others = [_judge(run, name) for name in run.judges if name not in own and not run.is_rules(name)]
    for other in sorted(others, key=lambda other: -len(other.table)):
        asked = ((run.judgements["judge"] == other.by) & (run.judgements["repeat"] == 0)).sum()
        if all(map(run.is_rules, own)) or asked < (run.scores["status"] == "ok").sum():
            yield other


def _from_table(run: Attempts, given: object) -> Labelled:
    if isinstance(given, str) and not user_path(given).exists():
        remedy = f"Give a table or its path, a folder of labels, or a judge's name. {suggest(given, run.judges)}"
        raise LhcError(f"{given!r} is neither a file nor a judge of this run", field="labels", remedy=remedy)
    (labels, name), rows = read_response_labels(given), run.attempts
    keys = [key for key in CELL if labels[key].notna().any()]
    found = labels.merge(rows[[*keys, "id"]].astype(labels[keys].dtypes), on=keys, how="left")
    if len(vague := found[found["where"].duplicated()]):
        lacking = " and ".join(key for key in CELL if key not in keys)
        problem = f"fits several {run.noun}s"
        raise LhcError(problem, file=name, field=vague["where"].iloc[0], remedy=f"Give each label its {lacking}.")
    if len(stray := found[found["id"].isna()]):
        first = stray.iloc[0]
        place = ", ".join(f"{key} {first[key]}" for key in keys)
        remedy = f"Spell them as in run.attempts, where trials count from 1. {suggest(first['arm'], run.identities)}"
        if len(stray) == len(found) or (labels["trial"] == 0).any():
            raise LhcError(f"no {run.noun} has {place}", file=name, field=first["where"], remedy=remedy)
        text = f"{name}: left out {counted(len(stray), 'label')} of no {run.noun} in this run, such as {place}."
        warnings.warn(text, LhcWarning, stacklevel=4)
    return Labelled(found.groupby("id")[METRICS].mean(), "the given table" if name == "labels" else name)


def by_rules(run: Attempts, rows: pd.DataFrame) -> pd.Series:
    """The scores that the rules judge read from the wording."""
    judges = [name for name in rows["judge"].dropna().unique() if (run.origin or run).is_rules(name)]
    return rows["judge"].isin(judges) & ~is_exact(run, rows)


def is_exact(run: Attempts, rows: pd.DataFrame) -> pd.Series:
    """The scores that a program gave: an environment, a harness's scorer, a known answer or the user's function."""
    source = run.origin or run
    programs = {name for name, known in source.judges.items() if known.get("backend") and "model" not in known}
    programs = {name for name in programs if not source.is_rules(name)} | {ENVIRONMENT}
    return rows["judge"].isin(programs) | rows["exact"].fillna(False).astype(bool)


def guessed(run: Attempts, rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The rules judge's guesses: where the task is not checked exactly, and where the answer argues both ways."""
    ruled, tasks = by_rules(run, rows), (run.origin or run).tasks
    stance = ruled & ~rows["task"].isin([id_ for id_, task in tasks.items() if guesses.checked_exactly(task)])
    read = rows[ruled & ~stance & (rows["status"] == "ok")]
    texts = read["response"] if run.origin in (None, run) else run.response_ids(read).map(_texts(run.origin))
    both = [
        not isinstance(text, str) or guesses.argues_both_ways(tasks[task], text[:])
        for task, text in zip(read["task"], texts, strict=True)
    ]
    return stance, pd.Series(both, read.index, bool).reindex(rows.index, fill_value=False)


def _texts(run: Run) -> pd.Series:
    return run.responses.set_index("id")["response"]
