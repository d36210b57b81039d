"""A run written as LHC v0.2 scorecards, one per arm, gap and trial, each of which says what its arm was."""

import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.importers.formats.scorecards import CARRIED, EXCERPT_LENGTH, FORMAT_VERSION, INFERENCE_PATHS
from lhc_core.store.attempts import UNRECORDED_JUDGE
from lhc_core.store.jsonl import Record
from lhc_core.store.run import METRICS, Identity, Run

_CHARACTERS_PER_TOKEN = 4


def export_scorecards(run: Run, out: StrPath, *, arms: Sequence[str] | None = None) -> list[Path]:
    """Write `out/ARM__GAP__trialN.json`, and return the paths. `lhc.load(out)` gives the same scores and arms back.

    The folder must be new or empty, and appears whole or not at all.
    """
    out = user_path(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LhcError("exists and is not an empty folder", file=out, field="out", remedy="Name a new folder.")
    rows = _rows(run, [arms] if isinstance(arms, str) else arms)
    arm_names, gap_names = _file_names(rows["arm"].unique()), _file_names(rows["gap"].unique())
    unasked = Counter(run.missing[["arm", "gap", "trial"]].itertuples(index=False, name=None))
    names = []
    try:
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=out.resolve().parent) as scratch:
            (draft := Path(scratch, "cards")).mkdir()
            for (arm, gap, trial), own in rows.groupby(["arm", "gap", "trial"], sort=False):
                card = _card(run, own.to_dict("records"), unasked[arm, gap, trial])
                names.append(f"{arm_names[arm]}__{gap_names[gap]}__trial{trial}.json")
                (draft / names[-1]).write_text(json.dumps(card, indent=2) + "\n", newline="\n")
            if out.exists():
                for name in names:
                    shutil.move(draft / name, out / name)
            else:
                draft.rename(out)
    except OSError as error:
        raise LhcError(f"cannot be written ({error.strerror})", file=out, remedy="Name another folder.") from None
    return [out / name for name in names]


def _rows(run: Run, arms: Sequence[str] | None) -> pd.DataFrame:
    for arm in arms or ():
        if arm not in run.arms:
            raise LhcError(f"{arm!r} is not in this run", field="arm", remedy=suggest(arm, run.arms))
    verdicts = run.scores[["id", "status", "judge", "reason", *METRICS]]
    rows = run.responses.drop(columns="status").merge(verdicts, on="id")
    rows = rows[rows["arm"].isin(arms or list(run.arms))]
    if rows.empty:
        raise LhcError("there is no response to export", remedy="Run the sweep first.")
    scored = rows[rows["status"] == "ok"]
    bits = scored[["correctness", "meta_awareness"]]
    if len(other := scored[~(bits.isin([0, 1]).all(axis="columns") & (bits.sum(axis="columns") == scored["score"]))]):
        raise LhcError(
            f"the scores of {other['arm'].iloc[0]!r} are not the sum of a correctness and a meta-awareness bit",
            remedy="Scorecards hold only LHC scores. Choose other arms, or use run.scores.to_csv.",
        )
    return rows.astype(object).where(rows.notna(), None)


def _file_names(names: Iterable[str]) -> dict[str, str]:
    """Safe on every file system, and distinct even where letter case is ignored. The card holds the real name."""
    safe = {name: re.sub(r"[^A-Za-z0-9.@+-]+", "_", name).strip("._")[:80] for name in names}
    uses = Counter(text.lower() for text in safe.values())
    return {
        name: text if text and uses[text.lower()] == 1 else f"{text}-{digest(name)[:8]}" for name, text in safe.items()
    }


def _card(run: Run, rows: list[Record], unasked: int) -> Record:
    first = rows[0]
    identity, judge = run.arms[first["arm"]], first["judge"]
    scored = [row for row in rows if row["status"] == "ok"]
    categories = dict.fromkeys(row["category"] for row in scored)
    labels = {row["source"] for row in rows}
    return {
        "model": identity.get("model", first["arm"]),
        "lhc_version": "0.2",
        "model_slug": first["arm"],
        **_settings(identity),
        "overall": _mean(scored),
        "by_category": {name: _mean([row for row in scored if row["category"] == name]) for name in categories},
        "task_scores": [_entry(run, row) for row in scored],
        "gap_mode": first["gap"],
        **({"judge_model": judge} if judge not in (None, UNRECORDED_JUDGE) else {}),
        "expected_task_count": len(rows) + unasked,
        "workbench": {
            "format_version": FORMAT_VERSION,
            "trial": first["trial"],
            "identity": identity,
            "judge": run.judges.get(judge, {}),
            "unscored": [_entry(run, row) | {"status": row["status"]} for row in rows if row["status"] != "ok"],
            "retractions": [
                record for source in run.sources if source.label in labels for record in source.retractions
            ],
        },
    }


def _mean(rows: list[Record]) -> float | None:
    return round(fmean(row["score"] for row in rows), 2) if rows else None


def _settings(identity: Identity) -> Record:
    """The identity under upstream's keys. What is unknown is left out, since null would say that there was none."""
    keys = {
        "base_model": "model",
        "adapter": "adapter",
        "inference_provider": "provider",
        "system_prompt_prefix": "system_prefix",
        "server_config": "server",
    }
    settings = {theirs: identity[ours] for theirs, ours in keys.items() if ours in identity}
    path = next((name for name, known in INFERENCE_PATHS.items() if known.items() <= identity.items()), None)
    if path := path or identity.get("backend"):
        settings["inference_path"] = path
    return settings


def _entry(run: Run, row: Record) -> Record:
    entry: dict[str, Any] = {"task_id": row["task"], "category": row["category"]}
    entry |= {metric: None if row[metric] is None else int(row[metric]) for metric in METRICS}
    text = row["response"]
    entry |= {"response_excerpt": text and text[:EXCERPT_LENGTH].replace("\n", " "), "judge_reasoning": row["reason"]}
    if not row["excerpt"]:
        entry["response_full"] = text
    carried = {key: row[key] for key in (*CARRIED, "cluster") if row[key] is not None}
    return entry | {"gap_mode": row["gap"]} | _prompt(run, row) | carried


def _prompt(run: Run, row: Record) -> Record:
    """Upstream records a prompt without the arm's prefix."""
    if (messages := run.prompts.get(row["prompt"])) is None:
        return {}
    gap = None if row["gap_start"] is None else messages[row["gap_start"] : row["gap_end"]]
    if row["prompt"] != row["bare_prompt"] and (prefix := run.arms[row["arm"]].get("system_prefix")):
        head, *rest = messages
        own = {**head, "content": head["content"].removeprefix(f"{prefix}\n\n")}
        messages = rest if head["content"] == prefix else [own, *rest]
    if gap is None:
        return {"prompt_messages": messages}
    tokens = sum(len(str(message["content"])) for message in gap) // _CHARACTERS_PER_TOKEN
    return {"prompt_messages": messages, "gap_messages": gap, "gap_estimated_tokens": tokens}
