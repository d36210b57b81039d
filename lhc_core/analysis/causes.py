"""From attributions to causes: their distribution, and the tasks, tools and error texts that failures gather on."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.reliability.lengths import Edges, bucketed
from lhc_core.analysis.reliability.rates import (
    ESTIMATE,
    MissingInput,
    cells,
    clusters_of,
    groups,
    keys_of,
    share_interval,
)
from lhc_core.judging.attribution import Attributions, attribute, read_attributions
from lhc_core.judging.attribution.prompt import UNATTRIBUTED
from lhc_core.judging.attribution.results import READ, RULES
from lhc_core.judging.attribution.rules import LONGEST_CAUSE, LONGEST_REASON, clipped, exchanges
from lhc_core.stats.verdict import too_few
from lhc_core.store.episodes import Episodes
from lhc_core.store.run import Run

NO_CATEGORY = "no category follows"
_PARTICULAR = re.compile(r"""(?<!\w)'[^'\s]{1,60}'|[\w./-]*\d[\w./-]*""")  # a quoted name, or a word with a digit


def distribution(
    found: Attributions, by: str = "arm", *, length: str | None = None, edges: Edges = None
) -> pd.DataFrame:
    """Each primary category's share of the failures that were read, by a column or by "length", over clusters.

    Unattributed failures stay in the denominator. They have a row, as do those with a cause but no category.
    """
    outcomes = bucketed(found.episodes, length, edges).outcomes if by == "length" else found.episodes.outcomes
    outcomes = outcomes.assign(length=outcomes["bucket"]) if by == "length" else outcomes
    keys_of(outcomes, by)
    read = found.table.loc[found.table["status"].isin(READ), ["id", "status", "category", "others"]]
    rows = outcomes[[by]].assign(_id=outcomes["id"], _cluster=clusters_of(outcomes))
    rows = rows.merge(read.add_prefix("_"), on="_id")
    if rows.empty:
        raise MissingInput("no failure has been read", remedy=found.coverage_line())
    primary = rows["_category"].fillna(rows["_status"].replace("attributed", NO_CATEGORY))
    used = {*primary, *(name for others in rows["_others"] for name in others)}
    table = []
    for key, own in groups(rows, [by]):
        for name in (name for name in (*found.categories, NO_CATEGORY, UNATTRIBUTED) if name in used):
            share = share_interval(hits := primary[own.index] == name, own["_cluster"])
            counts = {"failures": int(hits.sum()), "of": len(own), "also": sum(name in o for o in own["_others"])}
            table.append({**key, "category": name, **counts, **cells(share), "note": too_few(share.n)})
    return pd.DataFrame(table, columns=[by, "category", "failures", "of", "also", *ESTIMATE, "note"])


def kind_of(attribution: Mapping[Any, Any]) -> str:
    """The rules' cause, or else a model's category."""
    return attribution["cause"] or attribution["category"] or attribution["status"]


def sign_table(found: Attributions) -> pd.DataFrame:
    """A row for each cause in each scored episode, failed or not. `primary` marks an episode's first."""
    redact, outcomes = cache(found.redact), found.episodes.outcomes
    rows = [
        (
            name,
            clipped(redact(s.named), LONGEST_CAUSE),
            s.rule,
            s.category,
            not n,
            s.step,
            clipped(redact(s.reason), LONGEST_REASON),
        )
        for name, signs in found.signs.items()
        for n, s in enumerate(signs)
    ]
    table = pd.DataFrame(rows, columns=["id", "cause", "rule", "category", "primary", "step", "reason"], dtype=object)
    table = table.astype({"primary": bool, "step": int}).drop_duplicates(["id", "cause"])
    return outcomes[["id", "arm", "task", "success"]].merge(table, on="id")


def ranked(found: Attributions, signs: pd.DataFrame) -> pd.DataFrame:
    """Causes by the failures that they occur in. One that is no rarer in successes explains nothing, and comes last."""
    outcomes = found.episodes.outcomes
    read = outcomes.assign(cluster=clusters_of(outcomes))[outcomes["id"].isin(list(found.signs))]
    failed, successes = read[~read["success"].astype(bool)], int(read["success"].sum())
    rows = []
    for cause, own in signs.groupby("cause", sort=False):
        if len(hits := own[~own["success"].astype(bool)]):
            share = share_interval(failed["id"].isin(hits["id"]), failed["cluster"])
            example, others = hits.loc[hits["primary"].idxmax()], len(own) - len(hits)
            counts = (len(hits), *share[:3], others, others / successes if successes else np.nan)
            category = example["category"] if hits["category"].nunique(dropna=False) == 1 else None
            more = (int(hits["primary"].sum()), hits["task"].nunique(), category, example["rule"])
            rows.append((cause, *counts, *more, *example[["id", "step", "reason"]]))
    numbers = {"failures": int, "share of failures": float, "low": float, "high": float, "successes": int}
    numbers |= {"share of successes": float, "primary": int, "in tasks": int}
    names = ["cause", *numbers, "category", "rule", "example", "step", "reason"]
    table = pd.DataFrame(rows, columns=names, dtype=object).astype(numbers)
    table["telling"] = ~(table["share of successes"] >= table["share of failures"])
    order = ["telling", "failures", "primary", "cause"]
    return table.sort_values(order, ascending=[False, False, False, True], ignore_index=True)


