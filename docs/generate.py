"""Write the generated pages of docs/reference from the docstrings, the commands' help and the notebooks: `make docs`.

Annotations are taken from the source and help is not wrapped, so neither Python's version nor the terminal shows.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import lhc_core as lhc
from lhc_core.cli import main
from lhc_core.journal import notebooks

DOCS = Path(__file__).parent
WIDTH = 110
PARAMETER = re.compile(r"^(\w+)(?:: [^=]+)? = (.+?)(?:  # (.*))?$", re.MULTILINE)

# Every public name, under the job that it does.
TOPICS = {
    "Running studies": "generate_tasks dry_run sweep rejudge horizon open_entry",
    "Loading and exporting": "load load_episodes Run Episodes add_format Format export_scorecards",
    "Comparing arms": "compare Comparison leaderboard ranks beats_all checkpoints decay decide regression_report "
    "sweep_summary",
    "Auditing a result": "audit audit_episodes matched_inference replication_report power_report floor_report "
    "parser_floor overlap carry_over",
    "Reading answers and checking a judge": "flips flip_report explore export_flips label_report label "
    "label_responses label_agreement judge_checks",
    "Agent reliability": "pass_hat_k pass_at_k reliability_report time_horizon MeltdownDetector LoopDetector "
    "horizon_report success_by_level break_levels fitted_horizons horizon_leaderboard",
    "Failure attribution": "attribute failure_report ask read_answers attribution_accuracy attribution_agreement "
    "BlindLabels",
    "Errors and missing inputs": "LhcError LhcWarning Missing",
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) if lines[1:] else ""


def fenced(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def prose(docstring: str | None) -> Iterator[str]:
    """A docstring's paragraphs as Markdown: examples are fenced, and lines of `name: meaning` become a list."""
    for paragraph in inspect.cleandoc(docstring or "").split("\n\n"):
        if paragraph.startswith(">>>"):
            yield fenced("pycon", re.sub(r" +# doctest:.*", "", paragraph))
        elif paragraph.startswith("\b"):  # click's mark for lines that must not be joined
            yield fenced("text", paragraph.lstrip("\b\n"))
        else:
            yield re.sub(r"^(\w+): ", r"- `\1`: ", paragraph, flags=re.MULTILINE)


def signature(name: str, function: Any) -> str:
    """With annotations as the source has them, and defaults as their values."""
    [node] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(node, ast.FunctionDef)
    written = {arg.arg: arg.annotation for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
    parts: list[str] = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        if annotation := written[each.name]:  # `self` has none
            stars = "*" if each.kind is each.VAR_POSITIONAL else "**" if each.kind is each.VAR_KEYWORD else ""
            default = "" if each.default is each.empty else f" = {each.default!r}"
            parts.append(f"{stars}{each.name}: {ast.unparse(annotation)}{default}")
    returns = f" -> {ast.unparse(node.returns)}" if node.returns and node.name != "__init__" else ""
    line = f"{name}({', '.join(parts)}){returns}"
    return line if len(line) <= WIDTH else "\n    ".join([f"{name}(", *(f"{p}," for p in parts)]) + f"\n){returns}"


def members(kind: type) -> Iterator[tuple[str, str]]:
    """The documented properties and methods that a class has from the workbench."""
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("lhc_core")]
    for name, member in {name: member for base in own for name, member in vars(base).items()}.items():
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        if not name.startswith("_") and inspect.isfunction(function) and function.__doc__:
            shown = " ".join(signature(name, function).split()) if function is member else name
            yield f"`.{shown}`", " ".join(function.__doc__.split("\n\n")[0].split())


def api() -> Iterator[str]:
    yield "# Python API"
    yield (
        "Every name is available after `import lhc_core as lhc`. Where a signature says `Attempts` or `Data`, pass "
        "a `Run` or `Episodes`. `Choice` is a name or a list of names, and `StrPath` a string or a path. "
        "[Results](results.md) describes what the reports have in common."
    )
    topics = {topic: names.split() for topic, names in TOPICS.items()}
    if rest := sorted(set(dir(lhc)).difference(*topics.values())):
        topics["Other"] = rest
    links = {topic: ", ".join(f"[`{name}`](#{name.lower()})" for name in names) for topic, names in topics.items()}
    yield table(["topic", "names"], links.items())
    for topic, names in topics.items():
        yield f"## {topic}"
        for name in names:
            value = getattr(lhc, name)
            function = vars(value).get("__init__") if inspect.isclass(value) else value
            yield f"### `{name}`"
            if function and not hasattr(value, "__dataclass_fields__"):
                yield fenced("python", signature(f"lhc.{name}", function))
            yield from prose(value.__doc__)
            if inspect.isclass(value):
                yield table(["member", "meaning"], members(value))


def command(context: click.Context) -> Iterator[str]:
    found = context.command
    yield f"## `{context.command_path}`"
    yield fenced("text", " ".join([context.command_path, *found.collect_usage_pieces(context)]))
    yield from prose(found.help)
    records = filter(None, (each.get_help_record(context) for each in found.params if isinstance(each, click.Option)))
    yield table(["option", "meaning"], ((f"`{flags}`", " ".join(text.split())) for flags, text in records))
    for name, inner in sorted(getattr(found, "commands", {}).items()):
        yield from command(click.Context(inner, context, name))


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "This is what `lhc COMMAND --help` prints. An error that you can fix names the file, the field and the "
        "remedy, and the command exits with 1. `ENTRY` is a journal entry's folder, the first four or more "
        "characters of its id, or `latest` for the last notebook run."
    )
    found = sorted(main.commands.items())
    rows = ((f"[`lhc {name}`](#lhc-{name})", each.get_short_help_str(200)) for name, each in found)
    yield table(["command", "what it does"], rows)
    for name, each in found:
        yield from command(click.Context(each, click.Context(main, info_name="lhc"), name))


def notebook_pages() -> Iterator[str]:
    yield "# Notebooks"
    yield (
        "Run one with `lhc run NAME -p PARAMETER VALUE`, or open it in JupyterLab. "
        "[The journal](journal.md#parameters) says how values are read."
    )
    for path in sorted((DOCS.parent / "notebooks").glob("*.ipynb")):
        cells = notebooks.read(path).cells
        if sources := [cell.source for cell in reversed(cells) if notebooks.holds_parameters(cell)]:
            yield f"## `{path.stem}`"
            yield cells[0].source.split("\n\n")[1].replace("**", "")
            rows = PARAMETER.findall("\n".join(sources))
            yield table(["parameter", "default", "meaning"], ((f"`{n}`", f"`{d}`", text) for n, d, text in rows))


def pages() -> dict[Path, str]:
    made = {"api": api(), "commands": commands(), "notebooks": notebook_pages()}
    notice = "<!-- Generated by `make docs`. Edit the docstring, the help text or the notebook, not this page. -->"
    return {
        DOCS / "reference" / f"{name}.md": "\n\n".join([notice, *filter(None, parts)]) + "\n"
        for name, parts in made.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
