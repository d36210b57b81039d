"""At which level each arm breaks, and what else may have shaped its curve."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis import words
from lhc_core.analysis.findings import Finding, as_frame, from_frame
from lhc_core.analysis.horizon import PRECISION, break_levels, fitted_horizons, horizon_leaderboard, success_by_level
from lhc_core.analysis.reliability.lengths import audit_episodes
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.time_horizons import amount
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.episodes import Episodes

FEW_TASKS = 10
_LIMITS = {
    "step_limit": "limits.steps",
    "token_limit": "limits.tokens",
    "time_limit": "limits.seconds",
    "context_limit": "the model's window",
}
_PARTLY = "some tasks dropped from the study"
_NO_SCORE = "not a score: its tool calls failed"
_EVENTS = {
    "cut_replies": "a reply was cut off at max_tokens",
    "overflowed": "some of the conversation did not fit the model's window",
    "disturbed": "the agent met a disturbance that the study injected",
}


@dataclass(eq=False, repr=False)
class HorizonReport(Result):
    """`table` is the leaderboard. `answer`, `breaks` and `fits` have a row for each arm and domain.

    `answer` is the other two in words, and `levels` has a row for each level too.
    """

    episodes: Episodes
    levels: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        return horizon_leaderboard(self.episodes)

    @cached_property
    def breaks(self) -> pd.DataFrame:
        return break_levels(self.episodes)

    @cached_property
    def fits(self) -> pd.DataFrame:
        return fitted_horizons(self.episodes)

    @cached_property
    def answer(self) -> pd.DataFrame:
        keys = [key for key in ("arm", "gap", "domain") if key in self.breaks]
        ends = self.levels.dropna(subset="success").groupby(keys)["success"].agg(["first", "last"]).reset_index()
        rows = self.breaks.drop(columns=["low", "high"]).merge(self.fits, on=keys).merge(ends, on=keys, how="left")
        told = rows.to_dict("records")
        spans = [f"{words.percent(r['first'])} → {words.percent(r['last'])}" if r["tasks"] else None for r in told]
        table = rows[keys].assign(success=spans, break_level=list(map(_placed, told)), horizon=list(map(_fitted, told)))
        table.insert(1, "model", rows["arm"].map(models(self.episodes)))
        marks = _dropped(self.episodes)
        mute = {arm: _NO_SCORE for f in from_frame(self.findings) if f.code == "protocol_failures" for arm in f.arms}
        notes = ["; ".join(filter(None, [mute.get(r["arm"]), marks.get((r["arm"], r["domain"]))])) for r in told]
        return table.assign(tasks=rows["tasks"], tasks_needed=rows["tasks_needed"], note=notes)

    @property
    def notes(self) -> list[str]:
        """Why a horizon is not given, and what would narrow one that is."""
        unfit = self.fits[self.fits["reason"] != ""]
        cells = (unfit["arm"] + " in " + unfit["domain"]).groupby(unfit["reason"], sort=False)
        lines = [f"No 50% horizon for {listed(own)}: {reason}." for reason, own in cells]
        if pd.notna(needed := self.fits["tasks_needed"].max()):
            lines.append(f"About {needed:,} tasks a level would narrow each fitted horizon to ±{PRECISION:.0%}.")
        return lines

    @cached_property
    def families(self) -> pd.DataFrame:
        return by_family(self.episodes)

    @cached_property
    def endings(self) -> pd.DataFrame:
        return stop_reasons(self.episodes)

    @property
    def lead(self) -> str | None:
        return lead_line(self.table)

    @cached_property
    def sentence(self) -> str:
        fitted = [
            f"{row['arm']} succeeds half of the time in {row['domain']} at {_fitted(row, ' actions', '95% interval ')}."
            for row in self.fits[self.fits["reason"] == ""].to_dict("records")
        ]
        return "\n".join(filter(None, [answer(self.episodes, self.breaks), " ".join([*fitted, *self.notes])]))

    @cached_property
    def findings(self) -> pd.DataFrame:
        covered = ("stopped_by_limit", "related_tasks", "underpowered")  # by the checks here, which know of levels
        audited = [finding for finding in from_frame(audit_episodes(self.episodes)) if finding.code not in covered]
        return as_frame([*_confounds(self.episodes), *audited])

    @cached_property
    def card(self) -> Card:
        """About the leading arm that is still in the study. If it never breaks, the first that does is named too."""
        marks = _dropped(self.episodes)
        current = [
            marks.get(key, _PARTLY) == _PARTLY for key in zip(self.breaks["arm"], self.breaks["domain"], strict=True)
        ]
        breaks = self.breaks[current] if any(current) else self.breaks
        best = self.table[self.table["arm"].isin(breaks["arm"])].iloc[0]
        arm, own = best["arm"], breaks[breaks["arm"] == best["arm"]]
        broken, defined = own[own["status"] == "break"], own[own["status"] != "undefined"]
        step = "Find out why it fails: give the results folder to the failure_attribution notebook."
        others = breaks.iloc[:0]
        if len(broken):
            first = broken.sort_values("break_level", kind="stable").iloc[0]
            among = f", in {first['domain']}; {len(broken)} of {len(own)} domains break" if len(own) > 1 else ""
            headline = f"{arm} first breaks at level {first['break_level']}{among}"
        elif len(defined):
            top = self.levels[self.levels["arm"] == arm].groupby("domain")["level"].max()[defined["domain"]].min()
            among = f", in {len(defined)} of {len(own)} domains" if len(defined) < len(own) else ""
            headline, step = f"No break observed for {arm} up to level {top}{among}", "Add higher levels."
            others = breaks[breaks["status"] == "break"].sort_values("break_level", kind="stable").head(1)
            headline += "".join(f"; {o.arm} first breaks at level {o.break_level}" for o in others.itertuples())
        else:
            headline = f"No break level can be placed for {arm}"
            step = "Run two or more levels, with a model that can solve the lowest."
        found = Interval(*best[["average", "low", "high", "tasks"]])
        label = f"Mean success of {arm} over levels and domains: {words.share(found)}"
        doubts = list(_unsure(arm, broken if len(broken) else defined))
        doubts += [*(doubt for other in others["arm"] for doubt in _unsure(other, others)), *_confounds(self.episodes)]
        if len(defined) and self.levels.loc[self.levels["arm"] == arm, "tasks"].min() < FEWEST:
            doubts = [replace(doubt, severity="grave") for doubt in doubts if doubt.code == "underpowered"]
        audited = from_frame(self.findings)
        worst = [*(f for f in audited if f.critical), *doubts, *audited][:1]  # of warnings, those on the curve first
        return Card.of(headline, as_frame(worst), step, interval=found, label=label, percent=True, zero=False)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "break levels": records(self.breaks), "horizons": records(self.fits)}


def horizon_report(episodes: Episodes) -> HorizonReport:
    """Success against extension level, the level at which it halves, and the leaderboard of arms.

    >>> report = horizon_report(lhc.load_episodes("results/example-agent"))  # doctest: +SKIP
    >>> report.breaks, report.plot(kind="leaderboard")  # doctest: +SKIP
    """
    return HorizonReport(episodes, success_by_level(episodes))


def _unsure(arm: str, breaks: pd.DataFrame) -> Iterator[Finding]:
    """The headline names one level, and the data may allow others."""
    for row in breaks.sort_values("break_level", kind="stable").to_dict("records"):
        ends = {None if pd.isna(row[name]) else row[name] for name in ("break_level", "earliest", "latest")}
        if len(ends) > 1:
            yield Finding("break_range", "warning", (arm,), f"In {row['domain']}: {row['finding']}.", "")


def _placed(row: dict[Any, Any]) -> str:
    if row["status"] != "break":
        return "undefined" if row["status"] == "undefined" else "none" + " observed" * bool(pd.notna(row["earliest"]))
    span = f"{row['earliest']} to {row['latest']}" if pd.notna(row["latest"]) else f"{row['earliest']} or later"
    return f"{row['break_level']}" + (
        f" ({span})" if pd.isna(row["latest"]) or row["earliest"] != row["latest"] else ""
    )


def _fitted(row: dict[Any, Any], unit: str = "", opening: str = "") -> str | None:
    estimate, low, high = (amount(row[name]) for name in ("estimate", "low", "high"))
    return None if row["reason"] else f"{estimate}{unit} ({opening}{low} to {high})"


def models(episodes: Episodes) -> dict[str, str]:
    """Each arm's model, with its adapter, where that is recorded."""
    sessions = [session for source in episodes.sources for session in source.sessions]
    specs = {arm: spec for session in sessions for arm, spec in session.get("study", {}).get("arms", {}).items()}
    found = {}
    for arm, names in episodes.outcomes.groupby("arm")["model"]:
        identity = episodes.identities[str(arm)]
        if model := identity.get("model") or " or ".join(map(str, names.dropna().unique())):
            folder = PurePosixPath(specs.get(arm, {}).get("adapter") or "").name
            found[str(arm)] = (
                f"{model} with {f'the adapter {folder}' if folder else 'an adapter'}"
                if identity.get("adapter")
                else model
            )
    return found


