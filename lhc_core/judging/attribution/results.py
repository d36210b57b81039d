"""Which failures are attributed, and their attributions in memory and as read from a run folder."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Integral
from operator import eq
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import StrPath, shown
from lhc_core.judging.attribution.prompt import CATEGORIES, KIND, UNATTRIBUTED
from lhc_core.judging.attribution.rules import Sign
from lhc_core.judging.attribution.signs import find_signs
from lhc_core.judging.attribution.transcript import Redact, redacted, redactor
from lhc_core.judging.replies import NO_VERDICT
from lhc_core.store.episodes import Episodes, Trajectory, by_gap
from lhc_core.store.folder import read_identities
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Identity, Run, table

as_episodes = by_gap  # released notebooks import it from here

RULES = "rules"
COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("id", "arm", "task"), object),
    "trial": "int64",
    # attributed | unattributed (abstained, or no valid verdict) | error (the request failed) | not asked | no messages
    "status": object,
    "category": object,
    "others": object,
    "step": "Int64",
    "message": "Int64",  # the place, from 1, of the message that holds the quotation
    "reason": object,
    "quotation": object,
    "rule": object,
    "parts": "Int64",
    "prompt_tokens": "Int64",
    "completion_tokens": "Int64",
    "cause": object,  # what the rules found, in words that follow "20 failures"
}
READ = ("attributed", UNATTRIBUTED)
ANSWERED = "answered"  # the status of an answer to the user's own question


def failures(episodes: Episodes, sample: int | None, seed: int) -> pd.DataFrame:
    """The failed episodes, or a simple random sample of them. A larger sample contains a smaller one."""
    failed = episodes.outcomes[episodes.outcomes["success"].eq(False).fillna(False)]
    return sampled(failed, sample, lambda name: digest([seed, name]))


def sampled(rows: pd.DataFrame, sample: int | None, order: Callable[[str], Any]) -> pd.DataFrame:
    """The `sample` rows whose ids come first in `order`."""
    if sample is None:
        return rows
    if isinstance(sample, bool) or not isinstance(sample, Integral) or sample < 1:
        raise LhcError(f"is {sample!r}", field="sample", remedy="Give a number of episodes, or None for all.")
    return rows[rows["id"].isin(sorted(rows["id"], key=order)[:sample])]


@dataclass(frozen=True, eq=False, repr=False)
class Attributions:
    """`table` has a row for each failure, or for each of the sample."""

    table: pd.DataFrame
    episodes: Episodes
    judge: str
    categories: Mapping[str, str]
    redact: Redact
    folder: Path | None = None
    estimate: str | None = None  # what the call was about to spend, in words
    _: KW_ONLY
    data: Episodes | Run | None = None  # this and the next three as they were given
    sample: int | None = None
    seed: int = 0
    dry_run: bool = False
    known_signs: Mapping[str, list[Sign]] | None = None

    @cached_property
    def signs(self) -> Mapping[str, list[Sign]]:
        """What the rules find in each scored episode, failed or not, whoever the judge is. It is not redacted."""
        return find_signs(self.episodes) if self.known_signs is None else self.known_signs

    def trajectory(self, episode: str) -> Trajectory:
        """An episode as the judge saw it: redacted."""
        return redacted(self.episodes.trajectory(episode), self.redact)

    def judge_line(self) -> str:
        return "the rules attributor (no model)" if self.judge == RULES else f"the model judge {self.judge}"

    def coverage_line(self) -> str:
        counts, failed = self.table["status"].value_counts(), len(failures(self.episodes, None, 0))
        if not failed:
            return "No episode failed, so there is nothing to attribute."
        among = (
            f"{failed:,} failure{'s' * (failed > 1)}"
            if len(self.table) == failed
            else f"a sample of {len(self.table):,} of {failed:,}"
        )
        words = {
            UNATTRIBUTED: "it abstained on {}" if self.judge == RULES else "it left {} unattributed",
            "error": "the request failed for {}",
            "not asked": "it has not been asked about {}",
            "no messages": "{} have no agent messages to read",
        }
        rest = [text.format(f"{counts[status]:,}") for status, text in words.items() if status in counts]
        named = counts.get("attributed", 0)
        head = f"Of {among}, {self.judge_line()} attributed {named:,} ({named / len(self.table):.0%})"
        return "; ".join([head, *rest]) + "."

    def __repr__(self) -> str:
        return "\n".join([*self.episodes.retraction_lines(), f"Attributions({self.coverage_line()})"])


def default_folder(episodes: Episodes, kind: str) -> Path:
    """Under results/, and the same whenever the same logs are loaded."""
    labels = sorted(source.label for source in episodes.sources)
    name = re.sub(r"[^\w-]+", "-", Path(labels[0]).name.partition(".")[0])[:40]
    return workspace.root() / "results" / f"{kind}-{name}-{digest(labels)[:6]}"


def content_hash(trajectory: Trajectory) -> str:
    """Of what a model judge is shown. Its stored answers are found by this, so another field would orphan them."""
    shown = ("messages", "subtasks", "dropped_context", "disturbances", "expected", "first_own_step")
    unnamed = [{k: v for k, v in m.items() if k != "name" or m["role"] == "tool"} for m in trajectory.messages]
    return digest({name: getattr(trajectory, name) for name in shown} | {"messages": unnamed})[:16]


def hashes(episodes: Episodes, names: Iterable[str]) -> dict[str, str]:
    return {name: content_hash(episodes.trajectory(name)) for name in names}


def folders_about(episodes: Episodes, names: Iterable[str], kind: str) -> list[Path]:
    """The default folders that hold something of these episodes, wherever their logs were then; the fullest first."""
    held: dict[Path, set[str]] = {}
    for folder in sorted((workspace.root() / "results").glob(f"{kind}-*")):
        with suppress(LhcError):  # what is damaged or is no run says so when it is asked for
            store = Store(folder)
            records = (record for name in store.lengths() for record in store.read(Path(name).stem))
            held[folder] = {
                str(record.get("episode_hash") or record.get("id")).rpartition("#")[2] for record in records
            }
    wanted, own = set(hashes(episodes, names).values()) if held else set(), default_folder(episodes, kind)
    return sorted((f for f in held if held[f] & wanted), key=lambda f: (-len(held[f] & wanted), f != own))


def owners(kept: Iterable[tuple[str, str]], now: Mapping[str, str]) -> dict[tuple[str, str], str]:
    """The episode that each stored id and hash is about. An id can change with the name of its log; a hash cannot."""
    alike = defaultdict(list)
    for name, content in now.items():
        alike[content].append(name)
    return {
        (name, content): name
        if now.get(name) == content
        else max(alike[content], key=lambda other: sum(map(eq, other.split("/")[::-1], name.split("/")[::-1])))
        for name, content in kept
        if content in alike
    }


def about_these(store: Store, judge: str, now: Mapping[str, str]) -> dict[str, Record]:
    """The judge's last record of each episode that `now` has the hash of."""
    kept = [((r["id"], r["episode_hash"]), r) for r in store.read(store.header["kind"]) if r["judge"] == judge]
    owner = owners((key for key, _ in kept), now)
    return {owner[key]: {**record, "id": owner[key]} for key, record in kept if key in owner}


