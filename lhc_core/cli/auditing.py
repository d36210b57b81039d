"""`lhc audit`."""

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
@click.option("--strict", is_flag=True, help="Exit with status 1 if a finding is grave.")
def audit(
    paths: tuple[str, ...], arms: tuple[str, ...], judge: str | None, facts: str | None, as_json: bool, strict: bool
) -> None:
    """Say what stands between results and a claim. PATHS are run folders, LHC scorecards or tables of scores."""
    import lhc_core as lhc
    from lhc_core.diagnostics.findings import counted
    from lhc_core.views.show import printable

    run = lhc.load(*paths, judge=judge, facts=facts)
    found = lhc.audit(run, arms=arms or None)
    if as_json:
        click.echo(json.dumps(found.to_dict("records"), indent=2))
    else:
        for row in found.itertuples():
            click.secho(f"{row.severity}: {row.code}", fg=_COLOURS[row.severity], bold=True)
            for text in (row.evidence, f"Remedy: {row.remedy}"):
                click.echo(textwrap.indent(textwrap.fill(printable(text), 108, break_on_hyphens=False), "  "))
        counts = ", ".join(f"{n} {severity}" for severity, n in found["severity"].value_counts(sort=False).items())
        audited = run.responses["arm"].isin(arms or run.arms).sum()
        click.echo(f"{counted(int(audited), 'response')} audited. Findings: {counts or 'none'}.")
    if strict and (found["severity"] == "grave").any():
        raise SystemExit(1)
