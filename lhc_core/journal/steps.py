"""The steps of a notebook that make requests or read its parameters, each recorded in its entry."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import lhc_core as lhc
from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.plugins import Plugin
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.analysis.carry_over import Seen, seen_in
from lhc_core.analysis.decomposition import served_alike
from lhc_core.analysis.followups import control_study, restart_study
from lhc_core.analysis.gates.plans import read_plan
from lhc_core.analysis.gates.roles import fill_roles
from lhc_core.analysis.gates.verdicts import Verdict
from lhc_core.analysis.label_report import label_folders
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.selection import choose_pair
from lhc_core.importers.episodes import load_episodes
from lhc_core.journal.entry import Entry
from lhc_core.judging.attribution import Attributions
from lhc_core.judging.attribution.attributing import known_attributions
from lhc_core.store.jsonl import is_run_folder
from lhc_core.store.run import Run
from lhc_core.study import Study

Arms = dict[str, str | None]  # by role


def _listed(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def own_function(given: Any, field: str) -> Callable[..., Any] | None:
    """A function of the user's: itself, or `module:name` for a file at the workspace's root or an installed module."""
    if given is None or callable(given):
        return given
    try:
        return Plugin(str(given), workspace.root()).load()
    except LhcError as error:
        remedy = "Write it like my_file:my_function, with my_file.py at the workspace's root."
        raise LhcError(error.problem, field=field, remedy=remedy) from None


class NotebookEntry(Entry):
    """What `lhc.open_entry` returns. A step whose parameters are left empty does nothing, so no cell needs an `if`."""

    def optional(self, path: StrPath | None) -> Path | None:
        """`path(path)`, or None for a parameter that was left empty."""
        return self.path(path) if path else None

    def existing(self, path: StrPath | None) -> Path | None:
        """`path(path)` if there is anything there."""
        return found if (found := self.optional(path)) and found.exists() else None

    def plan(self, plan: str | None) -> Path | None:
        """The file of a plan that is given by its path or its name."""
        return read_plan(plan).file if plan else None

    def function(self, given: Any, field: str = "function") -> Callable[..., Any] | None:
        """The function that the parameter `field` names as `module:name`."""
        return own_function(given, field)

    def load_logs(self, runs: StrPath | Iterable[StrPath], options: Mapping[str, Any] | None = None) -> Any:
        """The episodes in `runs`, or the coherence run if it is one. `options` is a notebook's `load_options`."""
        if not isinstance(options or {}, Mapping):
            raise LhcError(f"is {options!r}", field="load_options", remedy='Write it like {"threshold": 0.9}.')
        options = dict(options or {})
        known = [p.name for p in inspect.signature(load_episodes).parameters.values() if p.kind == p.KEYWORD_ONLY]
        for name in options.keys() - set(known):
            raise LhcError(f"{name!r} is not an option", field="load_options", remedy=suggest(name, known))
        if isinstance(options.get("outcomes"), str):
            options["outcomes"] = self.path(options["outcomes"])
        if "mapping" in options:
            options["mapping"] = own_function(options["mapping"], "mapping")
        episodes = self.load_episodes(runs, **options)
        if options.keys() - {"facts"} or any(
            source.judge is None for source in episodes.sources
        ):  # only responses have a judge
            return episodes
        with warnings.catch_warnings(action="ignore"):  # they have just been given
            return self.load(runs, **options)

    def sweep(self, study: StrPath, *, out: StrPath | None = None) -> Run:
        """`lhc.sweep`, recording the study, the files that it names, and the run."""
        for path in [study, *Study.read(self.path(study)).files()]:
            self.uses(path, may_change=True)
        return self.wrote(lhc.sweep(self.path(study), out=self.optional(out)))

    def sweep_or_load(
        self,
        study: StrPath | None,
        runs: StrPath | Iterable[StrPath],
        *,
        out: StrPath | None = None,
        judge: str | None = None,
    ) -> Run:
        """`sweep` if there is a study, and otherwise `load`."""
        if out and not study:
            raise LhcError("belongs to a study", field="out", remedy="Give `study` too, or use `runs`.")
        return self.sweep(study, out=out).judged_by(judge) if study else self.load(runs, judge=judge)

    def seen(self, run: Run, study: StrPath) -> Seen | None:
        """Which tasks are in the study's `training`. Those files are no evidence, so `lhc pack` never shares them."""
        with (plan := Study.read(self.path(study))).errors():
            return seen_in(run, map(plan.path, plan.training)) if plan.training else None

    def load_with_control(
        self,
        runs: StrPath | Iterable[StrPath],
        arms: Arms,
        *,
        run_control: bool,
        changes: Mapping[str, Any] | None = None,
        study: StrPath | None = None,
        out: StrPath | None = None,
        **options: Any,
    ) -> tuple[Run, Arms]:
        """`load`, after running the control arm if that is asked for and needed. `arms` comes back with it."""
        run, study = self.load(runs, **options), study and self.uses(study, may_change=True)
        pair = choose_pair(run, arms["candidate"], arms["base"])
        if not (run_control and pair) or served_alike(run, *pair):
            return run, arms
        added = self.wrote(lhc.sweep(control_study(run, *pair, study=study, changes=changes), out=self.optional(out)))
        roles = {"candidate": pair[0], "base": pair[1], "control": next(iter(added.arms))}
        return self.load([*_listed(runs), added.sources[0].path], **options), arms | roles

    def load_or_replicate(
        self,
        runs: StrPath | Iterable[StrPath],
        *,
        study: StrPath | None = None,
        arm: str | None = None,
        out: StrPath | None = None,
        judge: str | None = None,
        **options: Any,
    ) -> Run:
        """`load`; or, given a study, a live run of one of its arms with and without restarts."""
        if study:
            planned = restart_study(self.uses(study, may_change=True), arm)
            return self.wrote(lhc.sweep(planned, out=self.optional(out))).judged_by(judge)
        if arm or out:
            remedy = "Give the parameter `study` too, or remove them."
            raise LhcError("arm and out belong to a live test", remedy=remedy)
        return self.load(runs, judge=judge, **options)

    def rejudge(
        self,
        run: Run,
        judge: Any = None,
        *,
        sample: float | None = None,
        seed: int = 0,
        checks: StrPath | None = None,
        out: StrPath | None = None,
    ) -> Run:
        """`lhc.rejudge`, given another judge or a sample. The run's scores stay those of the judge that it had."""
        if not (judge or sample):
            return run
        files: dict[str, Any] = {"checks": self.uses(checks) if checks else None, "out": self.optional(out)}
        return self.wrote(replace(lhc.rejudge(run, judge, sample=sample, seed=seed, **files), judge=run.judge))

    def ask(self, data: Any, question: str | None, judge: Any, **options: Any) -> Any:
        """`lhc.ask`, given a question. Its stored answers are recorded as the figure `question`."""
        if not question:
            return Missing("No question was given.")
        answers = lhc.ask(data, question, judge, **options)
        if answers.folder and not options.get("dry_run"):
            chosen = {name: options[name] for name in ("sample", "seed") if name in options}
            self.compute("question", lhc.read_answers, data, self.wrote(answers.folder), judge=answers.judge, **chosen)
        return answers

    def load_to_label(
        self,
        runs: StrPath | Iterable[StrPath],
        *,
        causes: bool,
        judge: str | None = None,
        attributions: StrPath | None = None,
        redact: Any = None,
        load_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Run | Attributions:
        """A run of responses; or, for agent logs and with `causes`, the attributions that need no request."""
        data = self.load_logs(runs, load_options) if causes or load_options else self.load(runs, **options)
        if isinstance(data, Run) and not causes:
            return data.judged_by(judge)
        return self.uses(known_attributions(data, self.optional(attributions), judge, own_function(redact, "redact")))

    def label_folders(self, data: Run | Attributions, folder: StrPath | None) -> list[Path]:
        """`folder`, or else the default places of labels of `data`, as far as they exist."""
        return [path for path in label_folders(data, self.optional(folder)) if is_run_folder(path)]

    def decide(
        self, run: Run, plan: str | None, *, audits: StrPath | Iterable[StrPath] = (), labels: Any = None, **arms: Any
    ) -> Verdict:
        """`lhc.decide`, recorded as the figure `verdict`. `arms` are by role, and None leaves one open."""
        given = {role: arm for role, arm in arms.items() if arm is not None}
        roles = fill_roles(run, read_plan(plan), given) if plan else given
        options: dict[str, Any] = {"roles": roles, "audits": [self.path(path) for path in _listed(audits)]}
        if labels is not None:
            options["labels"] = self.path(labels) if labels and user_path(labels).exists() else labels
        return self.compute("verdict", lhc.decide, run, *filter(None, [self.plan(plan)]), **options)


def load(entry: NotebookEntry, runs: Any, options: Mapping[str, Any] | None) -> Any:
    """As released notebooks call it."""
    return entry.load_logs(runs, options)
