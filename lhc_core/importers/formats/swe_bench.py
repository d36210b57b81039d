"""SWE-bench's reports, joined to the trajectories of SWE-agent, mini-swe-agent or OpenHands.

A run's files are found together: its trajectories, a report.json for each instance, and the report of the whole run.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.text import listed
from lhc_core.importers import fields
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind, Records
from lhc_core.importers.formats import common, openhands, swe_agent, tables
from lhc_core.store.jsonl import Record

_INSTANCE = re.compile(r"[\w.-]+__[\w.-]+-\d+")
_WITHIN_A_RUN = ("trajs", "trajectories", "logs", "results", "eval_outputs")
_KINDS = {"FAIL_TO_PASS": "test", "PASS_TO_PASS": "regression test"}
_NOT_APPLIED = {"name": "the patch applies", "passed": False}
_EMPTY = {"name": "there is a patch", "passed": False}


class _Traits(NamedTuple):
    """What shows that a report and trajectories are of one run."""

    place: Path
    names: set[str]
    tasks: set[str] | None  # None if they are not known without reading it all


def _is_trajectory(file: File) -> bool:
    named = file.suffix == ".traj" or file.name.endswith(".traj")
    mini = file.suffix == ".json" and file.has("trajectory_format", "messages", "info")
    return named or mini or file.has("instance_id", "history", "metadata")


def _is_report(file: File) -> bool:
    """Of a whole run; or by instance; or of one instance, whose folder names it."""
    if file.suffix != ".json" or not file.head.startswith("{") or not (outline := file.outline):
        return False
    by_instance = all("resolved" in inner and _INSTANCE.fullmatch(key) for key, inner in outline.items())
    one = file.has("resolved", "patch_successfully_applied")
    return by_instance or one or file.has("resolved_ids") or file.has("resolved", "no_generation")


def _instance(file: File) -> str:
    name = file.name.removesuffix(".traj")
    return file.path.resolve().parent.name if name in ("report", "trajectory") else name


def _place(file: File) -> Path:
    """The folder of its run; or the file itself, where one folder may hold several runs' files."""
    folder = file.path.parent
    if file.suffix == ".jsonl" or file.has("resolved_ids"):
        return file.path
    folder = folder.parent if folder.resolve().name == _instance(file) else folder
    return folder.parent if folder.name in _WITHIN_A_RUN else folder


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    runs = common.runs_by(filter(_is_trajectory, own), _place)
    reports = common.runs_by((file for file in own if not _is_trajectory(file)), _place)
    folders = {run.run for run in (*runs, *reports)}
    for file in every:
        if file.path.parent in folders and file.suffix == ".csv" and file.head.startswith("instance_id,resolved"):
            reports.append(replace(file, parts=(file,), run=file.path.parent))
    traits = {id(run): _traits(run) for run in (*reports, *runs)}
    homes: dict[Path | None, File] = {run.run: run for run in runs}  # by a report's place, the run that it is part of
    for report in sorted(reports, key=_is_whole):
        rivals = [other for other in reports if _is_whole(other) == _is_whole(report) and other.run != report.run]
        owner = _nearest(report, runs, traits)
        if owner and _nearest(owner, [report, *rivals], traits) is not report:
            owner = None
        details = (r for r in reports if _is_whole(report) and not _is_whole(r))  # of the same evaluation, by instance
        twins = (homes[r.run] for r in details if report.name in traits[id(r)].names or r.run == report.path.parent)
        homes.setdefault(report.run, next(twins, None) or owner or report)
    for home in {id(run): run for run in homes.values()}.values():
        parts = (part for report in reports if homes[report.run] is home for part in report.parts)
        yield replace(home, parts=(*(home.parts if _is_trajectory(home) else ()), *parts))


def _is_whole(report: File) -> bool:
    return report.run == report.path


