"""The functions that `lhc verify` may call. An entry can come from a stranger, so it names one of these or none.

Each only reads its arguments. Entries store the name alone: a name stays here for good, while its module may change.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

ANALYSES = {
    "audit": "lhc_core.diagnostics",
    "audit_episodes": "lhc_core.diagnostics.episode_audit",
    "beats_all": "lhc_core.diagnostics.ranking",
    "break_levels": "lhc_core.stats.horizon_levels",
    "compare": "lhc_core.diagnostics.comparison",
    "decide": "lhc_core.gates",
    "failure_shares": "lhc_core.diagnostics.episode_causes",
    "flips": "lhc_core.diagnostics.flip_table",
    "horizon_leaderboard": "lhc_core.stats.horizon_levels",
    "judge_agreement": "lhc_core.diagnostics.judge_panel",
    "judge_stability": "lhc_core.diagnostics.judge_panel",
    "label_agreement": "lhc_core.diagnostics.judge_labels",
    "leaderboard": "lhc_core.diagnostics.ranking",
    "overlap": "lhc_core.diagnostics",
    "parser_floor": "lhc_core.diagnostics.floor",
    "pass_at_k": "lhc_core.stats.reliability",
    "pass_hat_k": "lhc_core.stats.reliability",
    "ranks": "lhc_core.diagnostics.ranking",
    "reliability_report": "lhc_core.diagnostics.episode_report",
    "repeat_summary": "lhc_core.diagnostics.variance",
    "rerun_differences": "lhc_core.diagnostics.variance",
    "success_by_level": "lhc_core.stats.horizon_levels",
    "take_apart": "lhc_core.diagnostics.decomposition",
    "trial_spread": "lhc_core.diagnostics.variance",
    "verdict_by_judge": "lhc_core.diagnostics.judge_panel",
}
LOADERS = {"load": "lhc_core.importers", "load_episodes": "lhc_core.importers.episodes"}


def analysis(name: str) -> Callable[..., Any] | None:
    return getattr(import_module(ANALYSES[name]), name) if name in ANALYSES else None


def loader(name: str) -> Callable[..., Any]:
    return getattr(import_module(LOADERS[name]), name)
