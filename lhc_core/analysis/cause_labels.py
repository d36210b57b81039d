"""An attributor scored against labels that the user brings, or gives blind in the notebook."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.text import counted, listed
from lhc_core.analysis.reliability.rates import ESTIMATE, cells, clusters_of, share_interval
from lhc_core.importers.labels import KEYS, read_labels
from lhc_core.judging.attribution import Attributions
from lhc_core.judging.attribution.prompt import UNATTRIBUTED, fold
from lhc_core.judging.attribution.results import READ, default_folder, failures, folders_about, hashes, owners, readable
from lhc_core.stats.agreement import cohen_kappa
from lhc_core.stats.verdict import too_few
from lhc_core.store.episodes import step_numbers
from lhc_core.store.jsonl import Store, is_run_folder
from lhc_core.store.labels import KIND, LabelBook, Labels, Scheme, label_records, stratified_sample

BLIND = Scheme(table="attribution_labels", key="id", fields=("category", "step"))


@dataclass(frozen=True)
class LabelScore:
    table: pd.DataFrame  # measure, right, of, estimate, low, high, tasks, when_attributed, note
    pairs: pd.DataFrame  # a row per labelled episode: the attribution beside the label
    notes: list[str]

    @property
    def sentence(self) -> str:
        parts = (f"{row.measure} {row.right} of {row.of}" for row in self.table.itertuples())
        return f"Against the labels: {'; '.join(parts)}."

    def confusion(self) -> pd.DataFrame:
        """The labelled category by row, and the attributed one by column."""
        pairs = self.pairs.dropna(subset="label_category")
        return pd.crosstab(pairs["label_category"].rename("label"), pairs["category"].fillna(UNATTRIBUTED))


def score_labels(found: Attributions, labels: Any) -> LabelScore:
    """Coverage, step accuracy (exact and within one) and category accuracy, with intervals over clusters.

    `labels` is a file or a DataFrame. An unattributed episode counts as a miss; `when_attributed` leaves those out.
    """
    given, notes = _by_episode(found, read_labels(labels))
    pairs = _clustered(found)[found.table["id"].isin(list(given)) & found.table["status"].isin(READ)].copy()
    if pairs.empty:
        raise LhcError("no labelled episode is a failure that was read", field="labels", remedy=found.coverage_line())
    if left := len(given) - len(pairs):
        notes.append(f"Not scored: {counted(left, 'labelled episode')} that succeeded, or that the judge has not read.")
    for name, kind in {"step": "Int64", "message": "Int64", "category": object}.items():
        pairs[f"label_{name}"] = pd.Series([given[i][0][name] for i in pairs["id"]], index=pairs.index, dtype=kind)
    hits = {"coverage": pairs["status"] == "attributed"}
    for unit in ("step", "message"):
        distance = (pairs[unit] - pairs[f"label_{unit}"]).abs()[pairs[f"label_{unit}"].notna()]
        hits |= {f"{unit}, exact": distance == 0, f"{unit}, within one": distance <= 1}
    if any(len(given[name]) > 1 for name in pairs["id"]):
        steps = pairs.loc[pairs["label_step"].notna(), ["id", "step"]]
        among = [pd.notna(step) and step in [label["step"] for label in given[i]] for i, step in steps.to_numpy()]
        hits["step, any that is labelled"] = pd.Series(among, index=steps.index, dtype=bool)
    kinds = pairs["label_category"].dropna()
    foreign = sorted(set(kinds[~kinds.map(fold).isin(list(map(fold, found.categories)))]))
    if len(foreign) < kinds.nunique():
        hits["category"] = kinds.map(fold) == pairs.loc[kinds.index, "category"].map(fold, na_action="ignore")
    if foreign:
        effect = "they count as misses" if "category" in hits else "categories are not scored"
        notes.append(
            f"The labels use categories that the attributor does not have ({listed(foreign, most=4)}), so {effect}. "
            "Give a model judge yours, with categories=."
        )
    rows = [_measure(name, right.fillna(False).astype(bool), pairs) for name, right in hits.items() if len(right)]
    table = pd.DataFrame(rows, columns=["measure", "right", "of", *ESTIMATE, "when_attributed", "note"])
    kept = ["id", "status", "step", "label_step", "message", "label_message", "category", "label_category"]
    return LabelScore(table, pairs[kept].reset_index(drop=True), notes)


def _failed(found: Attributions) -> list[str]:
    return readable(found.episodes, failures(found.episodes, None, 0))


def cause_folders(found: Attributions) -> list[Path]:
    """Where labels of these failures are kept by default. New ones go into the first."""
    return folders_about(found.episodes, _failed(found), KIND) or [default_folder(found.episodes, KIND)]


def blind_sample(found: Attributions, size: int, seed: int = 0) -> dict[str, str]:
    """Failures to label, whatever the attributor made of them: each item's id, and its episode's.

    An item's id follows the content, so that a label does not outlive a change in its episode.
    """
    outcomes, rows = found.episodes.outcomes, found.table[found.table["status"] != "no messages"]
    asked = rows[rows["status"] != "not asked"]
    failed = outcomes[outcomes["id"].isin((asked if len(asked) else rows)["id"])]
    names = stratified_sample(failed, size, strata=["arm", "domain"], seed=seed)["id"] if len(failed) else ()
    return {f"{name}#{content}": name for name, content in hashes(found.episodes, names).items()}


def episode_of(item: str) -> str:
    return item.rpartition("#")[0]


def cause_book(found: Attributions, folders: Sequence[Path], size: int, seed: int = 0) -> LabelBook:
    """The sample, with the labels that `folders` hold of any failure. Those labelled under an earlier id lead it."""
    now, home = hashes(found.episodes, _failed(found)), folders[0] if folders else default_folder(found.episodes, KIND)
    kept = (r[BLIND.key] for folder in filter(is_run_folder, folders) for r in label_records(BLIND, Store(folder)))
    owner = owners(((episode_of(item), item.rpartition("#")[2]) for item in kept), now)
    aliases = {f"{old}#{content}": f"{name}#{content}" for (old, content), name in owner.items() if old != name}
    sample = list(dict.fromkeys([*aliases.values(), *blind_sample(found, size, seed)]))[:size]
    others = {f"{name}#{content}": home for name, content in now.items()}
    return LabelBook(BLIND, dict.fromkeys(sample, home), others=others, more=folders[1:], aliases=aliases)


def blind_agreement(found: Attributions, labels: Labels, items: object = None) -> pd.DataFrame:
    """Cohen's kappa on the primary category: between each two labellers, and of their final labels with the attributor.

    An abstention is no category, so the attributor's row is over the failures to which it gave one. Steps are compared
    wherever both sides have one, so a dispute over either leaves the other alone. `items` is not needed.
    """
    outcomes, final = found.episodes.outcomes, labels.by_field()
    cluster = clusters_of(outcomes).set_axis(outcomes["id"])
    named = found.table.set_index("id")[["category", "step"]].reindex(final.index.map(episode_of)).set_axis(final.index)
    pairs = {" and ".join(names): frames for names, frames in labels.pairs().items()}
    rows = []
    for between, (one, other) in {**pairs, f"the labels and {found.judge}": (final, named)}.items():
        both, placed = (one[name].notna() & other[name].notna() for name in BLIND.fields)
        clusters = cluster[one.index.map(episode_of)].to_numpy()
        kappa = cohen_kappa(one["category"], other["category"], groups=clusters)
        same_step = (one["step"][placed] == other["step"][placed]).mean() if placed.any() else None
        note = too_few(len(set(clusters[both]))) or (
            "undefined: one category throughout" if pd.isna(kappa.kappa) else ""
        )
        rows.append((between, kappa.n, *kappa[:4], same_step, note, int(placed.sum())))
    columns = ["between", "failures", "kappa", "low", "high", "same_category", "same_step", "note", "steps_compared"]
    return pd.DataFrame(rows, columns=columns)


def _clustered(found: Attributions) -> pd.DataFrame:
    outcomes = found.episodes.outcomes
    return found.table.assign(cluster=found.table["id"].map(clusters_of(outcomes).set_axis(outcomes["id"])))


def _measure(name: str, right: pd.Series, pairs: pd.DataFrame) -> dict[str, Any]:
    rows = pairs.loc[right.index]
    share = share_interval(right, rows["cluster"])
    answered = None if name == "coverage" else right[rows["status"] == "attributed"].mean()
    counts = {"measure": name, "right": int(right.sum()), "of": len(right)}
    return {**counts, **cells(share), "when_attributed": answered, "note": too_few(share.n)}


def _by_episode(found: Attributions, labels: pd.DataFrame) -> tuple[dict[str, list[dict[str, Any]]], list[str]]:
    """Each episode's labels. One that counts messages gets the step that its message lies in."""
    outcomes = found.episodes.outcomes
    indexes: dict[tuple[str, ...], dict[tuple[str, ...], list[str]]] = {}
    given: dict[str, list[dict[str, Any]]] = defaultdict(list)
    strays = []

    def matches(label: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
        if keys not in indexes:
            indexes[keys] = defaultdict(list)
            for name, *values in zip(outcomes["id"], *(outcomes[key] for key in keys), strict=True):
                indexes[keys][tuple(map(str, values))].append(name)
        return indexes[keys].get(tuple(label[key] for key in keys), [])

    for label in labels.to_dict("records"):
        keys = ("id",) if label["id"] else tuple(key for key in KEYS if label[key] is not None)
        names = matches(label, keys) or (matches({"episode": label["id"]}, ("episode",)) if label["id"] else [])
        if len(names) > 1:
            problem = f"fits {len(names)} episodes ({listed(names, most=3)})"
            raise LhcError(problem, file=label["file"], field=label["where"], remedy="Add the arm and the trial.")
        if names:
            given[names[0]].append(_placed(found, names[0], label))
        else:
            strays.append(label["where"])
    if not given:
        remedy = f"Name episodes as `outcomes` does, like id {outcomes['id'].iloc[0]!r}."
        raise LhcError("no label fits any episode", file=labels["file"].iloc[0], remedy=remedy)
    return given, [f"No episode fits {counted(len(strays), 'label')}: {listed(strays, most=3)}."] if strays else []


def _placed(found: Attributions, name: str, label: dict[str, Any]) -> dict[str, Any]:
    if name not in found.episodes.places:
        return label
    steps = step_numbers(found.episodes.trajectory(name).messages)
    for unit, most in {"message": len(steps), "step": steps[-1]}.items():
        if label[unit] is not None and label[unit] > most:
            raise LhcError(
                f"names {unit} {label[unit]}, and {name} has {most}",
                file=label["file"],
                field=label["where"],
                remedy="A step is one turn of the agent. If the labels count messages, call the column `message`.",
            )
    return label if label["message"] is None else {**label, "step": steps[label["message"] - 1]}