def _traits(run: File) -> _Traits:
    """SWE-bench files its reports as MODEL.RUN.json, and under RUN/MODEL/."""
    place = (run.run or run.path).resolve()
    if _is_trajectory(run):
        _, first = next(iter(_trajectories(run.parts[:1])), ("", None))
        model = str(common.dig(first, "model")).replace("/", "__")
        return _Traits(place, {place.name, model}, None if place.is_file() else set(map(_instance, run.parts)))
    name = run.name if place.is_file() else f"{place.name}.{place.parent.name}"
    sides = (side for dot in re.finditer(r"\.", name) for side in (name[: dot.start()], name[dot.end() :]))
    return _Traits(place, {name, *sides}, set(_verdicts(run.parts, Options())[0]))


def _nearest(one: File, others: Sequence[File], traits: dict[int, _Traits]) -> File | None:
    """Of those that share an instance with it: the one of its name, else the closest. None if two fit equally."""
    own, fits = traits[id(one)], []
    for other in others:
        its = traits[id(other)]
        if own.tasks is None or its.tasks is None or own.tasks & its.tasks:
            fits.append(((len(own.names & its.names), len(os.path.commonpath([own.place, its.place]))), other))
    best = [other for fit, other in fits if fit == max(fit for fit, _ in fits)]
    return best[0] if len(best) == 1 else None


def _converted(raw: Record) -> Record:
    return openhands.convert(swe_agent.convert(raw))


def _trajectories(files: Sequence[File]) -> Records:
    for file in files:
        found = list(common.values_of([file])) if file.suffix != ".jsonl" else None
        if found and file.head.startswith("["):  # the first mini-swe-agent kept only the messages
            found = [(file.label, {"trajectory_format": "mini-swe-agent", "messages": [m for _, m in found]})]
        for where, record in common.each(found or common.values_of([file]), _converted):
            named = not isinstance(record, dict) or fields.named("task", record)
            yield where, record if named else {**record, "task": _instance(file)}


def _records(file: File, options: Options) -> Records:
    parts = file.parts or [file]
    logs, reports = [*filter(_is_trajectory, parts)], [part for part in parts if not _is_trajectory(part)]
    verdicts, solved = _verdicts(reports, options)
    shared: Record = {}
    seen, unjudged = set(), 0
    for where, record in _trajectories(logs):
        if isinstance(record, dict):
            task = str(record[fields.named("task", record)[0]])
            shared = shared or {key: record.get(key) for key in ("model", "scaffold", "settings_of_arm")}
            verdict = verdicts.get(task) or ({} if solved is None else {"success": task in solved})
            unjudged += not verdict and not fields.named("success", record)
            record |= _outcome(verdict, record.get("error")) if verdict else {}
            seen.add(task)
        yield where, record
    if not logs and not verdicts:
        remedy = "Load it with the trajectories, or with the report.json of each instance."
        raise OtherKind("does not say which instances were tried and not resolved", file=file.label, remedy=remedy)
    for task, verdict in verdicts.items():
        if task not in seen:
            yield task, {**shared, "task": task, **_outcome(verdict, None)}
    if logs and reports:
        alone = f", where {n:,} instances have no trajectory" if (n := len(verdicts.keys() - seen)) else ""
        options.notes.append(
            f"{file.label}: the outcomes are from {listed((r.label for r in reports), most=2)}{alone}."
        )
    if unjudged and not options.joined and not options.columns.get("success"):
        text = f"{file.label}: {unjudged:,} trajectories are in no SWE-bench report that is known to be this run's."
        options.notes.append(Alert(f"{text} Put its report in the run's folder, or give it as outcomes=."))


def _outcome(verdict: Record, died: str | None) -> Record:
    """An agent whose provider or sandbox failed never got to finish, unless it had solved the task by then."""
    error = verdict.get("error") or (None if verdict.get("success") else died)
    outcome = {"success": None if error else verdict.get("success"), "error": error}
    return {**verdict, **outcome, **common.checked(verdict.get("checks", [])), **common.by_program("SWE-bench's tests")}


