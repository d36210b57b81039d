"""Was a prompt or an answer cut, and is the text an answer at all?"""

import re
import zlib
from collections.abc import Iterator

import pandas as pd

from lhc_core._util.text import listed
from lhc_core.analysis.findings import Finding, Severity, arms_of, place, tally
from lhc_core.store.attempts import Attempts, with_text

RUNAWAY = 20_000  # characters, and also RUNAWAY_RATIO times the median response
RUNAWAY_RATIO = 10
LOOP_LENGTH = 200  # characters
LOOP_RATIO = 0.2  # compressed size over size; prose and code stay above 0.3
FEWEST_UNREADABLE = 3
QUOTED_SENTENCE = 30  # characters; a shorter sentence can recur by chance
LONG_QUOTATION = 200

_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffd]")
_SENTENCE_END = re.compile(r"[.!?]\s|[.!?]$|\n")


def degenerate_responses(rows: pd.DataFrame, *, among: pd.DataFrame) -> Iterator[Finding]:
    rows = with_text(rows)
    if rows.empty:
        return
    longest = max(RUNAWAY, RUNAWAY_RATIO * with_text(among)["response"].map(len).median())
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
        return "did not stop"
    if len(_UNREADABLE.findall(text)) >= FEWEST_UNREADABLE:
        return "with control or broken characters"
    return None


def copies_gap(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Responses that are, in good part, sentences of the gap that the task itself does not hold."""
    rows = with_text(rows)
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


LONG_PROMPT = 2000  # characters
MOST_CHARS_PER_TOKEN = 6  # tokenizers give 3 to 5 on English text
FEWEST_AT_CEILING = 4  # prompts
UNEVEN = 0.2  # the gap between two arms' shares of cut answers that is enough to explain a difference in score


def context_truncated(rows: pd.DataFrame) -> Iterator[Finding]:
    """Prompts of which the server says that it read far less than was sent."""
    counted = rows[((rows["prompt_tokens"] > 0) & (rows["prompt_chars"] >= LONG_PROMPT)).fillna(False)]
    if counted.empty:
        return
    # Some servers leave cached tokens out of the count, so a prompt's highest count is the one to believe.
    read = counted.groupby(["arm", "task", "gap", "provider"], dropna=False)["prompt_tokens"].transform("max")
    counted = counted.assign(read=read.astype(float), sent=counted["prompt_chars"].astype(float))
    ceilings = {arm: _ceiling(own) for arm, own in counted.groupby("arm")}
    thin = counted["sent"] > MOST_CHARS_PER_TOKEN * counted["read"]
    cut = counted[thin | (counted["read"] == counted["arm"].map(ceilings))]
    if not cut.empty:
        worst = cut.iloc[(cut["sent"] / cut["read"]).argmax()]
        yield Finding(
            "context_truncated",
            "grave",
            arms_of(cut),
            f"The server read less than it was sent ({tally(cut, rows)}): it counted {worst['read']:,.0f} tokens for "
            f"a prompt of {worst['sent']:,.0f} characters (about {worst['sent'] / 4:,.0f} tokens).",
            "The setup may never have reached the model. Raise the server's context length (num_ctx in Ollama) or "
            "lower gap_tokens, and run again.",
        )


def _ceiling(rows: pd.DataFrame) -> float:
    """The token count at which prompts of clearly different lengths all stop, if there is one."""
    top = rows["read"].max()
    lengths = rows.loc[rows["read"] == top, "sent"].drop_duplicates()
    most = len(lengths) >= max(FEWEST_AT_CEILING, rows.loc[rows["read"] > 0.9 * top, "sent"].nunique() / 2)
    return top if most and lengths.max() > 1.02 * lengths.min() else float("nan")


def truncated_responses(rows: pd.DataFrame) -> Iterator[Finding]:
    replies = rows[rows["status"] != "error"]
    if not (excerpts := replies[replies["excerpt"].fillna(False)]).empty:
        yield Finding(
            "truncated_responses",
            "warning",
            arms_of(excerpts),
            f"The source kept only the start of some responses ({tally(excerpts, replies)}).",
            "Their scores stand, but they cannot be checked or judged again from this text. Run again to keep it all.",
        )
    stated = replies.dropna(subset="finish_reason")
    at_limit = stated["finish_reason"] == "length"
    if at_limit.any():
        shares = at_limit.groupby(stated["arm"]).mean()
        uneven = shares.max() - shares.min() >= UNEVEN and at_limit.sum() >= 5
        severity: Severity = "grave" if uneven else "warning"
        yield Finding(
            "truncated_responses",
            severity,
            arms_of(stated[at_limit]),
            f"Responses were cut off at the token limit ({tally(stated[at_limit], stated)})"
            f"{', and much more often for some arms than for others' if uneven else ''}.",
            "A cut answer can lose its points for length alone. Raise max_tokens.",
        )
