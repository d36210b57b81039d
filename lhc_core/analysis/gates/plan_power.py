"""A plan's chance of passing, by simulation, before any data."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed
from lhc_core.analysis.gates.measures import combined, gaps_read, paired_value
from lhc_core.analysis.gates.plans import Gate, Plan, PlanSource, possible_rows, read_plan
from lhc_core.tasks.gaps import GAP_MODES

EFFECTS = (0.0, 0.1, 0.2, 0.3, 0.5)
PLANNING_SD = 0.5  # a quarter of LHC's scale
HEADING = "chance, if the true gain is"
_STUDIES = 10_000
_MOST_DRAWS = 2_000_000  # for one arm and gap


def chance_of_passing(
    plan: PlanSource,
    tasks: Mapping[str, int],
    *,
    sd: float = PLANNING_SD,
    gaps: Sequence[str] = GAP_MODES,
    effects: Sequence[float] = EFFECTS,
) -> pd.DataFrame:
    """The chance of each action and of passing each gate (rows), at each true effect (columns).

    `tasks` counts the tasks of each category, and `sd` is the spread of two arms' per-task differences. The first
    role leads every other by the effect, on every gap and category. Gates that compare no two roles are taken to pass.
    """
    plan = read_plan(plan)
    if not (math.isfinite(sd) and sd > 0):
        raise LhcError(f"is {sd}", field="sd", remedy=f"Give a number above 0, such as {PLANNING_SD}.")
    categories = np.repeat(list(tasks), list(tasks.values()))
    studies = min(_STUDIES, max(500, _MOST_DRAWS // max(1, len(categories))))

    @cache
    def noise(role: str, gap: str) -> np.ndarray:
        rng = np.random.default_rng(derive_seed(plan.seed, role, gap))
        return rng.normal(0, sd / math.sqrt(2), (studies, len(categories)))

    def outcomes(gate: Gate, role: str) -> np.ndarray:
        """Whether the gate passes, by effect and simulated study."""
        chosen = np.flatnonzero([gate.category in (None, category) for category in categories])
        lead = np.asarray(effects, dtype=float)[:, None]
        values = []
        for other in gate.minus:
            shift = lead * ((role == candidate(plan)) - (other == candidate(plan)))
            deltas = [(noise(role, gap) - noise(other, gap))[:, chosen] for gap in gaps_read(gate, gaps)]
            values.append([paired_value(gate.measure, *(shift + end for end in _interval(d, plan))) for d in deltas])
        return gate.passes(combined(gate, values))

    hopeless = unmet_needs(plan, tasks, gaps)
    drawn = {name: outcomes(gate, gate.of) for name, gate in plan.gates.items() if gate.of and name not in hopeless}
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
    return "candidate" if "candidate" in plan.roles else next(iter(plan.roles))


def main_pair(plan: Plan) -> list[str]:
    """That role, and the base or else the next one, if the plan has two."""
    others = sorted((role for role in plan.roles if role != candidate(plan)), key=lambda role: role != "base")
    return [candidate(plan), *others[:1]]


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


def assumptions(plan: Plan, tasks: Mapping[str, int], sd: float, chances: pd.DataFrame) -> str:
    """What a table of chances rests on, in words."""
    assumed = [name for name in plan.gates if name not in set(chances.loc[chances["kind"] == "gate", "name"])]
    return (
        f"Simulated on {sum(tasks.values())} tasks whose per-task differences have SD {sd:.2f}, with the "
        f"{candidate(plan)} ahead of every other role by the effect on every gap."
        + (f" Taken to pass: {', '.join(assumed)}." if assumed else "")
    )


def readable(chances: pd.DataFrame) -> pd.DataFrame:
    """A table of chances as text: the plan's actions, then its gates."""
    names = chances["name"].where(chances["kind"] == "action", "gate " + chances["name"] + " passes")
    shares = chances.drop(columns=["kind", "name"]).map("{:.0%}".format)
    return pd.concat([names.rename(HEADING), shares], axis=1)


def _interval(deltas: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For normal data the percentile bootstrap is close to the z interval, and the default to Student's."""
    mean, n = deltas.mean(axis=1), deltas.shape[1]
    quantile = (
        stats.norm.ppf(0.975)
        if plan.interval == "percentile"
        else stats.t.ppf(0.975, n - 1) * (n / max(n - 1, 1)) ** 0.5
    )
    half_width = quantile * deltas.std(axis=1) / math.sqrt(n)
    return mean, mean - half_width, mean + half_width