def _verdicts(reports: Sequence[File], options: Options) -> tuple[dict[str, Record], set[str] | None]:
    """By instance; and the resolved instances, where a list names only those."""
    verdicts: dict[str, Record] = {}
    solved, clashes = None, set()
    for file in sorted(reports, key=lambda file: file.name == "report"):  # an instance's own report has the last word
        if file.has("resolved", "no_generation"):
            lists = file.value()
            solved = set(lists["resolved"])
            tried = [*lists["no_generation"], *lists["generated"]] if "generated" in lists else []
            found = {task: {"success": task in solved} for task in tried}
        else:
            found = _of_run(file, options) if file.has("resolved_ids") else _by_instance(file, options)
        for task, verdict in found.items():
            if {verdicts.get(task, {}).get("success"), verdict.get("success")} == {True, False}:
                clashes.add(task)
            verdicts[task] = verdicts.get(task, {}) | verdict
    if clashes:
        text = f"The reports of {reports[0].label} disagree on {listed(sorted(clashes), most=3)}"
        options.notes.append(Alert(f"{text}. An instance's own report.json counts, and otherwise the last one read."))
    return verdicts, solved


def _of_run(file: File, options: Options) -> dict[str, Record]:
    """`submitted_ids` lists every prediction, evaluated or not."""
    report = file.value()
    kinds: dict[str, Record] = {
        "error_ids": {"error": "SWE-bench could not evaluate it"},
        "unresolved_ids": {"success": False},
        "empty_patch_ids": {"success": False, "error": None, "checks": [_EMPTY]},
        "infra_failure_ids": {"error": "SWE-bench's environment failed"},
        "resolved_ids": {"success": True, "error": None},
    }
    found: dict[str, Record] = {}
    for kind, verdict in kinds.items():
        found |= {task: found.get(task, {}) | verdict for task in report.get(kind) or ()}
    for task in report.get("error_ids") or ():
        logs = file.beside(f"logs/run_evaluation/*/*/{task}/run_instance.log") if _INSTANCE.fullmatch(task) else []
        own = [log for log in logs if file.name == f"{log.path.parts[-3]}.{log.path.parts[-4]}"]
        if any(b"Patch Apply Failed" in log.content() for log in own):
            found[task] = {"success": False, "checks": [_NOT_APPLIED]}
    resolved = len(report["resolved_ids"])
    common.check_total(options, file.label, "resolved instances", report.get("resolved_instances"), resolved)
    scored = sum(not verdict.get("error") for verdict in found.values())
    if (total := report.get("total_instances") or 0) > scored:
        text = f"{file.label}: {total - scored:,} of its {total:,} instances were not submitted or not evaluated"
        theirs = f"SWE-bench counts them as unresolved, which gives {resolved / total:.1%}"
        options.notes.append(Alert(f"{text}, and are in no rate here. {theirs}. A patch that does not apply is one."))
    return dict(sorted(found.items()))


def _by_instance(file: File, options: Options) -> dict[str, Record]:
    if file.suffix == ".csv":
        rows = [row for _, row in tables.records(file, replace(options, mapped=True)) if isinstance(row, dict)]
        return {row["instance_id"]: {"success": fields.outcome(row["resolved"], None)} for row in rows}
    try:
        reports = file.value()
    except LhcError as error:
        return {_instance(file): {"error": f"its report {error.problem}"}}
    return {task: _verdict(r) for task, r in ({_instance(file): reports} if "resolved" in reports else reports).items()}


def _verdict(report: Record) -> Record:
    tests = report.get("tests_status") or {}
    checks = [
        {"name": name, "passed": ending == "success", "kind": kind}
        for group, kind in _KINDS.items()
        for ending in ("failure", "success")
        for name in common.dig(tests, f"{group}.{ending}") or ()
    ]
    if report.get("patch_successfully_applied") is False:
        checks.append(_NOT_APPLIED if report.get("patch_exists") else _EMPTY)
    error = {"error": report.get("infra_failure_reason") or "its environment failed"}
    spent = {ours: report[theirs] for ours, theirs in (("cost", "cost"), ("steps", "api_calls")) if theirs in report}
    verdict = {"success": report["resolved"], **({"checks": checks} if checks else {}), **spent}
    return verdict | (error if report.get("infra_failure") else {})


FORMAT = Format(
    (*common.JSON, ".traj"),
    lambda file: _is_trajectory(file) or _is_report(file),
    _records,
    gather=_gather,
    as_written=common.when_mapped,
    name="SWE-bench",
)
