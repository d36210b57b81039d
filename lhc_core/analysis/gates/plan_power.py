"""A plan's chance of passing, by simulation, before any data."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed
from lhc_core.analysis.gates.measures import combined, gaps_read, paired_value
from lhc_core.analysis.gates.plans import Gate, Plan, PlanSource, possible_rows, read_plan
from lhc_core.store.locks import main_roles
from lhc_core.tasks.gaps import GAP_MODES

EFFECTS = (0.0, 0.1, 0.2, 0.3, 0.5)  # on the two-point score; half of these on a share
PLANNING_SD = 0.5  # a quarter of LHC's scale
JUDGE_ERROR = 0.08  # the share of scores that a person is taken to correct
# Of a per-task difference, over LHC v0.2's published pairs: the variance between tasks, and that which one trial adds.
_VARIANCES = {"score": (0.172, 0.295), "correctness": (0.073, 0.099)}
HEADING = "chance, if the true gain is"
_STUDIES = 10_000
_MOST_DRAWS = 2_000_000  # for one arm and gap


class Judging(NamedTuple):
    error: float = 0.0  # the share of its scores that are wrong, at random
    labels: int = 80  # of both arms together
    repeats: float = 3  # an arm's responses to a task, on one gap


EXACTLY = Judging()


def planning_sd(metric: str, repeats: float) -> float:
    """The spread to expect of two arms' per-task differences, with no pilot to go by."""
    tasks, trial = _VARIANCES.get(metric, _VARIANCES["correctness"])
    return math.sqrt(tasks + trial / repeats)


