"""The values that gates take from checks on the judge: judging a sample again, and a person's labels.

Each comes from the run itself, or from an audit in the form that LHC publishes.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Annotated, Any

import pandas as pd
from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from lhc_core._util.errors import LhcError
from lhc_core._util.files import parse_json, read_text, validate
from lhc_core._util.workspace import StrPath, shown
from lhc_core.analysis.gates.measures import NoInput, Reading
from lhc_core.analysis.gates.plans import TOLERANCE, Gate
from lhc_core.analysis.judge_labels import judge_misses, labels_of
from lhc_core.stats.agreement import miss_rate
from lhc_core.store.attempts import Attempts
from lhc_core.store.jsonl import is_run_folder
from lhc_core.store.run import Run

AuditSource = StrPath | Mapping[str, Any]
MAX_AUDIT = 256 << 20  # bytes
_CELL = ["task", "gap", "trial"]


class _Foreign(BaseModel):
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, coerce_numbers_to_str=True)


class _Sample(_Foreign):
    model: str
    task: str = Field(alias="task_id")
    gap: str = Field(alias="gap_mode")
    trial: int
    first: float = Field(alias="original_score")
    again: float | None = Field(None, alias="rejudged_score")
    decision: str | None = None
    revised: bool = False


class Audit(_Foreign):
    shift: Annotated[float, Field(ge=0)] | None = Field(None, alias="judge_stability_max_shift")
    rejudged: Annotated[int, Field(ge=0)] | None = Field(
        None, validation_alias=AliasChoices("judge_stability_n_samples", "n_samples")
    )
    miss_rate: Annotated[float, Field(ge=0, le=1)] | None = Field(None, alias="manual_audit_miss_rate")
    labelled: Annotated[int, Field(ge=0)] | None = Field(None, alias="audited_task_trials")
    samples: list[_Sample] = []


def read_audits(sources: AuditSource | Iterable[AuditSource] | None) -> tuple[list[Audit], list[StrPath]]:
    """The audits among `sources`, and the folders of labels."""
    if sources is not None and (isinstance(sources, str | Mapping) or not isinstance(sources, Iterable)):
        sources = [sources]
    audits, folders = [], []
    for source in () if sources is None else sources:
        if not isinstance(source, str | PathLike | Mapping):
            raise LhcError(f"holds a {type(source).__name__}", field="audits", remedy="Give paths or mappings.")
        if not isinstance(source, Mapping) and is_run_folder(source):
            folders.append(source)
            continue
        label = "audits" if isinstance(source, Mapping) else shown(source)
        data = (
            dict(source) if isinstance(source, Mapping) else parse_json(read_text(source, max_bytes=MAX_AUDIT), label)
        )
        audit = validate(Audit, data, label)
        if audit.shift is None and audit.miss_rate is None:
            raise LhcError(
                "is not an audit of a judge",
                file=label,
                remedy="Give judge_stability_max_shift (with n_samples), manual_audit_miss_rate (with "
                "audited_task_trials), or both.",
            )
        audits.append(audit)
    return audits, folders


def rejudged_scores(run: Attempts) -> pd.DataFrame:
    """A row per response that the run's own judge was asked about again: arm, first and again."""
    if not isinstance(run, Run):
        return pd.DataFrame(columns=["arm", "first", "again"])
    later = run.judgements[(run.judgements["repeat"] > 0) & (run.judgements["status"] == "ok")]
    later = later.sort_values("repeat").drop_duplicates(["response_id", "judge"])  # asking a third time undoes nothing
    first = run.scores[run.scores["status"] == "ok"].rename(columns={"score": "first", "id": "response_id"})
    return first.merge(later.rename(columns={"score": "again"}), on=["response_id", "judge"])[["arm", "first", "again"]]


def labelled_sample(run: Run, folders: Iterable[StrPath] = ()) -> tuple[int, int] | None:
    """On how many responses the judge disagrees with the labels in the run's folder and in `folders`, of how many."""
    found = judge_misses(run, labels_of(run, folders))
    return (found.misses, found.n) if found.n else None


