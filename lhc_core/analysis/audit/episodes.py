"""Can these episodes' figures be believed? Findings in the same frame as `lhc.audit` gives for responses."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any, cast

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.audit.inference import severity_of
from lhc_core.analysis.findings import COLUMNS, SEVERITIES, Finding, Severity, arms_of, tally
from lhc_core.analysis.reliability.lengths import Edges, bucketed
from lhc_core.analysis.reliability.pairs import different_tasks
from lhc_core.analysis.reliability.rates import MIN_TASKS, MissingInput, task_table
from lhc_core.analysis.settings import contrast, known_values, names_weights, settings_table
from lhc_core.store import retractions
from lhc_core.store.episodes import STEPS_WARNING, Episodes, is_steps_taken
from lhc_core.store.run import Run

GRAVE_LOSS = 0.1  # the share of records that, left out, can decide a result
_FAULT = re.compile(r"error|exception|crash|rate.?limit|timed?.?out", re.IGNORECASE)


def audit_episodes(episodes: Episodes | Run, *, length: str | None = None, edges: Edges = None) -> pd.DataFrame:
    """A row per finding (code, severity, arms, message, evidence, remedy): retractions, then the gravest first."""
    if isinstance(episodes, Run):
        return audit(episodes)
    rows = episodes.outcomes
    scored, arms = rows[rows["status"] == "ok"], arms_of(rows)
    found = [
        *_retracted(episodes),
        *_malformed(episodes),
        *_left_out(rows),
        *_served_differently(episodes),
        *_repeats(scored),
        *_tasks(scored),
        *_relatives(scored),
        *_lengths(episodes, length, edges),
        *_endings(scored),
        *(Finding("import", "warning", arms, text, "") for text in episodes.cautions),
        *(Finding("import", "note", arms, text, "") for text in episodes.notes),
    ]
    found.sort(key=lambda finding: (finding.code != "retracted", SEVERITIES.index(finding.severity)))
    table = [(f.code, f.severity, list(f.arms), f.message.strip(), f.evidence, f.remedy) for f in found]
    return pd.DataFrame(table, columns=COLUMNS, dtype=object)


def _retracted(episodes: Episodes) -> Iterator[Finding]:
    for source in episodes.sources:
        arms = arms_of(episodes.outcomes[episodes.outcomes["source"] == source.label]) or arms_of(episodes.outcomes)
        for record in source.retractions:
            evidence = retractions.line(source.label, record)
            if record.get("scope") == "analysis":
                yield Finding("retracted", "warning", arms, evidence, "Check that the reason does not apply here too.")
            else:
                yield Finding("retracted", "grave", arms, evidence, "Do not cite these data.")


def _malformed(episodes: Episodes) -> Iterator[Finding]:
    if bad := len(episodes.problems):
        first = listed((": ".join(row) for row in episodes.problems.itertuples(index=False)), most=3, separator="; ")
        yield Finding(
            "malformed_records",
            "grave" if bad > GRAVE_LOSS * (bad + len(episodes)) else "warning",
            arms_of(episodes.outcomes),
            f"{counted(bad, 'record')} of {bad + len(episodes):,} could not be read: {first}.",
            "They are in no figure; `problems` lists them all.",
        )


def _left_out(rows: pd.DataFrame) -> Iterator[Finding]:
    """Errors are seldom random: long episodes have more time to meet one. So the finding gives both extremes."""
    for status, code, what, remedy in (
        ("error", "infrastructure_errors", "died of an infrastructure error", "Run them again."),
        ("unscored", "unscored", "have no outcome", "Score them, or give their outcomes with outcomes=."),
    ):
        if (lost := rows[rows["status"] == status]).empty:
            continue
        own = rows[rows["arm"].isin(lost["arm"]) & rows["status"].isin(["ok", status])]
        low, high = (
            task_table(own.assign(success=own["success"].fillna(value)), ["arm"]).groupby("arm")["rate"].mean()
            for value in (False, True)
        )
        ranges = listed(f"{arm} {low[arm]:.1%} to {high[arm]:.1%}" for arm in arms_of(lost))
        causes = lost["error"].dropna()
        commonest = (
            f" Most often: {' '.join(Counter(causes).most_common(1)[0][0].split())[:200]}" if len(causes) else ""
        )
        severity: Severity = "grave" if (high - low).max() > GRAVE_LOSS else "warning"
        evidence = (
            f"Some episodes {what}, and count as neither success nor failure ({tally(lost, rows)}). "
            f"Had they all failed, or all succeeded, pass@1 would be: {ranges}.{commonest.rstrip('.')}"
        )
        yield Finding(code, severity, arms_of(lost), evidence.rstrip(".") + ".", remedy)


def _served_differently(episodes: Episodes) -> Iterator[Finding]:
    """Only our own runs record how an arm was served."""
    if len(arms := arms_of(episodes.outcomes)) < 2:
        return
    if unknown := tuple(arm for arm in arms if arm not in episodes.arms):
        evidence = f"The logs do not record how these arms were served or sampled: {listed(unknown)}."
        yield Finding("inference_unknown", "note", unknown, evidence, "A difference may lie there; check your harness.")
    if len(known := tuple(arm for arm in arms if arm in episodes.arms)) > 1:
        settings = settings_table(cast(Any, episodes), known)  # it reads only `arms`
        groups = {name: known_values(values) for name, values in settings.iterrows() if not names_weights(name)}
        if differing := {name: values for name, values in groups.items() if len(values) > 1}:
            details = listed((contrast(*item) for item in differing.items()), separator="; ")
            yield Finding(
                "inference_mismatch",
                min(map(severity_of, differing), key=SEVERITIES.index),
                known,
                f"The arms were not run alike: {details}.",
                "A difference may come from this, and not from the model or the scaffold.",
            )


def _repeats(scored: pd.DataFrame) -> Iterator[Finding]:
    tasks = scored.groupby(["arm", "task"], sort=False)["actions_hash"].agg(["count", "nunique"]).query("count > 1")
    same = (tasks["nunique"] == 1).groupby("arm", sort=False).agg(["sum", "size"])
    if len(copies := same[same["sum"] > same["size"] / 2]):
        counts = listed(f"{arm} {n:,} of {total:,}" for arm, n, total in copies.itertuples())
        yield Finding(
            "pseudo_replication",
            "warning",
            tuple(copies.index),
            f"In most tasks, the agent said and did exactly the same in every trial ({counts} tasks).",
            "pass^k then only repeats pass@1, and shows no reliability. Check the temperature, seeds and caching.",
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
    trials = task_table(scored, ["arm"]).groupby("arm", sort=False)["n"].agg(["size", "min", "max"])
    if len(few := trials[trials["size"] < MIN_TASKS]):
        evidence = f"Too few tasks to support a rate: {listed(f'{arm} has {n}' for arm, n in few['size'].items())}."
        yield Finding("underpowered", "warning", tuple(few.index), evidence, "Add tasks; more trials will not do.")
    if len(uneven := trials[trials["min"] < trials["max"]]):
        spans = listed(f"{arm} {least} to {most}" for arm, _, least, most in uneven.itertuples())
        remedy = "Every task weighs the same, and pass^k leaves out those with fewer than k."
        yield Finding("uneven_trials", "note", tuple(uneven.index), f"Tasks differ in scored trials ({spans}).", remedy)
    sets = {arm: frozenset(tasks) for arm, tasks in scored.dropna(subset="task").groupby("arm", sort=False)["task"]}
    unlike = {task for a, b in combinations(sets, 2) for task in different_tasks(scored, a, b)}
    if len(set(sets.values())) > 1 or unlike:
        shared, total = len(frozenset.intersection(*sets.values()) - unlike), len(frozenset.union(*sets.values()))
        clash = f" ({counted(len(unlike), 'id')} name a different task in each)" if unlike else ""
        yield Finding(
            "different_tasks",
            "warning",
            tuple(sets),
            f"The arms were not scored on the same tasks: {shared:,} of {total:,} are common to all{clash}.",
            "Compare arms by the paired effect, which uses only the tasks that both have.",
        )


def _relatives(scored: pd.DataFrame) -> Iterator[Finding]:
    """The horizon notebook extends one base task to every level."""
    if "base_task" in scored and 0 < (bases := scored["base_task"].nunique()) < (tasks := scored["task"].nunique()):
        yield Finding(
            "related_tasks",
            "note",
            arms_of(scored),
            f"The {tasks:,} tasks are {counted(bases, 'base task')} at several levels. The intervals of pass^k, "
            "pass@k, GDS and paired differences keep a base task's levels together.",
            "The others take levels as independent, and may be too narrow where base tasks differ much in difficulty.",
        )


def _lengths(episodes: Episodes, length: str | None, edges: Edges) -> Iterator[Finding]:
    try:
        buckets = bucketed(episodes, length, edges)
    except MissingInput:  # each metric that needs a length says so in its own place
        return
    arms = arms_of(episodes.outcomes)
    if is_steps_taken(episodes.outcomes, buckets.column):
        remedy = f"Replace {buckets.column!r} by a length that is fixed beforehand: human minutes, H* or a bucket."
        yield Finding("length_is_steps", "warning", arms, STEPS_WARNING, remedy)
    if buckets.without:
        evidence = f"{counted(buckets.without, 'episode')} of {len(episodes):,} have no {buckets.column}."
        yield Finding("missing_length", "warning", arms, evidence, "The figures by length leave them out.")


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
    if len(cut := failed.loc[["limit" in why and not _FAULT.search(why) for why in stops]]):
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
