"""`lhc compare`."""

import json

import click


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.argument("paths", nargs=-1, required=True)
@click.option("--gap", multiple=True, help="Only this gap. May be repeated.")
@click.option("--category", multiple=True, help="Only this category. May be repeated.")
@click.option("--metric", default="score", show_default=True, help="score, correctness or meta_awareness.")
@click.option("--interval", default="default", show_default=True, help="default, t, percentile or task_trial.")
@click.option("--margin", type=float, help="The difference too small to matter. The default is 5% of the scale.")
@click.option("--seed", type=int, default=0, show_default=True, help="Of the two bootstraps.")
@click.option("--judge", help="Whose scores to use. The default is each source's own judge.")
@click.option("--facts", metavar="FILE", help="YAML that states, by arm, what the results do not record.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def compare(
    a: str,
    b: str,
    paths: tuple[str, ...],
    gap: tuple[str, ...],
    category: tuple[str, ...],
    metric: str,
    interval: str,
    margin: float | None,
    seed: int,
    judge: str | None,
    facts: str | None,
    as_json: bool,
) -> None:
    """Say whether arm A is better than arm B, in the runs, scorecards or score tables at PATHS."""
    from pathlib import Path

    from lhc_core.diagnostics import comparison
    from lhc_core.errors import LhcError
    from lhc_core.importers import load
    from lhc_core.views.show import printable

    if Path(a).exists() and not Path(paths[-1]).exists():
        raise LhcError("the two arms come first", remedy=f"Write: lhc compare {' '.join([*(b, *paths)[-2:], a])}")
    run = load(paths, judge=judge, facts=facts)
    result = comparison.compare(
        run,
        a,
        b,
        gap=gap or None,
        category=category or None,
        metric=metric,
        interval=interval,
        margin=margin,
        seed=seed,
    )
    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=2))
        return
    click.echo(printable(result.sentence))
    for finding in result.confounds:
        click.echo(printable(f"\n{finding.severity}: {finding.code}. {finding.message}"))
