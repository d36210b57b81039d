"""The sentences and tables of the sweep notebook."""

import pandas as pd

from lhc_core.store.run import IDENTITY_FIELDS, Run
from lhc_core.study import Study

STANDARD_GAP = Study.model_fields["gap_tokens"].default
_SIZED = ("neutral", "current")


def gap_tokens(run: Run) -> int | None:
    """The size of the run's gaps, if its studies agree on one."""
    sizes = {
        source.sessions[-1].get("study", {}).get("gap_tokens") if source.sessions else None for source in run.sources
    }
    return sizes.pop() if len(sizes) == 1 else None


def gap_label(run: Run, gap: str) -> str:
    """A gap's name, with its size where that is not the standard one."""
    size = gap_tokens(run)
    if gap not in _SIZED or size in (None, STANDARD_GAP):
        return gap
    return f"{gap} ({'shortened' if size < STANDARD_GAP else 'lengthened'} to {size:,} tokens)"


def gap_line(run: Run) -> str | None:
    resized = [label for gap in run.responses["gap"].unique() if (label := gap_label(run, gap)) != gap]
    if not resized:
        return None
    return f"Gap: {', '.join(resized)}. These scores do not compare with those at the standard {STANDARD_GAP:,} tokens."


def scored_arms(board: pd.DataFrame) -> list[str]:
    return list(board.loc[board["tasks"] > 0, "arm"])


def standing_line(run: Run, board: pd.DataFrame, gap: str) -> str:
    """Each arm's mean on one gap, in a sentence."""

    def figure(row: pd.Series) -> str:
        if not row["tasks"]:
            return f"{row['arm']} has no score"
        interval = f"[{row['low']:.2f}, {row['high']:.2f}]" if row["tasks"] > 1 else "(one task, so no interval)"
        return f"{row['arm']} {row['mean']:.2f} {interval}"

    figures = "; ".join(figure(row) for _, row in board.iterrows())
    return f"Mean score out of 2 on gap {gap_label(run, gap)}, by {run.judge_line()}: {figures}."


def usage(run: Run) -> pd.DataFrame:
    """Tokens as the servers counted them. A sum is missing where no reply reported it."""
    answers = run.responses[run.responses["status"] != "error"]
    verdicts = run.judgements[run.judgements["judge"] != "rules"]
    rows = pd.concat([answers.assign(model=answers["arm"]), verdicts.assign(model="judge: " + verdicts["judge"])])
    groups = rows.groupby("model", sort=False)
    table = groups[["prompt_tokens", "completion_tokens"]].sum(min_count=1)
    table.insert(0, "replies", groups.size())
    table["usage_not_reported"] = groups.size() - groups["completion_tokens"].count()
    table["median_seconds"] = groups["latency"].median()
    return table.reset_index()


def identities(run: Run) -> pd.DataFrame:
    """What is recorded of each arm, a column for each."""

    def words(value: object) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{key}: {inner}" for key, inner in value.items()) or "none"
        return "none" if value is None else str(value)

    rows = [[key, *(words(arm.get(key, "unknown")) for arm in run.arms.values())] for key in IDENTITY_FIELDS]
    return pd.DataFrame(rows, columns=["", *run.arms])
