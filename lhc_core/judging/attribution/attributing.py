"""`attribute`: choose the failures, and have the rules or a model say where each went wrong."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.judging.attribution import rules
from lhc_core.judging.attribution.prompt import CATEGORIES, KIND, Categories, attribution_form, checked
from lhc_core.judging.attribution.results import (
    RULES,
    Attributions,
    content_hash,
    failures,
    folders_about,
    latest,
    read_attributions,
    readable,
    tabulate,
)
from lhc_core.judging.attribution.signs import find_signs
from lhc_core.judging.attribution.stage import read_with_model
from lhc_core.judging.attribution.transcript import Redact, redactor
from lhc_core.judging.stage import read_judge
from lhc_core.store.episodes import Episodes, by_gap
from lhc_core.store.folder import read_identities, write_identity
from lhc_core.store.jsonl import Record, Store, now, writing
from lhc_core.store.run import Run
from lhc_core.study import Endpoint
from lhc_core.study.judges import Scaled


def attribute(
    data: Episodes | Run,
    judge: str | Mapping[str, Any] = RULES,
    *,
    out: StrPath | None = None,
    sample: int | None = None,
    seed: int = 0,
    categories: Categories = None,
    redact: Redact | None = None,
    budget: float | Mapping[str, float] | None = None,
    dry_run: bool = False,
    concurrency: int = 8,
    progress: bool = True,
) -> Attributions:
    """The category and first failing step of each failed episode, or coherence response. Called again, it resumes.

    judge: "rules", or a model as a study file names one.
    out: the run folder for the attributions. A model judge's default is under results/; the rules need none.
    sample: this many failures, drawn at random by `seed`.
    categories: your own, as {name: definition}.
    redact: a function from text to text. The judge sees, and can quote, only what it returns.
    budget: as in a study: {"tokens": ..., "calls": ..., "cost": ...}, over all calls with this judge and folder.
    dry_run: send and store nothing; the result's `estimate` says what would be sent.
    """
    episodes, clean = by_gap(data), redactor(redact)
    chosen = failures(episodes, sample, seed)
    names = readable(episodes, chosen)
    given: dict[str, Any] = {"data": data, "sample": sample, "seed": seed, "dry_run": dry_run}
    if isinstance(spec := read_judge(judge), Scaled):
        raise LhcError(
            "scores answers, and cannot attribute failures", field="judge", remedy="Give 'rules' or a model."
        )
    if not isinstance(spec, Endpoint):
        _refuse_for_rules(categories=categories, budget=budget)
        signs = find_signs(episodes)
        records = {
            name: rules.attribute_by_rules(episodes.trajectory(name), signs.get(name, ()), clean) for name in names
        }
        folder = None if out is None or dry_run else _store_rules(episodes, records, user_path(out))
        rows = tabulate(episodes, chosen, records)
        return Attributions(rows, episodes, RULES, CATEGORIES, clean, folder, known_signs=signs, **given)

    kinds = {name: clean(meaning) for name, meaning in checked(categories).items()}
    spending: dict[str, Any] = {"budget": budget, "dry_run": dry_run, "concurrency": concurrency, "progress": progress}
    read = read_with_model(episodes, names, spec, attribution_form(kinds), out=out, redact=redact, **spending)
    rows = tabulate(episodes, chosen, read.records)
    return Attributions(rows, episodes, read.judge, kinds, clean, read.folder, read.estimate, **given)


def known_attributions(
    data: Episodes | Run, folder: Path | None = None, judge: str | None = None, redact: Redact | None = None
) -> Attributions:
    """What a model stored in `folder`, or in a default one; else the rules'. No model is called."""
    if folder is None and judge != RULES:
        episodes = by_gap(data)
        folders = folders_about(episodes, readable(episodes, failures(episodes, None, 0)), KIND)
        folder = next((one for one in folders if judge in (None, *read_identities(Store(one), "judges"))), None)
    if folder is None and judge not in (None, RULES):
        remedy = "Give the model's name, and as `attributions` the folder that the failure notebook had as `out`."
        raise LhcError("has stored no attributions of these failures", field="judge", remedy=remedy)
    return read_attributions(data, folder, judge=judge, redact=redact) if folder else attribute(data, redact=redact)


def _refuse_for_rules(**options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise LhcError("has no effect on the rules attributor", field=name, remedy="Name a model as the judge.")


def _store_rules(episodes: Episodes, records: Mapping[str, Record], folder: Path) -> Path:
    with writing(folder, kind=KIND) as writer:
        write_identity(writer, "judges", RULES, {"backend": RULES, "version": rules.VERSION})
        stored = latest(writer, RULES)
        for name, verdict in records.items():
            record = {"id": name, "judge": RULES, "episode_hash": content_hash(episodes.trajectory(name)), **verdict}
            if not record.items() <= stored.get(name, {}).items():
                writer.append(KIND, {**record, "time": now()})
    return folder
