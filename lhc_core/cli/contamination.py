"""`lhc overlap`."""

import click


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
    """Check SUITE (a folder, a task file or a study) against TRAINING (JSON Lines files or folders, gzipped or not)."""
    import sys
    import warnings

    from lhc_core.diagnostics import contamination
    from lhc_core.errors import LhcWarning
    from lhc_core.views.show import printable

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
        if row["records"]:
            lines.append(f"{row['task']}: contaminated ({row['records']:,} matching; {', '.join(row['kinds'])})")
        elif row["matches"]:
            lines.append(f"{row['task']}: too little to flag, but worth reading")
        for match in row["matches"]:
            lines += [f"  {match['file']} line {match['line']}: {match['evidence']}", f"    > {match['excerpt']}"]
    flagged, unknown = int(frame.contaminated.sum()), frame[frame.contaminated.isna()]
    lines += [""] * bool(lines)
    lines.append(f"Contaminated: {flagged} of {len(frame)} tasks. Training records read: {frame.attrs['records']:,}.")
    if len(unknown):
        why = "skipped lines" if frame.attrs["skipped"] else "too few words to compare"
        lines.append(f"Unknown ({why}): {', '.join(unknown.task)}.")
    lines += [frame.attrs["gaps"], *(f"Warning: {note}" for note in frame.attrs["warnings"])]
    click.echo(printable("\n".join(lines)))
    if strict and (flagged or len(unknown)):
        raise SystemExit(1)
