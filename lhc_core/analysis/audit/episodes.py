"""What only agent logs can show: unreadable records, missing task ids, uneven trials, and how episodes ended."""

import re
from collections.abc import Iterator

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.audit.coverage import MANY_UNSCORED
from lhc_core.analysis.findings import Finding, arms_of, tally
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.episodes import Episodes, attempts_of, stopped_by_limit

_FAULT = re.compile(r"error|exception|crash|rate.?limit|timed?.?out", re.IGNORECASE)  # in another harness's words


def log_findings(episodes: Episodes, outcomes: pd.DataFrame) -> Iterator[Finding]:
    scored, arms = outcomes[outcomes["status"] == "ok"], arms_of(outcomes)
    yield from _tasks(scored)
    yield from _endings(scored)
    yield from (Finding("import", "warning", arms, text, "") for text in episodes.cautions)
    yield from (Finding("import", "note", arms, text, "") for text in episodes.notes)


def malformed_records(episodes: Episodes, arms: tuple[str, ...]) -> Iterator[Finding]:
    if bad := len(episodes.problems):
        first = listed((": ".join(row) for row in episodes.problems.itertuples(index=False)), most=3, separator="; ")
        yield Finding(
            "malformed_records",
            "grave" if bad > MANY_UNSCORED * (bad + len(episodes)) else "warning",
            arms,
            f"{counted(bad, 'record')} of {bad + len(episodes):,} could not be read: {first}.",
            "They are in no figure; `problems` lists them all.",
        )


def protocol_failures(rows: pd.DataFrame) -> Iterator[Finding]:
    """Arms that mostly failed because their calls never arrived, which says nothing of how they do the task."""
    scored = rows[rows["status"] == "ok"].reindex(columns=["arm", "correctness", "stop_reason", "actions"])
    stop, idle = scored["stop_reason"].astype(object), pd.to_numeric(scored["actions"], errors="coerce").eq(0)
    lost = scored["correctness"].eq(0) & (stop.isin(["no_tool_call"]) | (idle.fillna(False) & ~stop.isin(["finished"])))
    most = lost.groupby(scored["arm"]).transform("mean") > 0.5
    if len(hit := scored[lost & most]):
        yield Finding(
            "protocol_failures",
            "grave",
            arms_of(hit),
            f"Most episodes ended on the tool-calling protocol, not on the task ({tally(hit, scored)}): the agent "
            "stopped making calls that could be read, or never made one. The success rate is not a score of the agent.",
            "Read an episode. Then try the other `protocol`, raise max_tokens, or check the server's chat template "
            "and tool parser.",
        )


def _tasks(scored: pd.DataFrame) -> Iterator[Finding]:
    if len(nameless := scored[scored["task"].isna()]):
        yield Finding(
            "no_task_ids",
            "warning",
            arms_of(nameless),
            f"Some episodes have no task id ({tally(nameless, scored)}), so each counts as a task of its own. "
            "They give no pass^k, and if some are tries at one task the intervals are too narrow.",
            "Name the field that holds it, like columns={'task': 'ticket_id'}.",
        )
    rows = attempts_of(scored)
    arms, tasks = arms_of(rows), rows["task"].nunique()
    if len(few := rows.groupby("arm", sort=False)["cluster"].nunique().loc[lambda n: n < FEWEST]):
        evidence = f"Too few tasks to support a rate: {listed(f'{arm} has {n}' for arm, n in few.items())}."
        yield Finding("underpowered", "warning", tuple(few.index), evidence, "Add tasks; more trials will not do.")
    trials = rows.groupby(["arm", "task"], sort=False).size().groupby("arm", sort=False).agg(["min", "max"])
    if len(uneven := trials[trials["min"] < trials["max"]]):
        spans = listed(f"{arm} {least} to {most}" for arm, least, most in uneven.itertuples())
        remedy = "Every task weighs the same, and pass^k leaves out those with fewer than k."
        yield Finding("uneven_trials", "note", tuple(uneven.index), f"Tasks differ in scored trials ({spans}).", remedy)
    if 0 < (clusters := rows.loc[rows["cluster"] != rows["task"], "cluster"].nunique()) < tasks:
        evidence = f"Among the {tasks:,} tasks are {counted(clusters, 'cluster')} (base tasks, templates or families)."
        yield Finding("related_tasks", "note", arms, evidence, "Every interval keeps a cluster's tasks together.")
    named = scored.dropna(subset="task").assign(task_hash=rows["task_hash"])
    seen = named.groupby("task").agg(arms=("arm", "nunique"), versions=("task_hash", "nunique"))
    unlike = (seen["versions"] > 1) & (seen["arms"] > 1)
    if (shared := ((seen["arms"] == named["arm"].nunique()) & ~unlike).sum()) < len(seen):
        clash = f" ({counted(unlike.sum(), 'id')} name a different task in each)" if unlike.any() else ""
        yield Finding(
            "different_tasks",
            "warning",
            arms_of(named),
            f"The arms were not scored on the same tasks: {shared:,} of {len(seen):,} are common to all{clash}.",
            "Compare arms by the paired effect, which uses only the tasks that both have.",
        )


def _endings(scored: pd.DataFrame) -> Iterator[Finding]:
    failed = scored[~scored["success"].astype(bool)]
    stops = [why if isinstance(why, str) else "" for why in failed["stop_reason"]]
    texts = [error or (why if _FAULT.search(why) else None) for error, why in zip(failed["error"], stops, strict=True)]
    if len(doubtful := failed.loc[[text is not None for text in texts]]):
        yield Finding(
            "failures_with_errors",
            "warning",
            arms_of(doubtful),
            f"Some failures speak of an error or a time-out ({tally(doubtful, failed)}), such as "
            f"{next(filter(None, texts))[:120]!r}. They count as the agent's failures.",
            "If they are the infrastructure's, give them the status 'error'.",
        )
    if len(cut := failed.loc[[stopped_by_limit(why) and not _FAULT.search(why) for why in stops]]):
        evidence = (
            f"Some failures were stopped by a limit ({tally(cut, failed)}): {listed(cut['stop_reason'].unique())}."
        )
        yield Finding("stopped_by_limit", "note", arms_of(cut), evidence, "A higher limit might change the rates.")
    rates = scored.groupby("arm", sort=False)["success"].mean()
    for rate, word, remedy in ((0, "failed", "Add easier tasks."), (1, "succeeded", "Add harder tasks.")):
        if arms := tuple(rates.index[rates == rate]):
            evidence = (
                f"Every scored episode of {listed(arms)} {word}, so no decay and no difference can show in success."
            )
            yield Finding("floor_or_ceiling", "warning", arms, evidence, remedy)