def readable(episodes: Episodes, chosen: pd.DataFrame) -> list[str]:
    """The ids of the episodes in which the agent took a step."""
    pairs = zip(chosen["id"], chosen["steps"].fillna(1), strict=True)
    return [name for name, steps in pairs if name in episodes.places and steps]


def tabulate(episodes: Episodes, chosen: pd.DataFrame, records: Mapping[str, Record]) -> pd.DataFrame:
    could = set(readable(episodes, chosen))
    rows = (
        {
            "others": [],
            **records.get(row["id"], {"status": "not asked" if row["id"] in could else "no messages"}),
            **row,
        }
        for row in chosen[["id", "arm", "task", "trial"]].to_dict("records")
    )
    return table(rows, COLUMNS)


def usable(record: Mapping[Any, Any]) -> bool:
    """Whether the judge gave a verdict, if only that the log shows no mistake. If not, it is asked again."""
    invalid = record["status"] == UNATTRIBUTED and str(record["reason"]).startswith(NO_VERDICT)
    return record["status"] in (*READ, ANSWERED) and not invalid


def latest(store: Store, judge: str) -> dict[str, Record]:
    return {record["id"]: record for record in store.read(store.header["kind"]) if record["judge"] == judge}


def read_attributions(
    data: Episodes | Run,
    folder: StrPath,
    *,
    judge: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    redact: Redact | None = None,
) -> Attributions:
    """What a judge (by default the last to be added) stored about these episodes. No model is called.

    A stored attribution counts only while its episode is as it was when it was judged.
    """
    episodes = by_gap(data)
    chosen = failures(episodes, sample, seed)
    judge, identity, records, path = stored(episodes, readable(episodes, chosen), folder, KIND, judge)
    rows, categories = tabulate(episodes, chosen, records), identity.get("categories", CATEGORIES)
    return Attributions(rows, episodes, judge, categories, redactor(redact), path, data=data, sample=sample, seed=seed)


def stored(
    episodes: Episodes, names: list[str], folder: StrPath, kind: str, judge: str | None
) -> tuple[str, Identity, dict[str, Record], Path]:
    """The judge's name and identity, its records of those of these episodes that have not changed, and the folder."""
    store = Store(folder)
    if store.header["kind"] != kind:
        problem = f"holds a run of kind {store.header['kind']!r}, not {kind}"
        raise LhcError(problem, file=shown(folder), remedy="Name the folder that was given as `out`.")
    judges = read_identities(store, "judges")
    if (judge := judge or next(reversed(judges), "")) not in judges:
        raise LhcError(f"{judge!r} has not judged", file=shown(folder), field="judge", remedy=suggest(judge, judges))
    return judge, judges[judge], about_these(store, judge, hashes(episodes, names)), store.folder
