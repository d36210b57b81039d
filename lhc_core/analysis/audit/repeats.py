"""Are the trials independent? `pseudo_replication`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lhc_core._util.text import listed
from lhc_core.analysis.findings import Finding, Severity
from lhc_core.store.attempts import Attempts, Identity, with_text

SHORT = 40  # characters; independent samples of a shorter answer agree often
MOSTLY = 0.5  # of the pairs of trials; LHC's sampled 8B models repeat a longer answer in 6% at most
COPIED = 0.9  # of all pairs, or of one pair's tasks on one gap, of which there must be at least FEWEST_COPIED
FEWEST_COPIED = 6
_SAID = ["response", "actions_hash"]
COLD = 0.3  # at this temperature or below, a healthy server often repeats itself


@dataclass(frozen=True)
class Repeats:
    """How often one arm gave the same text to the same prompt."""

    cells: int  # pairs of task and gap with two or more answers
    identical: int  # those whose answers are all the same
    responses: int
    distinct: int
    telling: int  # cells whose answers are long enough for a repeat to be more than chance
    agreement: float  # the share of pairs of trials, in those cells, with the same text
    copies: tuple[tuple[str, int, int], ...]  # gap, trial, and the earlier trial that it repeats
    acted: bool = False  # whole episodes were compared, not texts

    @property
    def throughout(self) -> bool:
        return self.telling >= (1 if self.acted else 2) and self.agreement > MOSTLY

    @property
    def found(self) -> bool:
        return self.throughout or bool(self.copies)


def said(rows: pd.DataFrame) -> pd.Series:
    """Equal for two attempts that are the same: the text of a response, or the hash of all that an agent did."""
    return rows["response"].where(rows["response"].notna(), rows["actions_hash"])


def _repeated_texts(rows: pd.DataFrame) -> pd.DataFrame:
    """One arm's answers to the prompts that it answered more than once, with a number in place of each text."""
    rows = with_text(rows.assign(response=said(rows)))
    rows = rows[rows.duplicated(["gap", "task"], keep=False)]
    ids: dict[str, int] = {}  # pandas cannot hash text that holds lone surrogates
    return rows[["gap", "task", "trial"]].assign(
        text=[ids.setdefault(text, len(ids)) for text in rows["response"]],
        length=[SHORT if text == hashed else len(text.strip()) for text, hashed in rows[_SAID].to_numpy()],
    )


def telling_texts(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of them that are long enough for a repeat to be more than chance."""
    texts = _repeated_texts(rows)
    return texts[texts.groupby(["gap", "task"])["length"].transform("max") >= SHORT]


def repeats_of(rows: pd.DataFrame) -> Repeats:
    """`rows` are the responses of one arm."""
    by_cell, telling = _repeated_texts(rows).groupby(["gap", "task"])["text"], telling_texts(rows)
    distinct = by_cell.nunique()
    agreeing = pairs = 0
    copies = []
    for gap, group in telling.groupby("gap", sort=False):
        grid = group.pivot(index="task", columns="trial", values="text")
        texts = grid.to_numpy(dtype=float)
        for later in range(1, texts.shape[1]):
            same = (texts[:, :later] == texts[:, [later]]).sum(axis=0)
            both = np.isfinite(texts[:, :later] + texts[:, [later]]).sum(axis=0)
            agreeing, pairs = agreeing + same.sum(), pairs + both.sum()
            if (copied := (same >= FEWEST_COPIED) & (same >= COPIED * both)).any():
                copies.append((gap, int(grid.columns[later]), int(grid.columns[copied.argmax()])))
    return Repeats(
        cells=len(distinct),
        identical=int((distinct == 1).sum()),
        responses=int(by_cell.size().sum()),
        distinct=int(distinct.sum()),
        telling=telling.groupby(["gap", "task"]).ngroups,
        agreement=float(agreeing / pairs) if pairs else float("nan"),
        copies=tuple(copies),
        acted=bool(rows["response"].isna().all()),
    )


def decoding(identity: Identity) -> str:
    """greedy, nearly greedy, sampled, default (no temperature was sent, so the server chose) or unknown."""
    sampling = identity.get("sampling")
    if not isinstance(sampling, dict):
        return "unknown"
    temperature = sampling.get("temperature")
    if temperature is None and isinstance(server := identity.get("server"), dict):
        temperature = server.get("defaults", {}).get("temperature")
    body = sampling.get("extra_body") or {}
    if temperature == 0 or body.get("top_k") == 1 or body.get("do_sample") is False:
        return "greedy"
    return "default" if temperature is None else "nearly greedy" if temperature <= COLD else "sampled"


_RESTART = "Restart the server between trials, or count them as one; the replication notebook tests this."
_READINGS: dict[str, tuple[Severity, str]] = {
    "greedy": (
        "note",
        "That is what greedy decoding gives, as you asked: one trial is enough, or raise the temperature.",
    ),
    "default": (
        "warning",
        "No temperature was sent, and the server's own may be 0. Set one above 0, or run one trial.",
    ),
    "nearly greedy": ("warning", "The low temperature may be why. Raise it, or run one trial."),
    "unvaried": (
        "warning",
        "The model may simply be sure of its wording. More tasks would add more than these trials.",
    ),
    "acted": (  # a sound agent may well solve a task the same way twice
        "warning",
        "pass^k then only repeats pass@1, and shows no reliability. Check the temperature, seeds and caching.",
    ),
    "sampled": ("grave", f"Sampling was asked for, so the server or a cache is repeating itself. {_RESTART}"),
    "unknown": ("grave", f"The spread between them says nothing of how a second run would come out. {_RESTART}"),
}


def pseudo_replication(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    groups: dict[str, dict[str, str]] = {}
    known, repeated = run.identities, rows.duplicated(["arm", "gap", "task"], keep=False)
    for arm, own in rows[repeated].groupby("arm", sort=False):
        seen = repeats_of(own)
        if not seen.found:
            continue
        if seen.throughout and seen.identical:
            what = f"every trial gave the same text for {seen.identical:,} of {seen.cells:,} prompts"
        elif seen.copies:
            what = listed(
                (f"trial {trial} repeats trial {first} on {gap}" for gap, trial, first in seen.copies), most=3
            )
        else:
            what = f"{seen.agreement:.0%} of pairs of trials have the same text"
        kind = "acted" if seen.acted else decoding(known[arm])
        if kind in ("sampled", "unknown") and seen.agreement < COPIED and not seen.copies:
            kind = "unvaried"
        groups.setdefault(kind, {})[arm] = (
            f"{arm}: {what}, so the effective n is {seen.distinct:,} {run.noun}s, not {seen.responses:,} "
            f"({seen.distinct / seen.cells:.1f} a prompt)"
        )
    for kind, parts in groups.items():
        severity, remedy = _READINGS[kind]
        evidence = f"Trials are not independent. {listed(parts.values(), separator='; ')}."
        yield Finding("pseudo_replication", severity, tuple(parts), evidence, remedy)
