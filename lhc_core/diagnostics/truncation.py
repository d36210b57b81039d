"""Was anything cut? `context_truncated` (the prompt) and `truncated_responses` (the answer)."""

from collections.abc import Iterator

import pandas as pd

from lhc_core.diagnostics.findings import Finding, Severity, arms_of, tally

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