def _dropped(episodes: Episodes) -> dict[tuple[str, str], str]:
    """By arm and domain, what a run's folder holds that its study, as last run, no longer asks for."""
    marks = {}
    for source in episodes.sources:
        rows = episodes.outcomes[episodes.outcomes["source"] == source.label].fillna({"domain": "all"})
        for plan in [session["planned"] for session in source.sessions if "planned" in session][-1:]:
            for (arm, domain), tasks in rows.groupby(["arm", "domain"])["task"]:
                if episodes.original_names.get(arm, arm) not in plan["arms"]:
                    marks[arm, domain] = "arm dropped from the study"
                elif not (planned := tasks.isin(plan["tasks"])).all():
                    marks[arm, domain] = _PARTLY if planned.any() else "environment dropped from the study"
    return marks


def answer(episodes: Episodes, breaks: pd.DataFrame) -> str:
    """For each arm, where it breaks in each domain."""
    lines, named, marks = episodes.retraction_lines(), models(episodes), _dropped(episodes)
    for arm, rows in breaks.groupby("arm", sort=False):
        success = episodes.outcomes.loc[episodes.outcomes["arm"] == arm, "success"].dropna()
        rows = rows.assign(domain=[f"{d} ({marks[arm, d]})" if (arm, d) in marks else d for d in rows["domain"]])
        who = f"{arm} ({named[arm]})" if arm in named else arm
        findings = [
            f"In {', '.join(same['domain'])}: {'the break level is ' if status == 'undefined' else ''}{finding}."
            for (status, finding), same in rows.groupby(["status", "finding"], sort=False)
        ]
        lines.append(" ".join([f"{who} succeeded in {success.sum():,} of {len(success):,} episodes.", *findings]))
    return "\n".join(lines)


