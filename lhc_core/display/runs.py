"""What a run holds and how its arms were served, for a reader who did not make it."""

import re

import pandas as pd
from markupsafe import Markup

from lhc_core._util.text import counted
from lhc_core.analysis.settings import UNKNOWN, settings_table
from lhc_core.display import looks, tables
from lhc_core.display.templating import joined, part
from lhc_core.store.attempts import UNRECORDED, Attempts
from lhc_core.store.episodes import Episodes
from lhc_core.store.run import Run


@looks.view.register(Run)
@looks.view.register(Episodes)
def _(run: Run | Episodes) -> Markup:
    settings = settings_table(run, run.identities)
    known = settings[(settings != UNKNOWN).any(axis=1)]
    names = {"setting": "Setting", **{arm: arm for arm in settings}}
    every = tables.table(settings.rename_axis("setting"), index=True, headings=names)
    return joined(
        *(part("box", line, "grave") for line in run.retraction_lines()),
        tables.table(_arms(run, known), caption=_size(run), headings={"attempts": f"{run.noun.capitalize()}s"}),
        part("fold", "Every setting", every) if len(known) else part("quiet", "The files record no model settings."),
        *(part("box", line, "warning") for line in filter(None, [run.holes_line(), *getattr(run, "cautions", ())])),
        *(part("quiet", note) for note in run.notes),
    )


def _size(run: Attempts) -> str:
    rows = run.attempts
    gaps = [str(gap) for gap in rows["gap"].unique() if gap != UNRECORDED]
    where = f", on the gap{'s' * (len(gaps) > 1)} {', '.join(gaps)}" if gaps else ""
    sources = ", ".join(source.label for source in run.sources[:3]) + " and others" * (len(run.sources) > 3)
    size = f"{counted(len(rows), run.noun)} to {counted(rows['task'].nunique(), 'task')}{where}"
    return f"{size}{f', from {sources}' if sources else ''}. Scored by {run.judge_line()}."


def _arms(run: Attempts, known: pd.DataFrame) -> pd.DataFrame:
    """A row for each arm: what it is, and the settings that matter most."""
    main = ["model", "adapter", "scaffold", "provider", "system_prefix", "sampling.temperature", "sampling.max_tokens"]
    shown = known.loc[[name for name in main if name in known.index]]
    shown = shown[(shown != "none").any(axis=1)].T.rename(columns=lambda name: name.removeprefix("sampling."))
    shown = shown.map(lambda text: re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b", r"\1…", text.strip('"')))  # a hash
    by_arm = run.attempts.groupby("arm")
    sizes = pd.DataFrame({"trials": by_arm["trial"].nunique(), "attempts": by_arm.size()})
    return shown.join(sizes.reindex(shown.index, fill_value=0)).rename_axis("arm").reset_index()
