"""The one table of released import paths. `lhc init` copies notebooks that use them, so each works for good."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A released module, and the modules that hold its names now. Both are below `lhc_core`.
MODULES = {
    "agents.context": "agents.episode",
    "agents.environments.database_families": "agents.environments.database",
    "agents.environments.files": "agents.environments.common",
    "agents.environments.text": "agents.environments.common",
    "agents.playing": "agents.rollout",
    "cli.auditing": "cli.results",
    "cli.baseline": "cli.tasks",
    "cli.checking": "cli.studies",
    "cli.comparison": "cli.results",
    "cli.contamination": "cli.results",
    "cli.export": "cli.results",
    "cli.horizon_tasks": "cli.tasks",
    "cli.locking": "cli.studies",
    "cli.new_task": "cli.tasks",
    "cli.sharing": "cli.journal",
    "client": "models.client models.faults models.replies",
    "client.chat": "models.client",
    "client.faults": "models.faults",
    "client.replies": "models.replies",
    "diagnostics": "analysis.audit.checks analysis.comparison analysis.contamination analysis.ranking",
    "diagnostics.checks": "analysis.audit.checks",
    "diagnostics.comparison": "analysis.comparison",
    "diagnostics.comparison_contrast": "analysis.contrast",
    "diagnostics.comparison_result": "analysis.comparison",
    "diagnostics.comparison_words": "analysis.words",
    "diagnostics.confounds": "analysis.audit.checks",
    "diagnostics.contamination": "analysis.contamination",
    "diagnostics.contamination.gap_styles": "analysis.contamination.gap_styles",
    "diagnostics.contamination.lineage": "analysis.contamination.lineage",
    "diagnostics.contamination.matching": "analysis.contamination.matching",
    "diagnostics.contamination.scan": "analysis.contamination.scan",
    "diagnostics.contamination.training": "analysis.contamination.training",
    "diagnostics.contamination.words": "analysis.contamination.words",
    "diagnostics.coverage": "analysis.audit.coverage",
    "diagnostics.decomposition": "analysis.decomposition",
    "diagnostics.defaults": "analysis.selection",
    "diagnostics.episode_audit": "analysis.reliability.lengths analysis.audit.episodes",
    "diagnostics.episode_causes": "analysis.causes",
    "diagnostics.episode_labels": "analysis.cause_labels",
    "diagnostics.episode_report": "analysis.reliability.report",
    "diagnostics.findings": "analysis.findings _util.text",
    "diagnostics.flip_sides": "analysis.flip_sides",
    "diagnostics.flip_table": "analysis.flips",
    "diagnostics.floor": "analysis.parser_floor",
    "diagnostics.followups": "analysis.followups",
    "diagnostics.inference": "analysis.audit.inference",
    "diagnostics.judge_labels": "analysis.judge_labels",
    "diagnostics.judge_panel": "analysis.judge_panel",
    "diagnostics.likeness": "analysis.audit.similarity",
    "diagnostics.ranking": "analysis.ranking",
    "diagnostics.repeats": "analysis.audit.repeats",
    "diagnostics.selection": "analysis.selection",
    "diagnostics.settings": "analysis.settings",
    "diagnostics.texts": "analysis.audit.texts",
    "diagnostics.truncation": "analysis.audit.texts",
    "diagnostics.variance": "analysis.replication",
    "errors": "_util.errors",
    "gates": "analysis.gates.plans analysis.gates.plan_power analysis.gates.verdicts",
    "gates.casting": "analysis.gates.roles",
    "gates.chances": "analysis.gates.plan_power",
    "gates.judge_checks": "analysis.gates.judge_checks",
    "gates.measures": "analysis.gates.measures",
    "gates.plans": "analysis.gates.plans",
    "gates.registration": "analysis.gates.registration",
    "gates.scope": "analysis.gates.scope",
    "gates.table": "analysis.gates.plans",
    "gates.verdicts": "analysis.gates.verdicts",
    "generation.prompts": "generation.workload",
    "hashing": "_util.hashing",
    "importers.cards": "importers.formats.scorecards",
    "importers.copies": "importers.merging",
    "importers.episodes.fields": "importers.fields",
    "importers.episodes.inspect_logs": "importers.formats.inspect_logs",
    "importers.episodes.joining": "importers.joining",
    "importers.episodes.jsonfiles": "importers.files importers.fields",
    "importers.episodes.labels": "importers.labels",
    "importers.episodes.loading": "importers.episodes",
    "importers.episodes.messages": "importers.messages",
    "importers.episodes.naming": "importers.naming",
    "importers.episodes.records": "importers.records",
    "importers.episodes.sources": "importers.discovery",
    "importers.episodes.tables": "importers.formats.tables importers.fields",
    "importers.episodes.tau_bench": "importers.formats.tau_bench",
    "importers.scorecards": "importers.formats.scorecards",
    "importers.tables": "importers.formats.tables",
    "journal.analyses": "journal.figures",
    "journal.arguments": "journal.recomputing",
    "journal.disclosure": "journal.archive",
    "journal.engine": "journal.execution",
    "journal.places": "journal.evidence",
    "journal.standing": "store.retractions",
    "judging.again": "judging._rejudge",
    "judging.attribution.categories": "judging.attribution.prompt",
    "judging.attribution.failures": "judging.attribution.results",
    "records": "store",
    "records.entries": "store.entries",
    "records.locks": "store.locks",
    "records.retractions": "store.retractions",
    "runs": "store.run store.folder",
    "runs.episodes": "store.episodes",
    "runs.folder": "store.folder",
    "runs.labels": "store.labels",
    "runs.model": "store.run",
    "runs.store": "store.jsonl",
    "scheduling": "runner",
    "scheduling.cluster": "runner.cluster",
    "scheduling.identity": "runner.preflight",
    "scheduling.loops": "runner.units",
    "scheduling.preflight": "runner.preflight",
    "scheduling.progress": "runner.progress",
    "scheduling.sessions": "runner.sessions",
    "scheduling.spending": "runner.spending",
    "scheduling.units": "runner.units",
    "servers": "models.local",
    "servers.adapter_check": "models.local.process",
    "servers.backends": "models.local.backends",
    "servers.child": "models.local.child",
    "servers.child.__main__": "models.local.child.__main__",
    "servers.child.attention": "models.local.child.attention",
    "servers.child.chat": "models.local.child.protocol",
    "servers.child.engine": "models.local.child.engine",
    "servers.child.mlx_server": "models.local.child.mlx_server",
    "servers.child.protocol": "models.local.child.protocol",
    "servers.child.sampling": "models.local.child.engine",
    "servers.child.tool_calls": "models.local.child.protocol",
    "servers.child.torch_server": "models.local.child.torch_server",
    "servers.files": "models.local.files",
    "servers.identity": "models.local.identity",
    "servers.options": "models.local.backends",
    "servers.process": "models.local.process",
    "servers.spawn": "models.local.spawn",
    "servers.tokens": "models.local.identity",
    "stats.horizon_levels": "analysis.horizon",
    "stats.paired": "analysis.contrast",
    "stats.reliability": "analysis.reliability.rates stats.clusters",
    "stats.reliability_alarms": "analysis.reliability.alarms",
    "stats.reliability_decay": "analysis.reliability.decay",
    "stats.reliability_lengths": "analysis.reliability.lengths store.episodes",
    "stats.reliability_pairs": "analysis.reliability.pairs",
    "study.agent_study": "study.studies",
    "study.base": "study.studies",
    "study.coherence": "study.studies",
    "tasks.conflicts": "tasks.checking",
    "tasks.stances": "tasks.checking",
    "tasks.wording": "tasks.phrases",
    "userfiles": "_util.files",
    "views": "display",
    "views.attribution": "display.attribution display.label_report analysis.failure_report",
    "views.explorer": "display.explorer",
    "views.flip_report": "display.flips",
    "views.horizon_figures": "display.horizon",
    "views.horizon_summary": "analysis.horizon_report",
    "views.judge_quality": "display.judges display.label_report display._released",
    "views.labelling": "display.labelling",
    "views.matched_inference": "display.matched_inference analysis.matched display._released",
    "views.reliability": "display.reliability",
    "views.replication": "display.replication display._released",
    "views.show": "display.show",
    "views.spreadsheet": "display.spreadsheet",
    "views.style": "display.style",
    "views.sweep_figures": "display._released",
    "views.sweep_summary": "analysis.sweep_summary",
    "views.task_page": "display.task_page",
    "views.trajectory": "display.trajectory display.viewer",
    "views.trajectory_inputs": "journal.steps",
    "views.verdict": "display.verdict analysis.sensitivity display._released",
    "views.word_diff": "display.word_diff",
    "workspace": "_util.workspace",
}
RENAMED = {
    "agents.episode.as_the_models_slip": "blame_bad_call",
    "judging.rubric.read_bits": "read_scores",
    "HasCalls": "Episodes",
    "HasOutcomes": "Data",
    "Here": "LocalExecutor",
    "Shelf": "TrajectoryStore",
    "take_apart": "decompose",
    "try_out": "smoke_test",
    "views.matched_inference.answer": "explain",
    "views.replication.answer": "replication_answer",
}


class _Moved(ModuleType):
    """Holds nothing itself: reading or setting a name reaches the module that has it now."""

    def _home(self, name: str) -> tuple[ModuleType, str] | None:
        if name.startswith("__") or (old := self.__name__.partition(".")[2]) + f".{name}" in MODULES:
            return None
        homes = (import_module(f"lhc_core.{new}") for new in MODULES[old].split())
        names = (name, RENAMED.get(f"{old}.{name}") or RENAMED.get(name))
        return next(((home, n) for home in homes for n in names if n and hasattr(home, n)), None)

    def __getattr__(self, name: str) -> Any:
        if home := self._home(name):
            return getattr(*home)
        if module := moved_module(f"{self.__name__}.{name}"):
            return module
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if home := self._home(name):
            setattr(*home, value)
        else:
            super().__setattr__(name, value)


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if _is_moved(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Moved(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _is_moved(name: str) -> bool:
    return name.startswith("lhc_core.") and name.partition(".")[2] in MODULES


def moved_module(name: str) -> ModuleType | None:
    return import_module(name) if _is_moved(name) else None


def renamed_in(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module that kept its path, which serves the names that it had."""

    def find(name: str) -> Any:
        if new := RENAMED.get(f"{module.partition('.')[2]}.{name}"):
            return getattr(sys.modules[module], new)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


sys.meta_path.insert(0, _Finder())