def cautions(episodes: Episodes) -> list[str]:
    return [finding.message for finding in _confounds(episodes)]


def _confounds(episodes: Episodes) -> Iterator[Finding]:
    """What, other than the horizon, may have shaped these curves."""
    columns = ["arm", "domain", "level", "task", "success", "stop_reason", "actions", *_EVENTS]
    scored = episodes.outcomes[episodes.outcomes["status"] == "ok"].reindex(columns=columns)
    if marks := _dropped(episodes):
        what = listed([f"{arm} in {domain}" for arm, domain in marks])
        evidence = f"The folder holds episodes that its study no longer asks for ({what}), and the figures count them."
        remedy = "To leave them out, use `episodes.where`, or run into a new folder."
        yield Finding("dropped_from_study", "warning", tuple(dict.fromkeys(arm for arm, _ in marks)), evidence, remedy)
    for arm, rows in scored.groupby("arm"):
        failed, arms = rows[~rows["success"].astype(bool)], (str(arm),)
        of = f"of the {len(failed):,} failures of {arm}"
        if (idle := int((failed["actions"] == 0).sum())) > len(rows) / 5:
            evidence = (
                f"In {idle:,} {of} the agent never made a well-formed call to one of the environment's tools, so they "
                "say nothing about long tasks."
            )
            yield Finding("no_tool_calls", "warning", arms, evidence, "Read one, and check the arm's `protocol`.")
        for reason, limit in _LIMITS.items():
            if len(hit := failed[failed["stop_reason"] == reason]):
                evidence = f"{len(hit):,} {of} were stopped by {limit}, from s = {hit['level'].min()} on."
                remedy = "A limit bears hardest on high levels, and can make a break of its own."
                yield Finding("stopped_by_limit", "warning", arms, evidence, remedy)
        for column, event in _EVENTS.items():
            if count := int(failed[column].dropna().astype(bool).sum()):
                yield Finding(column, "warning", arms, f"In {count:,} {of} {event}.", "")
    tasks = episodes.outcomes.reindex(columns=columns).assign(task=scored["task"])  # a level may have none scored
    fewest = tasks.groupby(["arm", "domain", "level"], dropna=False)["task"].nunique().min()
    if fewest < FEW_TASKS:
        interval = " or to give an interval" if fewest < 2 else ""
        evidence = f"Some levels have only {counted(fewest, 'scored task')}, too few to place a break{interval}."
        remedy = "Raise tasks_per_level: more trials help less."
        yield Finding("underpowered", "warning", tuple(tasks["arm"].unique()), evidence, remedy)


def lead_line(board: pd.DataFrame) -> str | None:
    """Whether the leaderboard's order can be believed."""
    first, rest = board.iloc[0], board.iloc[1:]
    if rest.empty:
        return None
    unclear = rest.loc[rest["verdict"] != "worse", "arm"]
    if unclear.empty:
        return f"{first['arm']} is measurably ahead of every other arm."
    return f"These results do not show that {first['arm']} is ahead of {', '.join(unclear)}."


def by_family(episodes: Episodes) -> pd.DataFrame:
    """Successes out of scored episodes for each family and level, to see whether one family makes the curve."""
    keys = ["arm", *(key for key in ("domain", "family") if key in episodes.outcomes), "level"]
    groups = episodes.outcomes.groupby(keys, dropna=False)["success"]
    cells = groups.sum().astype(str) + "/" + groups.count().astype(str)
    return cells.unstack("level").add_prefix("s = ").rename_axis(columns=None).reset_index()


def stop_reasons(episodes: Episodes) -> pd.DataFrame:
    """How the episodes ended. `finished` with a failure means that the agent claimed a success that it did not have."""
    rows = episodes.outcomes
    outcome = rows["success"].map({True: "succeeded", False: "failed"}).astype(object).fillna("no outcome")
    unstated = rows["status"].eq("error").map({True: "infrastructure error", False: "not recorded"})
    reason = rows["stop_reason"].astype(object).where(pd.notna, unstated)
    return pd.crosstab([rows["arm"], reason], outcome).rename_axis(columns=None).reset_index()
