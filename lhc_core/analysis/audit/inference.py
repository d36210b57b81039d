"""Were the arms served alike? `inference_mismatch`, `inference_unknown`, `ambiguous_identity` and `prompt_drift`."""

from collections.abc import Iterator
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.findings import SEVERITIES, Finding, Severity, arms_of, tally
from lhc_core.analysis.settings import UNKNOWN, contrast, known_values, names_weights, settings_table, told_apart
from lhc_core.store.attempts import (
    EMPTY_REASONING,
    RENAMED_LIMIT,
    SEVERAL,
    SHORT_IDS,
    UNRECORDED_JUDGE,
    Attempts,
    Identity,
)

# These change the arithmetic or the random draws, but not what the model is asked to do.
_SLIGHT = (
    "backend_version",
    "quantisation",
    "sampling.seeded",
    "server.restart",
    "server.batch_size",
    "server.prompt_cache",
    "host",
)


def mismatches(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Settings that are known to differ between arms. The model and the adapter are meant to."""
    differing = differing_settings(run, rows)
    for severity in ("grave", "warning"):
        chosen = {name: groups for name, groups in differing.items() if severity_of(name) == severity}
        if not chosen:
            continue
        involved = {arm for groups in chosen.values() for arms in groups.values() for arm in arms}
        arms = tuple(arm for arm in arms_of(rows) if arm in involved)
        opening = "The arms were not run alike" if severity == "grave" else "The arms' serving differs slightly"
        evidence = f"{opening}: {listed((contrast(*item) for item in chosen.items()), separator='; ')}."
        remedy = (
            "A difference in score may come from this and not from the weights. Serve the arms alike, or run the "
            "control arm that the matched_inference notebook proposes."
        )
        yield Finding("inference_mismatch", severity, arms, evidence, remedy)


def mixed_judges(rows: pd.DataFrame) -> Iterator[Finding]:
    """Arms that were scored by different judges. This holds for the parser baseline as for a model."""
    judges = judges_of(rows)
    if len(groups := known_values(judges)) > 1:
        evidence = f"The arms were not scored alike: {contrast('the judge', groups)}."
        remedy = "Score every arm with one judge: lhc.rejudge, then judge=."
        yield Finding("inference_mismatch", "grave", tuple(judges.index[judges != UNKNOWN]), evidence, remedy)


def judges_of(rows: pd.DataFrame) -> pd.Series:
    """The judges of each arm, as text."""
    return _values_by_arm(rows.assign(judge=rows["judge"].mask(rows["judge"] == UNRECORDED_JUDGE)), "judge")


def _values_by_arm(rows: pd.DataFrame, column: str) -> pd.Series:
    seen = (
        _one_each(rows[["arm", column]].drop_duplicates(), column).drop_duplicates().groupby("arm", sort=False)[column]
    )
    return pd.Series({arm: " + ".join(sorted(values.dropna())) or UNKNOWN for arm, values in seen}, dtype=object)


def _one_each(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each of an attempt's values: the replies within one episode can differ."""
    values = rows[column].astype(object).map(lambda text: str(text).split(SEVERAL), na_action="ignore")
    return rows[["arm"]].assign(**{column: values}).explode(column)


def severity_of(setting: str) -> Severity:
    return "warning" if setting in _SLIGHT else "grave"


def observed_settings(run: Attempts, rows: pd.DataFrame) -> pd.DataFrame:
    """The settings table of the arms in `rows`, with what their responses add to it."""
    table, known = settings_table(run, arms_of(rows)), run.identities
    senders = rows["host"].where(rows["arm"].isin([arm for arm in table if _served_by_sender(known[arm])]))
    for name, values in {"provider named in replies": rows["provider"], "host": senders}.items():
        if values.notna().any():
            table.loc[name] = _values_by_arm(rows[["arm"]].assign(value=values), "value")
    return table


def differing_settings(run: Attempts, rows: pd.DataFrame) -> dict[str, dict[str, list[str]]]:
    """For each setting that confounds a comparison, the arms that have each of its values."""
    table = observed_settings(run, rows)
    one_model = len(known_values(table.loc["model"])) == 1
    return {
        name: groups
        for name, values in table.iterrows()
        if len(groups := known_values(values)) > 1
        and (not names_weights(name) or (name == "quantisation" and one_model))
    }


def _served_by_sender(identity: Identity) -> bool:
    """Whether the machine that sent a request is also the one that answered it."""
    provider = str(identity.get("provider"))
    try:
        return provider == "local" or urlsplit(provider).hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        return False


def changes_within_arms(rows: pd.DataFrame) -> Iterator[Finding]:
    """What replies said of themselves, where it changed in the course of one arm."""
    reported: dict[str, tuple[Severity, str, str]] = {
        "served_model": ("grave", "model", "Ask for a dated snapshot of the model, and run the arm again."),
        "provider": ("grave", "provider", "Pin one provider (in extra_body, for a router), and run the arm again."),
        "fingerprint": ("warning", "server fingerprint", "Check that scores hold steady across them."),
    }
    for column, (severity, noun, remedy) in reported.items():
        counts = _one_each(rows, column).groupby(["arm", column], sort=False).size().groupby("arm", sort=False)
        if mixed := {arm: n.droplevel("arm") for arm, n in counts if len(n) > 1}:
            parts = (
                f"{arm}: {listed((f'{value[:80]} ({k:,})' for value, k in n.items()), most=3)}"
                for arm, n in mixed.items()
            )
            evidence = f"The {noun} named in the replies changed mid-run ({listed(parts, separator='; ')})."
            yield Finding("inference_mismatch", severity, tuple(mixed), evidence, remedy)


def adjusted_requests(rows: pd.DataFrame) -> Iterator[Finding]:
    """Requests that had to differ from the study, because the server refused them as written."""
    answered = rows[rows["status"] != "error"]
    if not (changed := answered.dropna(subset="adjustments")).empty:
        made = _one_each(changed, "adjustments")["adjustments"]
        severity: Severity = "note" if made.isin([RENAMED_LIMIT, SHORT_IDS, EMPTY_REASONING]).all() else "warning"
        yield Finding(
            "inference_mismatch",
            severity,
            arms_of(changed),
            f"Some requests could not be sent as the study wrote them ({tally(changed, answered)}): "
            f"{listed(made.unique(), most=3, separator='; ')}.",
            "Write settings that every arm's server accepts, so that all are asked alike.",
        )


def unknowns(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Settings that were not recorded, and so cannot be called equal."""
    groups: dict[Severity, dict[str, list[str]]] = {severity: {} for severity in SEVERITIES}
    arms, known = arms_of(rows), run.identities
    for arm in arms:
        identity = known[arm]
        absent = [f for f in ("provider", "backend", "system_prefix", "sampling", "server") if f not in identity]
        lacks = ({"provider", "backend"} <= set(absent)) + ("system_prefix" in absent) + ("sampling" in absent)
        severity: Severity = "note" if lacks == 0 else "grave" if lacks > 1 and len(arms) > 1 else "warning"
        if absent:
            groups[severity].setdefault(", ".join(absent), []).append(arm)
    for severity, by_fields in groups.items():
        if not by_fields:
            continue
        involved = tuple(arm for names in by_fields.values() for arm in names)
        what = listed((f"{fields} for {listed(names)}" for fields, names in by_fields.items()), separator="; ")
        if severity == "note":
            evidence = f"What was sent is recorded, but not what runs behind the endpoint ({what})."
            remedy = "Make sure that it serves every arm alike, or use 'serve: local'."
        else:
            evidence = f"Not recorded: {what}.{' Nothing shows that these were alike.' if len(arms) > 1 else ''}"
            remedy = "State what you know with lhc.load(..., facts=), or run the arms again in one sweep."
        yield Finding("inference_unknown", severity, involved, evidence, remedy)


def ambiguous_identities(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Arms that report one model, with no recorded difference between them."""
    table, known = settings_table(run, arms_of(rows)), run.identities
    replies = rows.dropna(subset="served_model").groupby("arm")["served_model"].unique()
    by_model: dict[str, list[str]] = {}
    for arm in table:
        identity = known[arm]
        # Behind an endpoint, the reply's word counts: some servers answer with one model whatever is asked for.
        heard = replies.get(arm, []) if identity.get("provider") != "local" else []
        if model := heard[0] if len(heard) == 1 else identity.get("model"):
            by_model.setdefault(str(model).casefold(), []).append(arm)
    rest = table.drop("model")
    for model, group in by_model.items():
        alike = np.triu(~told_apart(rest[group]), 1)
        if not (arms := tuple(np.array(group, dtype=object)[(alike | alike.T).any(axis=0)])):
            continue
        some = listed((f"{group[a]} from {group[b]}" for a, b in np.argwhere(alike)), most=3, separator=", or ")
        which = "them apart" if 2 * alike.sum() == len(arms) * (len(arms) - 1) else some
        evidence = f"{listed(arms)} report one model, {model[:120]}, and nothing recorded tells {which}."
        if table.loc["model", list(arms)].nunique() > 1:
            remedy = "They asked for different models: check that the server did not answer with the same one."
            yield Finding("ambiguous_identity", "grave", arms, evidence, remedy)
        elif all({"provider", "sampling"} <= known[arm].keys() for arm in arms):
            remedy = "Unless you meant to compare an arm with itself, give each its own model or adapter."
            yield Finding("ambiguous_identity", "warning", arms, evidence, remedy)
        else:
            remedy = "Only their names say which is which. State each one's adapter with lhc.load(..., facts=)."
            yield Finding("ambiguous_identity", "grave", arms, evidence, remedy)


def prompt_drift(rows: pd.DataFrame) -> Iterator[Finding]:
    """One task and gap that was not the same prompt for every arm and trial, the arms' prefixes aside."""
    known = rows.dropna(subset="bare_prompt")
    drifted = known[known.groupby(["task", "gap"])["bare_prompt"].transform("nunique") > 1]
    if drifted.empty:
        return
    cells = drifted[["task", "gap"]].drop_duplicates()
    within = (drifted.groupby(["arm", "task", "gap"])["bare_prompt"].nunique() > 1).any()
    yield Finding(
        "prompt_drift",
        "grave",
        arms_of(drifted),
        f"The prompt differs between {'trials' if within else 'arms'} for {counted(len(cells), 'pair')} of task and "
        f"gap: {listed((f'{task} ({gap})' for task, gap in cells.itertuples(index=False)), most=3)}.",
        "These answers are to different questions. Run every arm on one suite and gap length, or replay the prompts.",
    )
