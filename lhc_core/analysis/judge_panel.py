"""A judge against itself and against other judges, and whether a verdict depends on which one is used."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import pandas as pd

from lhc_core._util.text import listed
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.comparison import compare
from lhc_core.analysis.findings import as_frame
from lhc_core.analysis.gates.judge_checks import rejudged_scores
from lhc_core.analysis.gates.verdicts import decide
from lhc_core.analysis.grading import EXACT
from lhc_core.analysis.judge_labels import KAPPA_COLUMNS, LABELLED
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import Choice, checked_run, names, retraction_line, select
from lhc_core.stats.agreement import cohen_kappa
from lhc_core.store.run import Run


def judge_stability(run: Run, *, judge: str | None = None) -> pd.DataFrame:
    """A row per arm: how far its mean moved on the sample that the judge was asked about again (gate G9)."""
    run = checked_run(run, judge)
    sample = rejudged_scores(run).assign(changed=lambda rows: rows["again"] != rows["first"])
    table = sample.groupby("arm", sort=False).agg(
        responses=("first", "size"), changed=("changed", "sum"), first=("first", "mean"), again=("again", "mean")
    )
    scored = run.scores.loc[run.scores["status"] == "ok", "arm"].value_counts()
    table.insert(1, "of", scored.reindex(table.index))
    return table.assign(shift=table["again"] - table["first"]).reset_index()


def judge_agreement(run: Run) -> pd.DataFrame:
    """Kappa between every two judges, and between a judge and its later opinions, on the responses that both scored."""
    clusters = checked_run(run).attempts.set_index("id")["cluster"]
    given = run.judgements[(run.judgements["status"] == "ok") & run.judgements["response_id"].isin(clusters.index)]
    opinions = {key: rows.set_index("response_id") for key, rows in given.groupby(["judge", "repeat"])}
    rows = []
    for (a, a_repeat), (b, b_repeat) in combinations(opinions, 2):
        if a_repeat == 0 and (b_repeat == 0 or a == b):
            first, second = opinions[a, 0].align(opinions[b, b_repeat], join="inner", axis="index")
            metrics = [metric for metric in LABELLED if (first[metric].notna() & second[metric].notna()).any()]
            name = f"{b}, repeat {b_repeat}" if b_repeat else b
            for dimension in metrics or ["score"] if len(first) else []:
                kappa = cohen_kappa(first[dimension], second[dimension], groups=clusters[first.index])
                rows.append((a, name, dimension, *kappa))
    return pd.DataFrame(rows, columns=KAPPA_COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class JudgeVerdicts(Result):
    table: pd.DataFrame = field()  # judge, scored, of, delta, low, high, tasks, verdict; and action, with a plan
    depends: bool | None  # None: fewer than two judges have read every answer
    sentence: str = field()
    findings: pd.DataFrame = field(default_factory=lambda: as_frame([]))

    @property
    def card(self) -> Card:
        if self.depends is None:
            reason = "Only one judge has read every answer."
            return Card(
                "The verdict may depend on the judge", "caution", reason, "Add a second judge with lhc.rejudge."
            )
        if self.depends:
            return Card(
                "The verdict depends on the judge", "no", self.sentence, "Label a sample to see which is right."
            )
        return Card.of(f"All {len(self.table)} judges give one verdict", self.findings, "Label a sample to check them.")

    def to_dict(self) -> dict[str, Any]:
        return {"judges": self.table.to_dict("records"), "depends": self.depends}


def verdict_by_judge(
    run: Run,
    a: str,
    b: str,
    *,
    gap: Choice = None,
    category: Choice = None,
    metric: str = "score",
    plan: StrPath | None = None,
) -> JudgeVerdicts:
    """`lhc.compare` under each judge that read both arms, taken at its word; and `lhc.decide`, given a plan."""
    rows, partial = [], []
    for judge in checked_run(run).judges:
        judged = run.judged_by(judge)
        answers = select(judged, arms=[a, b], gap=gap, category=category).query("status not in ('no_answer', 'error')")
        if answers["status"].eq("unjudged").any() or answers[metric].isna().all():
            partial += [judge] * bool(answers["status"].ne("unjudged").any())
            continue
        found = compare(judged, a, b, gap=gap, category=category, metric=metric, labels=EXACT)
        action = [decide(judged, plan, labels=False).action] if plan else []
        counts = answers[metric].count(), len(answers)
        rows.append((judge, *counts, found.delta, found.low, found.high, found.n, found.verdict, *action))
    outcomes = ["verdict", "action"] if plan else ["verdict"]
    table = pd.DataFrame(rows, columns=["judge", "scored", "of", "delta", "low", "high", "tasks", *outcomes])
    said = table[outcomes].astype(object).map(lambda text: text.replace("_", " ")).to_numpy().tolist()
    by_judge = {judge: "; ".join(words) for judge, words in zip(table["judge"], said, strict=True)}
    opposed = table["delta"].min() < 0 < table["delta"].max()
    # "Confounded" hides which way a judge leans, so two of them agree only if they lean alike.
    depends = len(set(by_judge.values())) > 1 or bool(opposed and table["verdict"].eq("confounded").all())
    scope = ", ".join([metric.replace("_", "-"), *names(category), *(f"gap {name}" for name in names(gap))])
    pair = f"{a} against {b} ({scope})"
    if len(table) < 2:
        text = f"Whether the verdict on {pair} depends on the judge is not known: that takes two judges."
    elif depends:
        each = (f"{by_judge[row.judge]} ({row.delta:+.3f}) under {row.judge}" for row in table.itertuples())
        text = f"The verdict on {pair} depends on the judge: {listed(each)}."
    else:
        spread = f"{table['delta'].min():+.3f} to {table['delta'].max():+.3f}"
        text = f"The {len(table)} judges give one verdict on {pair}: {'; '.join(said[0])}. The difference is {spread}"
        text += ", so its sign depends on the judge." if opposed else "."
    left_out = f"Left out, having scored only some of the answers: {listed(partial)}." if partial else None
    sentence = " ".join(filter(None, [retraction_line(run, [a, b]), text, left_out]))
    return JudgeVerdicts(table, depends if len(table) > 1 else None, sentence)
