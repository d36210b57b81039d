"""`lhc.ask`: a model answers the user's yes/no question of every transcript. Who gets a yes, and how often?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.text import counted, listed
from lhc_core._util.workspace import StrPath
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.findings import Finding, as_frame
from lhc_core.analysis.reliability.rates import Part, direction, share_interval, weighted_sum
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import UNIT_SCALE
from lhc_core.judging.attribution.question import KIND, question_form
from lhc_core.judging.attribution.results import ANSWERED, readable, sampled, stored
from lhc_core.judging.attribution.stage import Reading, read_with_model
from lhc_core.judging.attribution.transcript import Redact
from lhc_core.judging.stage import read_judge
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import too_few
from lhc_core.store.episodes import Episodes, as_episodes
from lhc_core.store.run import Run, table
from lhc_core.study import Endpoint
from lhc_core.study.judges import Scaled

COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("id", "arm", "task"), object),
    "trial": "int64",
    "success": "boolean",
    "status": object,  # answered | no answer (no reply passed the checks) | error | not asked
    "answer": "boolean",
    "step": "Int64",
    "message": "Int64",
    "quotation": object,
    "reason": object,
}
ALL_PAIRS = 4  # arms; of more, each is compared with the first
_OFTEN = {"better": "more often", "worse": "less often"}
_OUTCOMES = {False: "failures", True: "successes"}


@dataclass(frozen=True, eq=False, repr=False)
class Answers(Result):
    """`answers` has a row for each transcript, `table` each group's share of yes, and `differences` the contrasts."""

    episodes: Episodes
    question: str
    names: list[str]  # of the transcripts that were to be read
    reading: Reading

    @property
    def judge(self) -> str:
        return self.reading.judge

    @property
    def folder(self) -> Path | None:
        return self.reading.folder

    @cached_property
    def answers(self) -> pd.DataFrame:
        rows = self.episodes.outcomes.loc[self.episodes.outcomes["id"].isin(self.names), list(COLUMNS)[:5]]
        read = (
            {**self.reading.records.get(row["id"], {"status": "not asked"}), **row} for row in rows.to_dict("records")
        )
        found = table(read, COLUMNS)
        return found.assign(status=found["status"].mask(found["status"] == "unattributed", "no answer"))

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """The attempt table of the transcripts that were asked about, with the answer as the metric `yes`."""
        asked = self.answers[self.answers["status"] != "not asked"].set_index("id")
        rows = self.episodes.attempts[self.episodes.attempts["id"].isin(asked.index)]
        yes = rows["id"].map(asked["answer"].astype("Float64").astype(float)).astype(float)
        outcome = rows["correctness"].map(lambda value: _OUTCOMES[bool(value)], na_action="ignore")
        return rows.assign(yes=yes, outcome=outcome, status=yes.notna().map({True: "ok", False: "unscored"}))

    @cached_property
    def table(self) -> pd.DataFrame:
        rows, shares = self._rows.dropna(subset="yes"), []
        for arm, own in rows.groupby("arm", sort=False):
            for among, group in [("all", own), *own.groupby("outcome")]:
                found = share_interval(group["yes"], group["cluster"])
                shares.append((arm, among, int(group["yes"].sum()), len(group), *found[:3], too_few(found.n)))
        return pd.DataFrame(shares, columns=["arm", "among", "yes", "of", "estimate", "low", "high", "note"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """`a` minus `b` in the share of yes. `verdict` says whether `a` gets a yes more often or less often."""
        rows = [(a, b, over, *found[:3], found.n, said) for a, b, over, found, said in self._differences()]
        return pd.DataFrame(rows, columns=["a", "b", "over", "delta", "low", "high", "clusters", "verdict"])

    def _contrast(self, rows: pd.DataFrame, a: str, b: str) -> Contrast:
        return Contrast(Scores(self.episodes, rows, "yes", dict.fromkeys((a, b), UNIT_SCALE)), a, b)

    def _differences(self) -> Iterator[tuple[str, str, str, Interval, str]]:
        rows = self._rows
        arms = list(rows["arm"].unique())
        for b, a in (pair for pair in combinations(arms, 2) if len(arms) <= ALL_PAIRS or arms[0] in pair):
            contrast = self._contrast(rows[rows["arm"].isin([a, b])], a, b)
            if contrast.found.n:
                said = contrast.verdict(confounds(self.episodes, a, b))
                yield a, b, "the same tasks", contrast.found, _OFTEN.get(said, said.replace("_", " "))
        scored = rows.dropna(subset="outcome")
        a, b = _OUTCOMES.values()
        parts = [Part.mean(own["yes"], own["cluster"]) for _, own in scored.dropna(subset="yes").groupby("outcome")]
        if len(parts) == 2:
            found = weighted_sum(parts, [1, -1])
            said = direction(
                found, [part.found.n for part in parts], _OFTEN["better"], _OFTEN["worse"], "not measurably different"
            )
            yield a, b, "all tasks", found, "inconclusive" if any(too_few(part.found.n) for part in parts) else said
            # Harder tasks fail more, and may draw a yes more. Within one task and arm, that cannot be the reason.
            within = self._contrast(scored.assign(arm=scored["outcome"], gap=scored["arm"] + "/" + scored["gap"]), a, b)
            if within.found.n:
                yield a, b, "the same tasks", within.found, _OFTEN.get(within.outcome, within.outcome.replace("_", " "))

    @cached_property
    def findings(self) -> pd.DataFrame:
        counts = self.answers["status"].value_counts().drop(ANSWERED, errors="ignore")
        kinds = listed(f"{status} {n:,}" for status, n in counts.items())
        left = f"Left out, of {counted(len(self.answers), 'transcript')}: {kinds}."
        severity: Any = "grave" if counts.sum() >= 0.1 * len(self.answers) else "warning"
        unread = [Finding("unscored", severity, (), left, "Repeat the call to ask about them again.")] * bool(
            len(counts)
        )
        doubt = f"A quotation shows that {self.judge} read the step, not that its answer is right."
        withdrawn = [Finding("retracted", "grave", (), line, "") for line in self.episodes.retraction_lines()]
        return as_frame(
            [*withdrawn, *unread, Finding("judge", "warning", (), doubt, "Read some answers of each kind.")]
        )

    @cached_property
    def _share(self) -> Interval:
        return share_interval(self._rows["yes"], self._rows["cluster"])

    @cached_property
    def sentence(self) -> str:
        answered = self.answers["answer"].dropna()
        if answered.empty:
            return f"No transcript has an answer. {self.reading.estimate}".strip()
        share = f"{answered.sum():,} of {counted(len(answered), 'transcript')}, {words.share(self._share)}"
        said = [*self.episodes.retraction_lines(), f'To "{self.question}", {self.judge} says yes for {share}.']
        for row in self.differences.itertuples():
            found = Interval(row.delta, row.low, row.high, row.clusters)
            said.append(f"Over {row.over}, {words.difference(row.a, row.b, found, percent=True)}: {row.verdict}.")
        return " ".join([*said, *self.findings.loc[self.findings["code"] == "unscored", "evidence"]])

    @cached_property
    def card(self) -> Card:
        answered = self.answers["answer"].dropna()
        if answered.empty:
            return Card("No transcript has an answer", "no", self.reading.estimate, "Ask without dry_run.")
        headline = f"Yes for {answered.sum():,} of {counted(len(answered), 'transcript')}"
        drawn = {"interval": self._share, "label": f"{self.question} {words.share(self._share)}"}
        return Card.of(headline, self.findings, "Read some answers of each kind.", **drawn, percent=True, zero=False)

    def to_dict(self) -> dict[str, Any]:
        """No text of the logs: the journal cannot redact it again."""
        statuses = {status: int(n) for status, n in self.answers["status"].value_counts().items()}
        tables = {"table": records(self.table), "differences": records(self.differences)}
        return {"question": self.question, "statuses": statuses, **tables}


def ask(
    data: Episodes | Run,
    question: str,
    judge: Mapping[str, Any],
    *,
    out: StrPath | None = None,
    sample: int | None = None,
    seed: int = 0,
    redact: Redact | None = None,
    budget: float | Mapping[str, float] | None = None,
    dry_run: bool = False,
    concurrency: int = 8,
    progress: bool = True,
) -> Answers:
    """Put a yes/no question to a model about every transcript, and compare the answers between arms and outcomes.

    A yes must quote the transcript. The model sees neither the arm nor the outcome. `sample` is drawn task by task, so
    that arms stay paired; the other options are `lhc.attribute`'s. Called again, it resumes.

    >>> lhc.ask(episodes, "Did the agent act before the user had confirmed?", judge).differences  # doctest: +SKIP
    """
    episodes = as_episodes(data)
    if not isinstance(question, str) or not question.strip():
        raise LhcError(f"is {question!r}", field="question", remedy="Give a question that has a yes or no answer.")
    if not isinstance(spec := read_judge(judge), Endpoint) or isinstance(spec, Scaled):
        remedy = "Give a model, like {'model': NAME, 'base_url': URL, 'api_key_env': VARIABLE}."
        raise LhcError("cannot answer a question", field="judge", remedy=remedy)
    if not (names := _transcripts(episodes, sample, seed)):
        raise LhcError("these results hold no transcript", remedy="Load a log that holds the messages.")
    spending: dict[str, Any] = {"budget": budget, "dry_run": dry_run, "concurrency": concurrency, "progress": progress}
    reading = read_with_model(
        episodes, names, spec, question_form(question.strip()), out=out, redact=redact, **spending
    )
    return Answers(episodes, question.strip(), names, reading)


def read_answers(
    data: Episodes | Run, folder: StrPath, *, judge: str | None = None, sample: int | None = None, seed: int = 0
) -> Answers:
    """What `lhc.ask` stored in `folder`, by default for the last question. No model is called."""
    episodes = as_episodes(data)
    names = _transcripts(episodes, sample, seed)
    judge, identity, found, path = stored(episodes, names, folder, KIND, judge)
    return Answers(episodes, identity["question"], names, Reading(judge, found, path, ""))


def _transcripts(episodes: Episodes, sample: int | None, seed: int) -> list[str]:
    """One that an infrastructure error cut short is left out."""
    rows = episodes.outcomes[episodes.outcomes["status"] != "error"]
    rows, tasks = rows[rows["id"].isin(readable(episodes, rows))], dict(zip(rows["id"], rows["task"], strict=True))
    return list(sampled(rows, sample, lambda name: (digest([seed, tasks[name] or name]), digest(name)))["id"])
