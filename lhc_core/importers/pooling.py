"""When two sources' arms of one name are one arm. Pooling wrongly invents trials, so any doubt keeps them apart."""

from dataclasses import dataclass

import pandas as pd

from lhc_core.importers.facts import STATED
from lhc_core.store.run import Identity, Run

_TASK_GAP = ["task", "gap"]
_LONG_ENOUGH = 200  # characters of a trial's text, below which two independent trials may well agree


@dataclass(eq=False)
class Part:
    """One arm of one loaded run."""

    run: Run
    arm: str
    place: str  # a short name for where it came from
    identity: Identity
    rows: pd.DataFrame  # its responses
    name: str  # in the merged run


def why_apart(first: Part, second: Part) -> str | None:
    """The reason not to pool two parts, or None."""
    return _identity(first, second) or _judge(first, second) or _prompts(first, second) or _repeats(first, second)


def _identity(first: Part, second: Part) -> str | None:
    a, b = first.identity, second.identity
    if differing := [key for key in a if key in b and key != STATED and a[key] != b[key]]:
        return f"they differ in {', '.join(differing)}"
    needed = ["model", "provider", "system_prefix", "server" if "server" in a else "sampling"]
    # A hosted service picks the weights by the model's name. A server of one's own can load anything under it.
    if not str(a.get("provider")).startswith("https://"):
        needed.append("adapter")
    unknown = [key for key in dict.fromkeys([*needed, *a, *b]) if key != STATED and not (key in a and key in b)]
    one_run = {source.id for source in first.run.sources} & {source.id for source in second.run.sources} - {None}
    if unknown and not one_run:
        return f"not both record {', '.join(unknown)}; state what you know with facts="
    served = [set(part.rows["served_model"].dropna()) for part in (first, second)]
    return "their servers reported different models" if all(served) and served[0] != served[1] else None


def _judge(first: Part, second: Part) -> str | None:
    judges = [{s.judge for s in part.run.sources if s.label in set(part.rows["source"])} for part in (first, second)]
    return "they have different judges" if judges[0] != judges[1] else None


def _prompts(first: Part, second: Part) -> str | None:
    a, b = (part.rows[[*_TASK_GAP, "bare_prompt"]].drop_duplicates() for part in (first, second))
    both = a.merge(b, on=_TASK_GAP)
    if both[["bare_prompt_x", "bare_prompt_y"]].isna().any(axis=None):
        return "their prompts are not recorded"
    if (both["bare_prompt_x"] != both["bare_prompt_y"]).any():
        return "they were given different prompts"
    shared = first.run.tasks.keys() & second.run.tasks.keys()
    if any(first.run.tasks[task].hash != second.run.tasks[task].hash for task in shared):
        return "they used different versions of a task"
    return None


def _repeats(first: Part, second: Part) -> str | None:
    a, b = (part.rows[[*_TASK_GAP, "seed"]].dropna() for part in (first, second))
    if len(a.merge(b)):
        return "they used the same seeds, so they are not independent trials"
    texts = [_trial_texts(part.rows) for part in (first, second)]
    for gap in texts[0].keys() & texts[1].keys():
        for one in texts[0][gap]:
            for other in texts[1][gap]:
                shared = one.keys() & other.keys()
                if all(one[t] == other[t] for t in shared) and sum(len(one[t]) for t in shared) >= _LONG_ENOUGH:
                    return "a trial of one repeats a trial of the other word for word"
    return None


def _trial_texts(rows: pd.DataFrame) -> dict[str, list[dict[str, str]]]:
    texts: dict[str, list[dict[str, str]]] = {}
    for (gap, _), trial in rows.dropna(subset="response").groupby(["gap", "trial"]):
        texts.setdefault(gap, []).append(dict(zip(trial["task"], trial["response"], strict=True)))
    return texts