@dataclass(frozen=True)
class JudgeChecks:
    run: Attempts
    audits: list[Audit]
    label_folders: list[StrPath]  # labels of imported responses have no run folder to lie in
    arms: list[str]  # those with a role

    def read(self, gate: Gate) -> Reading:
        """The least favourable of the readings that can be had."""
        ways: list[Callable[[], Reading]]
        if gate.measure == "rejudge_shift":
            given = [audit for audit in self.audits if audit.shift is not None]
            ways = [partial(self._audited_shift, gate, audit) for audit in given]
            ways.append(lambda: self._shift(gate, rejudged_scores(self.run)))
        else:
            given = [audit for audit in self.audits if audit.miss_rate is not None]
            ways = [*(partial(self._audited_labels, audit) for audit in given), self._own_labels]
        readings, absences = [], []
        for way in ways:
            try:
                readings.append(way())
            except NoInput as absence:
                absences.append(absence)
        if not readings:
            raise absences[0]
        return min(readings, key=lambda reading: (round(gate.slack(reading.value), 9), -len(reading.detail)))

    def _shift(self, gate: Gate, sample: pd.DataFrame) -> Reading:
        if sample.empty:
            raise NoInput(f"nothing was judged again. Call lhc.rejudge(run, sample={gate.sample:g}), or give audits=")
        if absent := [arm for arm in self.arms if arm not in set(sample["arm"])]:
            raise NoInput(f"no response of {', '.join(absent)} was judged again")
        size = self._enough(gate, len(sample), sample["arm"].unique())
        shifts = (sample["again"] - sample["first"]).groupby(sample["arm"]).mean().abs()
        return Reading(float(shifts.max()), f"{size}; {(sample['again'] != sample['first']).sum()} changed")

    def _enough(self, gate: Gate, size: int, arms: Iterable[str]) -> str:
        scores = self.run.attempts
        total = int(((scores["status"] == "ok") & scores["arm"].isin(list(arms))).sum())
        text = f"{size:,} of {total:,} responses were judged again"
        if size < max(1, math.ceil(gate.sample * total - TOLERANCE)):
            raise NoInput(f"{text}, which is less than {gate.sample:.0%}")
        return text

    def _audited_shift(self, gate: Gate, audit: Audit) -> Reading:
        if audit.samples:
            return self._shift(gate, self._of_this_run(audit).dropna(subset="again"))
        size = "no sample size" if audit.rejudged is None else self._enough(gate, audit.rejudged, self.run.identities)
        return Reading(audit.shift or 0.0, f"as stated: {size}")

    def _own_labels(self) -> Reading:
        if not isinstance(self.run, Run) or (counts := labelled_sample(self.run, self.label_folders)) is None:
            raise NoInput(
                "nobody has labelled a sample. Label one in the flips notebook (for imported files, then give "
                "audits='results/labels'), or give an audit file"
            )
        return _disagreement(*counts)

    def _audited_labels(self, audit: Audit) -> Reading:
        if audit.samples:
            sample = self._of_this_run(audit).dropna(subset="decision")
            sample = sample[~sample["decision"].str.startswith("skip")]
            rate, detail, _ = _disagreement(int((sample["decision"] != "agree").sum()), len(sample))
            revised = f"; {sample['revised'].sum()} of them had been revised" if sample["revised"].any() else ""
            return Reading(rate, detail + revised)
        rate = audit.miss_rate or 0.0
        if audit.labelled is None:
            return Reading(rate, "as stated: no sample size, so no bound")
        return Reading(rate, f"as stated: {_disagreement(round(rate * audit.labelled), audit.labelled).detail}")

    def _of_this_run(self, audit: Audit) -> pd.DataFrame:
        """The audit's samples, for each arm whose own scores are exactly those that the audit started from."""
        samples = pd.DataFrame([sample.model_dump() for sample in audit.samples])
        kept = []
        for arm, scores in self.run.attempts.groupby("arm", sort=False):
            own = samples[samples["model"].isin([arm, self.run.original_name(arm)])]
            own = own.merge(scores[["arm", *_CELL, "score"]], on=_CELL, how="left")
            if len(own) and (own["first"] == own["score"]).all():
                kept.append(own)
        if not kept:
            raise NoInput("the audit was made on other responses than this run's")
        return pd.concat(kept)


def _disagreement(wrong: int, labels: int) -> Reading:
    if labels == 0:
        raise NoInput("the audit holds no label")
    bound = miss_rate(wrong, labels).bound
    return Reading(
        wrong / labels, f"{wrong} of {labels} labels disagree, which allows a true rate of up to {bound:.0%}"
    )
