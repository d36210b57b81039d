"""`lhc compare`: the regression report, in a terminal or as a gate in CI."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import listed, printable
from lhc_core._util.workspace import user_path

if TYPE_CHECKING:
    from lhc_core.store.attempts import Attempts

OUTCOMES = ("worse", "better", "equivalent", "not_measurably_different", "inconclusive", "confounded")
FAILED = 3  # the exit status


@click.command("compare")
@click.argument("a")
@click.argument("b", required=False)
@click.argument("paths", nargs=-1)
@click.option("--gap", multiple=True, help="Only this gap. May be repeated.")
@click.option("--category", multiple=True, help="Only this category. May be repeated.")
@click.option("--metric", default="score", show_default=True, help="score, correctness, meta_awareness or gds.")
@click.option("--interval", default="default", show_default=True, help="default, t, percentile or task_trial.")
@click.option("--margin", type=float, help="The difference too small to matter. The default is 5% of the scale.")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the bootstrap intervals.")
@click.option("--judge", help="Whose scores to use. The default is each source's own judge.")
@click.option("--facts", metavar="FILE", help="YAML that states, by arm, what the results do not record.")
@click.option("--column", "columns", multiple=True, metavar="OURS=THEIRS", help="Name a column, like task=index.")
@click.option("--scorer", help="Which of a log's scores is the outcome.")
@click.option("--threshold", type=float, help="The least score that is a success, where a log has scores.")
@click.option("--show", type=click.IntRange(0), default=3, show_default=True, help="Pairs of transcripts to print.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="OUTCOME",
    help=f"Exit with {FAILED} on this outcome, confounded or not: {', '.join(OUTCOMES)}. May be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def compare(
    a: str,
    b: str | None,
    paths: tuple[str, ...],
    gap: tuple[str, ...],
    category: tuple[str, ...],
    judge: str | None,
    facts: str | None,
    columns: tuple[str, ...],
    scorer: str | None,
    threshold: float | None,
    show: int,
    fail_on: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Say whether A is better or worse than B, on which tasks, and at what cost.

    \b
    lhc compare A B PATHS...   two arms, in runs, other harnesses' logs or score tables
    lhc compare NEW OLD        two paths that hold one arm each
    lhc compare PATH           one path that holds two arms
    """
    from lhc_core.analysis.findings import SEVERITY_NAMES
    from lhc_core.analysis.regression import regression_report
    from lhc_core.importers import load

    failing = _outcomes(fail_on)
    arms, sources = _arms_and_sources([a, *([] if b is None else [b]), *paths])
    reading: dict[str, Any] = {"columns": _columns(columns) or None, "scorer": scorer, "threshold": threshold}
    run = load(
        sources, judge=judge, facts=facts, **{name: value for name, value in reading.items() if value is not None}
    )
    if not arms and len(run.identities) > 2:
        remedy = f"Name two of them: lhc compare A B {' '.join(sources)}"
        raise LhcError(f"these results have {len(run.identities)} arms ({listed(run.identities)})", remedy=remedy)
    if not arms and len(sources) == len(run.identities) == 2:
        arms = _in_order_of(sources[0], run)
    report = regression_report(run, *arms, gap=gap or None, category=category or None, **options)
    if as_json:
        click.echo(json.dumps(report.to_dict(), indent=2))
    else:
        from lhc_core.display.regression import terminal

        findings = (f"{SEVERITY_NAMES[f.severity]}: {f.code}. {f.message}" for f in report.comparison.confounds)
        parts = [report.sentence, *findings, *terminal(report, show), f"Next: {report.comparison.card.next_step}"]
        click.echo(printable("\n\n".join(parts)))
    if met := sorted(failing & {report.outcome, report.comparison.verdict}):
        click.echo(f"Failed: the outcome is {' and '.join(met)}.", err=True)
        raise SystemExit(FAILED)


def _outcomes(given: Sequence[str]) -> set[str]:
    names = {name.strip().lower().replace("-", "_") for each in given for name in each.split(",")}
    for name in sorted(names - {*OUTCOMES}):
        raise LhcError(f"{name!r} is not an outcome", field="--fail-on", remedy=suggest(name, OUTCOMES))
    return names


def _columns(given: Sequence[str]) -> dict[str, str]:
    for pair in (pair for pair in given if "=" not in pair):
        raise LhcError(f"is {pair!r}", field="--column", remedy="Write our name and the file's, like task=index.")
    return dict(pair.split("=", 1) for pair in given)


def _arms_and_sources(given: list[str]) -> tuple[list[str], list[str]]:
    """Of three or more, the first two are arms, unless they are files: an arm may well have a folder of its name."""
    places = [user_path(name) for name in given]
    if len(given) < 3:
        if len(given) == 2 and not any(place.exists() for place in places):
            remedy = f"If these are arms, add the results: lhc compare {' '.join(given)} PATH"
            raise LhcError(f"neither {given[0]!r} nor {given[1]!r} is a file or folder", remedy=remedy)
        return [], given
    if places[0].exists() and not places[-1].exists():
        raise LhcError("the two arms come first", remedy=f"Write: lhc compare {' '.join([*given[-2:], given[0]])}")
    return ([], given) if places[0].is_file() and places[1].is_file() else (given[:2], given[2:])


def _in_order_of(first: str, run: "Attempts") -> list[str]:
    """The two arms, with the one from the path `first` first. None, unless each path holds one."""
    path: Path = user_path(first).resolve()
    own = [any(path in (file.resolve(), *file.resolve().parents) for file in s.files) for s in run.sources]
    return list(run.identities)[:: 1 if own[0] else -1] if own[0] != own[-1] else []
