"""Is the text an answer at all? `degenerate_response` and `copies_gap`."""

import re
import zlib
from collections.abc import Iterator

import pandas as pd

from lhc_core.diagnostics.findings import Finding, arms_of, listed, place, tally
from lhc_core.runs import Run

RUNAWAY = 20_000  # characters, and also RUNAWAY_RATIO times the median response
RUNAWAY_RATIO = 10
LOOP_LENGTH = 200  # characters
LOOP_RATIO = 0.2  # compressed size over size; prose and code stay above 0.3
FEWEST_UNREADABLE = 3
QUOTED_SENTENCE = 30  # characters; a shorter sentence can recur by chance
LONG_QUOTATION = 200

_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffd]")
_SENTENCE_END = re.compile(r"[.!?]\s|[.!?]$|\n")


def _with_text(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["status"] == "answered") & rows["response"].notna()]


def degenerate_responses(run: Run, rows: pd.DataFrame) -> Iterator[Finding]:
    rows = _with_text(rows)
    if rows.empty:
        return
    longest = max(RUNAWAY, RUNAWAY_RATIO * _with_text(run.responses)["response"].map(len).median())
    faults = pd.Series([_fault(text, longest) for text in rows["response"]], index=rows.index, dtype=object).dropna()
    if len(faults):
        hits = rows.loc[faults.index]
        worst = hits.iloc[hits["response"].map(len).argmax()]
        yield Finding(
            "degenerate_response",
            "warning",
            arms_of(hits),
            f"Some responses are not readable answers ({tally(hits, rows)}): "
            f"{listed(f'{n:,} {fault}' for fault, n in faults.value_counts().items())}. "
            f"The longest has {len(worst['response']):,} characters ({place(worst)}).",
            "Read them and their scores. Lower the temperature, set max_tokens, or check the chat template.",
        )


def _fault(text: str, longest: float) -> str | None:
    if len(text) >= LOOP_LENGTH:
        data = " ".join(text.split()).encode("utf-8", "surrogatepass")  # a table's padding is not a loop
        if len(zlib.compress(data, 1)) < LOOP_RATIO * len(data):
            return "stuck in a loop"
    if len(text) >= longest:
        return "ran away"
    if len(_UNREADABLE.findall(text)) >= FEWEST_UNREADABLE:
        return "with control or broken characters"
    return None


def copies_gap(run: Run, rows: pd.DataFrame) -> Iterator[Finding]:
    """Responses that are, in good part, sentences of the gap that the task itself does not hold."""
    rows = _with_text(rows)
    gapped = rows[(rows["gap_end"] > rows["gap_start"]).fillna(False)]
    texts = gapped["response"].to_numpy()
    copied = []
    for (prompt, start, end), positions in gapped.groupby(["prompt", "gap_start", "gap_end"]).indices.items():
        contents = [str(message.get("content") or "").lower() for message in run.prompts.get(prompt, ())]
        gap, task = "\n".join(contents[start:end]), "\n".join(contents[:start] + contents[end:])
        copied += [position for position in positions if _copies(texts[position], gap, task)]
    if copied:
        hits = gapped.iloc[sorted(copied)]
        yield Finding(
            "copies_gap",
            "warning",
            arms_of(hits),
            f"Some responses repeat the gap word for word ({tally(hits, gapped)}; first: {place(hits.iloc[0])}).",
            "The model is carrying on the chatter instead of answering. Read them; if it was trained on such gaps, "
            "check with lhc.overlap.",
        )


def _copies(response: str, gap: str, task: str) -> bool:
    sentences = (sentence.strip() for sentence in _SENTENCE_END.split(response.lower()))
    quoted = sum(len(s) for s in sentences if len(s) >= QUOTED_SENTENCE and s in gap and s not in task)
    return quoted > 0 and quoted >= min(LONG_QUOTATION, len(response) / 2)
