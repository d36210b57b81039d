"""The horizon notebook's words and tables."""

import pandas as pd

from lhc_core.store.episodes import Episodes

FEW_TASKS = 10
_LIMITS = {
    "step_limit": "limits.steps",
    "token_limit": "limits.tokens",
    "time_limit": "limits.seconds",
    "context_limit": "the model's window",
}


def answer(episodes: Episodes, breaks: pd.DataFrame) -> str:
    """For each arm, where it breaks in each domain."""
    lines = episodes.retraction_lines()
    for arm, rows in breaks.groupby("arm", sort=False):
        success = episodes.outcomes.loc[episodes.outcomes["arm"] == arm, "success"].dropna()
        findings = [
            f"{', '.join(same['domain'])}: {'the break level is ' if str(finding).startswith('undef') else ''}{finding}"
            for finding, same in rows.groupby("finding", sort=False)
        ]
        head = f"{arm} succeeded in {success.sum():,} of {len(success):,} episodes."
        lines.append(" ".join([head, *(f"In {finding}." for finding in findings)]))
    return "\n".join(lines)


def cautions(episodes: Episodes) -> list[str]:
    """What, other than the horizon, may have shaped these curves."""
    lines = []
    scored = episodes.outcomes[episodes.outcomes["status"] == "ok"]
    for arm, rows in scored.groupby("arm"):
        failed = rows[~rows["success"].astype(bool)]
        of = f"of the {len(failed):,} failures of {arm}"
        if (idle := int((failed["actions"] == 0).sum())) > len(rows) / 5:
            lines.append(
                f"In {idle:,} {of} the agent never made a well-formed call to one of the environment's tools, so they "
                "say nothing about long tasks. Read one, and check the arm's `protocol`."
            )
        for reason, limit in _LIMITS.items():
            if len(hit := failed[failed["stop_reason"] == reason]):
                lines.append(
                    f"{len(hit):,} {of} were stopped by {limit}, from s = {hit['level'].min()} on. A limit bears "
                    "hardest on high levels, and can make a break of its own."
                )
        if cut := int((failed["cut_replies"] > 0).sum()):
            lines.append(f"In {cut:,} {of} a reply was cut off at max_tokens.")
        if overflowed := int(failed["overflowed"].astype(bool).sum()):
            lines.append(f"In {overflowed:,} {of} some of the conversation did not fit the model's window.")
        if disturbed := int(failed["disturbed"].astype(bool).sum()):
            lines.append(f"{disturbed:,} {of} met a disturbance that the study injected.")
    fewest = scored.groupby(["arm", "domain", "level"])["task"].nunique().min()
    if fewest < FEW_TASKS:
        lines.append(
            f"Some levels have only {fewest} scored task(s), too few to place a break"
            f"{' or to give an interval' if fewest < 2 else ''}. Raise tasks_per_level: more trials help less."
        )
    return lines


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
    groups = episodes.outcomes.groupby(["arm", "domain", "family", "level"])["success"]
    cells = groups.sum().astype(str) + "/" + groups.count().astype(str)
    return cells.unstack("level").add_prefix("s = ").rename_axis(columns=None).reset_index()


def stop_reasons(episodes: Episodes) -> pd.DataFrame:
    """How the episodes ended. `finished` with a failure means that the agent claimed a success that it did not have."""
    rows = episodes.outcomes
    outcome = rows["success"].map({True: "succeeded", False: "failed"}).astype(object).fillna("no outcome")
    reason = rows["stop_reason"].fillna("infrastructure error")
    return pd.crosstab([rows["arm"], reason], outcome).rename_axis(columns=None).reset_index()
