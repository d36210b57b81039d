"""Which failures to attribute. A coherence response counts as an episode whose only own step is its answer."""

from numbers import Integral

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.store.episodes import OUTCOME_COLUMNS, PROBLEM_COLUMNS, Episodes, Trajectory, TrajectoryStore
from lhc_core.store.run import Run, table


def as_episodes(data: Episodes | Run) -> Episodes:
    """Episodes as they are; or a coherence run, where a failure is a response that was judged incorrect.

    Responses after different gaps are not repeats of one try, so with several gaps each arm and gap is an arm.
    """
    if isinstance(data, Episodes):
        return data
    if not isinstance(data, Run):
        raise LhcError(
            f"cannot attribute a {type(data).__name__}", remedy="Load it with lhc.load_episodes or lhc.load."
        )
    shelf, rows, places = TrajectoryStore(), [], {}
    several = data.responses["gap"].nunique() > 1
    for row in data.scores.merge(data.responses[["id", "prompt", "error"]], on="id").to_dict("records"):
        name = f"{row['arm']}/{row['task']}/{row['gap']}/{row['trial']}"
        scored = pd.notna(row["correctness"])
        status = "ok" if scored else "error" if row["status"] == "error" else "unscored"
        row |= {"id": name, "domain": row["category"], "status": status}
        row["arm"] += f" (gap {row['gap']})" if several else ""
        rows.append(row | {"success": row["correctness"] == 1 if scored else None})
        if (prompt := data.prompts.get(row["prompt"])) and isinstance(row["response"], str):
            task = data.tasks.get(row["task"])
            messages = [{"role": str(message["role"]), "content": str(message["content"])} for message in prompt]
            trajectory = Trajectory(
                messages=[*messages, {"role": "assistant", "content": row["response"]}],
                expected=task.expected_behavior if task else None,
                first_own_step=1 + sum(message["role"] == "assistant" for message in prompt),
            )
            places[name] = shelf.put(trajectory)
    return Episodes(
        outcomes=table(rows, OUTCOME_COLUMNS | {"gap": object}),
        sources=data.sources,
        problems=table([], PROBLEM_COLUMNS),
        calls=dict.fromkeys(places, ()),
        notes=(f"A failure is a response that {data.judge_line()} marked incorrect.", *data.notes),
        places=places,
        shelf=shelf,
    )


def failures(episodes: Episodes, sample: int | None, seed: int) -> pd.DataFrame:
    """The failed episodes, or a simple random sample of them. A larger sample contains a smaller one."""
    failed = episodes.outcomes[episodes.outcomes["success"].eq(False).fillna(False)]
    if sample is None:
        return failed
    if isinstance(sample, bool) or not isinstance(sample, Integral) or sample < 1:
        raise LhcError(f"is {sample!r}", field="sample", remedy="Give a number of failures, or None for all.")
    chosen = sorted(failed["id"], key=lambda name: digest([seed, name]))[:sample]
    return failed[failed["id"].isin(chosen)]