def failure_shares(
    data: Episodes | Run, folder: Path | None = None, *, judge: str = RULES, sample: int | None = None, seed: int = 0
) -> dict[str, Any]:
    """Coverage and the distribution by arm, from what `folder` stores or else by the rules. No model is called."""
    if folder is None:
        found = attribute(data, sample=sample, seed=seed)
    else:
        found = read_attributions(data, folder, judge=judge, sample=sample, seed=seed)
    statuses = dict(Counter(found.table["status"]))
    return {"statuses": statuses, "by arm": distribution(found) if statuses.keys() & set(READ) else None}


def by_task(found: Attributions) -> pd.DataFrame:
    """Tasks by their number of failures, each with its commonest category and an example."""
    scored = found.episodes.outcomes.dropna(subset=["task", "success"])
    if scored.empty:
        raise MissingInput("no scored episode has a task id", remedy="Name its field, with columns=.")
    named: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in found.table[found.table["status"] == "attributed"].to_dict("records"):
        named[row["task"]].append(row)
    rows = []
    for task, own in scored.groupby("task", sort=False):
        if failed := [name for name, success in zip(own["id"], own["success"], strict=True) if not success]:
            kinds = Counter(map(kind_of, named[task])).most_common(1)
            example = next((row for row in named[task] if kind_of(row) == kinds[0][0]), {"id": failed[0]})
            mostly = f"{kinds[0][0]} ({kinds[0][1]})" if kinds else None
            rows.append((task, len(failed), len(own), mostly, example["id"], example.get("reason")))
    table = pd.DataFrame(rows, columns=["task", "failures", "of", "mostly", "example", "reason"], dtype=object)
    table = table.astype({"failures": int, "of": int})
    return table.sort_values(["failures", "of"], ascending=[False, True], kind="stable", ignore_index=True)


