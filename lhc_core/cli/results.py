"""Commands that read results: `audit`, `overlap` and `export`."""

import json
import textwrap

import click

_COLOURS = {"grave": "red", "warning": "yellow", "note": None}


@click.command("audit")
@click.argument("paths", nargs=-1, required=True)
@click.option("--arm", "arms", multiple=True, metavar="NAME", help="Audit only this arm. Repeat it for several.")
@click.option("--judge", metavar="NAME", help="Use this judge's scores.")
@click.option("--facts", metavar="FILE", help="A YAML file that states what the sources do not record, by arm.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if a finding is critical.")
def audit(
    paths: tuple[str, ...], arms: tuple[str, ...], judge: str | None, facts: str | None, as_json: bool, strict: bool
) -> None:
    """Say what stands between results and a claim. PATHS are runs, agent logs, scorecards or score tables."""
    import lhc_core as lhc
    from lhc_core._util.text import counted, printable
    from lhc_core.analysis.findings import SEVERITY_NAMES

    run = lhc.load(*paths, judge=judge, facts=facts)
    found = lhc.audit(run, arms=arms or None)
    if as_json:
        click.echo(json.dumps(found.to_dict("records"), indent=2))
    else:
        for row in found.itertuples():
            click.secho(f"{SEVERITY_NAMES[row.severity]}: {row.code}", fg=_COLOURS[row.severity], bold=True)
            for text in (row.evidence, f"Remedy: {row.remedy}"):
                click.echo(textwrap.indent(textwrap.fill(printable(text), 108, break_on_hyphens=False), "  "))
        severities = found["severity"].value_counts(sort=False)
        counts = ", ".join(f"{n} {SEVERITY_NAMES[kind]}" for kind, n in severities.items())
        audited = run.attempts["arm"].isin(arms or list(run.identities)).sum()
        click.echo(f"{counted(int(audited), run.noun)} audited. Findings: {counts or 'none'}.")
    if strict and (found["severity"] == "grave").any():
        raise SystemExit(1)


@click.command("overlap")
@click.argument("suite")
@click.argument("training", nargs=-1, required=True)
@click.option("--study", metavar="FILE", help="Compare the training data's gaps with this study's.")
@click.option("--gap-tokens", type=click.IntRange(1), help="The gap length to compare with, in place of the study's.")
@click.option("--max-matches", type=click.IntRange(1), default=3, show_default=True, help="Records shown per task.")
@click.option("--skip-malformed", is_flag=True, help="Go on past lines that are not records; no task is then cleared.")
@click.option("--strict", is_flag=True, help="Exit with 1 if a task is contaminated or could not be checked.")
def overlap(
    suite: str,
    training: tuple[str, ...],
    study: str | None,
    gap_tokens: int | None,
    max_matches: int,
    skip_malformed: bool,
    strict: bool,
) -> None:
    """Check SUITE (a folder, a file or a study) against TRAINING (files or folders, compressed or not)."""
    import sys
    import warnings

    from lhc_core._util.errors import LhcWarning
    from lhc_core._util.text import printable
    from lhc_core.analysis import contamination

    with warnings.catch_warnings(action="ignore", category=LhcWarning):  # they are printed last, where they are seen
        frame = contamination.overlap(
            suite,
            training,
            study=study,
            gap_tokens=gap_tokens,
            max_matches=max_matches,
            skip_malformed=skip_malformed,
            progress=sys.stderr.isatty(),
        )
    lines = []
    for row in frame.sort_values("records", ascending=False, kind="stable").to_dict("records"):
        if row["kinds"] == ["template"]:
            continue  # they are listed together below
        if row["records"]:
            lines.append(f"{row['task']}: contaminated ({row['records']:,} matching; {', '.join(row['kinds'])})")
        elif row["matches"]:
            lines.append(f"{row['task']}: too little to flag, but worth reading")
        for match in row["matches"]:
            lines += [f"  {match['file']} line {match['line']}: {match['evidence']}", f"    > {match['excerpt']}"]
    flagged, unknown = int(frame.contaminated.sum()), frame[frame.contaminated.isna()]
    lines += [""] * bool(lines)
    lines.append(f"Contaminated: {flagged} of {len(frame)} tasks. Training records read: {frame.attrs['records']:,}.")
    if "template" in frame:
        seen = frame.loc[frame["kinds"].map(lambda kinds: "template" in kinds), "template"].unique()
        lines.append(f"Templates trained on: {len(seen)} of {frame['template'].nunique()}.")
        if len(seen):
            lines.append(textwrap.fill(", ".join(sorted(seen)), 110, initial_indent="  ", subsequent_indent="  "))
            lines.append("For results on the others apart, name the data under `training` in the study.")
    if len(unknown):
        why = "skipped lines" if frame.attrs["skipped"] else "too few words to compare"
        why = "unread files" if frame.attrs["unread"] else why
        lines.append(f"Unknown ({why}): {', '.join(unknown.task)}.")
    lines += [frame.attrs["gaps"], *(f"Warning: {note}" for note in frame.attrs["warnings"])]
    click.echo(printable("\n".join(lines)))
    if strict and (flagged or len(unknown)):
        raise SystemExit(1)


@click.command("export")
@click.argument("paths", nargs=-1, required=True)
@click.option("--out", "-o", required=True, metavar="FOLDER", help="A new or empty folder.")
@click.option("--arm", "arms", multiple=True, help="Only this arm. May be repeated.")
@click.option("--judge", help="Whose scores to write. The default is each source's own judge.")
def export(paths: tuple[str, ...], out: str, arms: tuple[str, ...], judge: str | None) -> None:
    """Write results as LHC v0.2 scorecards: a file per arm, gap and trial, which says what its arm was."""
    from lhc_core._util.workspace import shown
    from lhc_core.importers.exporting import export_scorecards
    from lhc_core.importers.responses import load_responses

    files = export_scorecards(load_responses(paths, judge=judge), out, arms=arms)
    click.echo(f"Wrote {len(files)} scorecard{'' if len(files) == 1 else 's'} to {shown(out)}.")