def chance_of_passing(
    plan: PlanSource,
    tasks: Mapping[str, int],
    *,
    sd: float = PLANNING_SD,
    gaps: Sequence[str] = GAP_MODES,
    effects: Sequence[float] = EFFECTS,
    judge: Judging = EXACTLY,
) -> pd.DataFrame:
    """The chance of each action and of passing each gate (rows), at each true effect (columns).

    `tasks` counts the tasks of each category, and `sd` is the spread of two arms' per-task differences. The first
    role leads every other by the effect, on every gap and category. A judge's errors widen the intervals of a corrected
    plan; in another they shrink the gain, and may fail the gate on labels. Other gates are taken to pass.
    """
    plan = read_plan(plan)
    if not (math.isfinite(sd) and sd > 0):
        raise LhcError(f"is {sd}", field="sd", remedy=f"Give a number above 0, such as {PLANNING_SD}.")
    categories = np.repeat(list(tasks), list(tasks.values()))
    studies = min(_STUDIES, max(500, _MOST_DRAWS // max(1, len(categories))))
    if effects is EFFECTS and plan.metric != "score":
        effects = [effect / 2 for effect in EFFECTS]
    seen = 1 if plan.corrected else 1 - 2 * judge.error
    if plan.corrected:  # each labelled pair of responses carries the errors of two
        sd = math.sqrt(sd**2 + 2 * judge.error * max(2 * len(categories) / judge.labels - 1 / judge.repeats, 0))

    @cache
    def noise(role: str, gap: str) -> np.ndarray:
        rng = np.random.default_rng(derive_seed(plan.seed, role, gap))
        return rng.normal(0, sd / math.sqrt(2), (studies, len(categories)))

    def outcomes(gate: Gate, role: str) -> np.ndarray:
        """Whether the gate passes, by effect and simulated study."""
        chosen = np.flatnonzero([gate.category in (None, category) for category in categories])
        lead, read = seen * np.asarray(effects, dtype=float)[:, None], gaps_read(gate, gaps)
        values = []
        for other in gate.minus:
            shift = lead * ((role == candidate(plan)) - (other == candidate(plan)))
            deltas = [(noise(role, gap) - noise(other, gap))[:, chosen] for gap in read]
            found = (_interval(delta, plan, gate.level(len(read))) for delta in deltas)
            values.append([paired_value(gate.measure, *(shift + end for end in ends)) for ends in found])
        return gate.passes(combined(gate, values))

    hopeless = unmet_needs(plan, tasks, gaps)
    drawn = {}
    for name, gate in plan.gates.items():
        if gate.of and name not in hopeless and gate.measure != "judge_checked":
            drawn[name] = outcomes(gate, gate.of)
        elif gate.measure == "label_disagreement" and judge.error:
            wrong = np.random.default_rng(plan.seed).binomial(judge.labels, judge.error, studies)
            drawn[name] = np.tile(gate.passes(wrong / judge.labels), (len(effects), 1))
    rows = {("action", row.action): np.zeros(len(effects)) for row in plan.decision}
    for column in range(len(effects)):
        matrix = np.array([np.ones(studies, dtype=bool), *(passes[column] for passes in drawn.values())]).T
        for pattern, count in zip(*np.unique(matrix, axis=0, return_counts=True), strict=True):
            passed = dict.fromkeys(plan.gates, True) | dict(zip(drawn, pattern[1:].tolist(), strict=True))
            rows["action", possible_rows(plan.decision, passed)[0].action][column] += count / studies
    rows |= {("gate", name): passes.mean(axis=1) for name, passes in drawn.items()}
    chances = pd.DataFrame(rows.values(), columns=[f"{effect:+.2f}" for effect in effects])
    return pd.concat([pd.DataFrame(list(rows), columns=["kind", "name"]), chances], axis=1)


def candidate(plan: Plan) -> str:
    """The role whose true lead is simulated."""
    return main_roles(plan.roles)[0]


def main_pair(plan: Plan) -> list[str]:
    return main_roles(plan.roles)


def unmet_needs(plan: Plan, tasks: Mapping[str, int], gaps: Sequence[str]) -> dict[str, str]:
    """The gates that a study of these tasks and gaps could never evaluate, each with what it lacks."""
    unmet = {}
    for name, gate in plan.gates.items():
        n = sum(tasks.values()) if gate.category is None else tasks.get(gate.category, 0)
        if absent := [gap for gap in gaps_read(gate, gaps) if gap not in gaps]:
            unmet[name] = f"the gap {absent[0]!r}"
        elif n < (2 if gate.of and gate.measure != "difference" else 1):
            unmet[name] = f"tasks of category {gate.category!r}" if gate.category else "more tasks"
    return unmet


def assumptions(
    plan: Plan, tasks: Mapping[str, int], sd: float, chances: pd.DataFrame, judge: Judging = EXACTLY
) -> str:
    """What a table of chances rests on, in words."""
    assumed = [name for name in plan.gates if name not in set(chances.loc[chances["kind"] == "gate", "name"])]
    return (
        f"Simulated on {sum(tasks.values())} tasks (those of one template count once) whose differences in "
        f"{plan.metric} have SD {sd:.2f}, with the {candidate(plan)} ahead of the others by the gain on every gap."
        + f" The judge is wrong {judge.error:.0%} of the time, and {judge.labels} responses are labelled."
        * bool(judge.error)
        + (f" Taken to pass: {', '.join(assumed)}." if assumed else "")
    )


def readable(chances: pd.DataFrame) -> pd.DataFrame:
    """A table of chances as text: the plan's actions, then its gates."""
    names = chances["name"].where(chances["kind"] == "action", "gate " + chances["name"] + " passes")
    shares = chances.drop(columns=["kind", "name"]).map("{:.0%}".format)
    return pd.concat([names.rename(HEADING), shares], axis=1)


def _interval(deltas: np.ndarray, plan: Plan, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For normal data the percentile bootstrap is close to the z interval, and the default to Student's."""
    mean, n = deltas.mean(axis=1), deltas.shape[1]
    quantile = (
        stats.norm.ppf((1 + level) / 2)
        if plan.interval == "percentile"
        else stats.t.ppf((1 + level) / 2, n - 1) * (n / max(n - 1, 1)) ** 0.5
    )
    half_width = quantile * deltas.std(axis=1) / math.sqrt(n)
    return mean, mean - half_width, mean + half_width