@lru_cache(maxsize=1)  # it reads every trajectory, and both the answer and the tables need it
def by_tool_and_error(found: Attributions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tools, and tools' error texts, by the failures that they occur in, with the successes for contrast.

    Every scored episode counts, attributed or not. An error that successes meet as often is not the cause.
    """
    episodes, redact = found.episodes, cache(found.redact)
    scored = episodes.outcomes[
        episodes.outcomes["success"].notna() & episodes.outcomes["id"].isin(list(episodes.calls))
    ]
    if not any(episodes.calls[name] for name in scored["id"]):
        raise MissingInput("no scored episode has a tool call", remedy="Load a log that holds them.")
    blamed = found.table.dropna(subset="step").set_index("id")["step"].to_dict()
    tools: dict[str, Counter[str]] = defaultdict(Counter)
    errors: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    examples: dict[object, tuple[Any, ...]] = {}
    for name, success in zip(scored["id"], scored["success"], strict=True):
        calls, side = exchanges(episodes.trajectory(name)), "successes" if success else "failures"
        texts = {(redact(c.tool), _pattern(redact(c.result or ""))): c for c in reversed(calls) if c.failed}
        for tool in {redact(call.tool) for call in calls}:
            tools[tool][f"called in {side}"] += 1
        for tool in {redact(call.tool) for call in calls if call.step == blamed.get(name)}:
            tools[tool]["at the failing step"] += 1
        for tool in {tool for tool, _ in texts}:
            tools[tool][f"erred in {side}"] += 1
        for key, call in texts.items():
            errors[key][side] += 1
            if not success:
                examples.setdefault(key, (name, call.step, redact(call.result or "")[:200]))
        if not success:
            for call in sorted(calls, key=lambda c: (c.step != blamed.get(name), not c.failed)):
                rank = (call.step != blamed.get(name), not call.failed)
                examples[redact(call.tool)] = min(examples.get(redact(call.tool), ((2,),)), (rank, name, call.step))
    totals = {"failures": int((~scored["success"]).sum()), "successes": int(scored["success"].sum())}
    return _tool_table(tools, examples, totals), _error_table(errors, examples, totals)


def _pattern(error: str) -> str:
    """One error, whatever the ids and amounts in it. Of a traceback, the last line says what happened."""
    lines = error.strip().splitlines() or ["(no text)"]
    return _PARTICULAR.sub("#", " ".join(lines[-1 if lines[0].startswith("Traceback") else 0][:300].split()))[:120]


def _share(counts: Counter[str], key: str, total: int) -> float:
    return counts[key] / total if total else float("nan")


def _tool_table(tools: dict[str, Counter[str]], examples: dict[Any, Any], totals: dict[str, int]) -> pd.DataFrame:
    shares = [(f"{verb} in {side}", total) for verb in ("erred", "called") for side, total in totals.items()]
    rows = [
        (tool, n["at the failing step"], *(_share(n, *share) for share in shares), *examples[tool][1:])
        for tool, n in sorted(tools.items())
        if n["called in failures"]
    ]
    names = ["tool", "at the failing step", *(name for name, _ in shares), "example", "step"]
    table = pd.DataFrame(rows, columns=names, dtype=object).astype({names[1]: int, **dict.fromkeys(names[2:6], float)})
    return table.sort_values([names[1], names[2], names[4]], ascending=False, kind="stable", ignore_index=True)


def _error_table(errors: dict[Any, Counter[str]], examples: dict[Any, Any], totals: dict[str, int]) -> pd.DataFrame:
    rows = [
        (*key, n["failures"], *(_share(n, side, total) for side, total in totals.items()), *examples[key])
        for key, n in sorted(errors.items())
        if n["failures"]
    ]
    names = ["tool", "error", "failures", "share of failures", "share of successes", "example", "step", "as written"]
    table = pd.DataFrame(rows, columns=names, dtype=object).astype({names[2]: int, names[3]: float, names[4]: float})
    return table.sort_values("failures", ascending=False, kind="stable", ignore_index=True)


def contrasts(found: Attributions) -> pd.DataFrame:
    """For each failure whose task was also solved: that success (its own arm's, if any), and where the tools part."""
    episodes = found.episodes
    solved = episodes.outcomes[episodes.outcomes["success"].fillna(False) & episodes.outcomes["task"].notna()]
    successes: dict[tuple[str | None, str, object], str] = {}
    versions = episodes.outcomes.set_index("id").get("task_hash", pd.Series(dtype=object)).to_dict()
    for name, arm, task in solved[["id", "arm", "task"]].itertuples(index=False):
        for key in (
            ((arm, task, versions.get(name)), (None, task, versions.get(name))) if name in episodes.places else ()
        ):
            successes.setdefault(key, name)
    rows = []
    for name, arm, task in found.table[["id", "arm", "task"]].itertuples(index=False):
        other = successes.get((arm, task, versions.get(name))) or successes.get((None, task, versions.get(name)))
        if other and name in episodes.places:
            rows.append((name, other, *_parting(found, name, other)))
    names = ["failure", "success", "part at step", "the failure calls", "the success calls"]
    return pd.DataFrame(rows, columns=names, dtype=object)


def _parting(found: Attributions, failure: str, success: str) -> tuple[int | None, str | None, str | None]:
    ours, theirs = (found.episodes.calls[name] for name in (failure, success))
    for index in range(max(len(ours), len(theirs))):
        one, other = (calls[index][1] if index < len(calls) else None for calls in (ours, theirs))
        if one != other:
            step = ours[index][0] if one else None
            return step, *(found.redact(tool) if tool else "(nothing more)" for tool in (one, other))  # type: ignore[return-value]
    return (None, "(the same tools)", "(the same tools)") if ours else (None, None, None)


def cause_sentence(found: Attributions, lead: Sequence[str] = ()) -> str:
    """The answer that the notebook opens with."""
    said = [*found.episodes.retraction_lines(), *lead, found.coverage_line()]
    named = found.table[found.table["category"].notna()]
    if len(named):
        kinds = Counter(named["category"]).most_common()
        opening = (
            "A category follows for some:" if found.judge == RULES and len(named) < len(found.table) else "It names"
        )
        said.append(f"{opening} {listed((f'{name} ({n:,})' for name, n in kinds), most=3)}.")
        if found.judge != RULES:
            said.append("This judge's accuracy is unknown until you score it against labels.")
    try:
        _, errors = by_tool_and_error(found)
    except MissingInput:
        return " ".join(said)
    if len(errors) and errors["failures"].iloc[0] > 1:
        top = errors.iloc[0]
        others = "" if pd.isna(top["share of successes"]) else f", against {top['share of successes']:.0%} of successes"
        said.append(
            f'The commonest tool error is {top["tool"]}\'s "{top["error"]}", in {counted(top["failures"], "failure")} '
            f"({top['share of failures']:.0%}{others})."
        )
    return " ".join(said)
