"""The manual agrees with the code. test_guides.py runs its examples."""

import inspect
import re
import runpy
from itertools import pairwise

import click
import pytest
from pydantic import BaseModel

import lhc_core as lhc
from lhc_core.cli import main
from lhc_core.journal import notebooks
from lhc_core.study import endpoints, judges, studies
from tests.support.manual import FENCE, blocks, split_redirection
from tests.support.notebooks import REPO

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/**/*.md"))]


def text_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    found = re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPO)))
def test_a_page_has_links_that_lead_somewhere_and_names_that_exist(page):
    assert [(to, at) for to, at in links(page) if not to.exists() or (at and at not in anchors(to))] == []
    named = set(re.findall(r"(?<!-)\blhc\.(\w+)", page.read_text(encoding="utf-8")))
    assert named <= {*lhc.__all__, "defaults", "formats"}  # a notebook's metadata key, and an entry point


@pytest.mark.parametrize("index", ["README.md", "docs/README.md"])
def test_every_page_is_listed(index):
    assert set(PAGES) - {REPO / index} <= {to for to, _ in links(REPO / index)}


def test_the_pages_that_the_code_points_to_exist():
    folders = ("lhc_core", "notebooks", "tasks", "benchmarks", "tests")
    files = [path for name in folders for path in (REPO / name).rglob("*") if "fixtures" not in path.parts]
    texts = [path.read_text(encoding="utf-8") for path in files if path.suffix in (".py", ".ipynb", ".yaml", ".md")]
    assert {page for page in re.findall(r"\bdocs/[\w/-]+\.md", "\n".join(texts)) if not (REPO / page).exists()} == set()


def test_the_generated_reference_is_current():
    pages = runpy.run_path(str(REPO / "docs/generate.py"))["pages"]()
    assert [page.name for page, text in pages.items() if page.read_text(encoding="utf-8") != text] == [], "make docs"


def test_every_public_name_has_a_docstring():
    docstrings = {name: getattr(lhc, name).__doc__ for name in lhc.__all__}
    assert [name for name, text in docstrings.items() if not text or text.startswith(f"{name}(")] == []  # a dataclass's


def test_every_key_of_a_study_is_in_the_reference():
    kinds = [kind for module in (endpoints, judges, studies) for kind in vars(module).values() if inspect.isclass(kind)]
    keys = {key for kind in kinds if issubclass(kind, BaseModel) and kind is not BaseModel for key in kind.model_fields}
    text = "".join((REPO / f"docs/reference/{name}.md").read_text() for name in ("studies", "tasks", "environments"))
    assert {key for key in keys if not re.search(rf"`{key}`|\b{key}:", text)} == set()


def test_every_command_shown_has_options_and_notebook_parameters_that_exist():
    for words in (words for page in PAGES for block in blocks(page) for words in block.commands if words[0] == "lhc"):
        command, (arguments, _) = main, split_redirection(words[1:])
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_parser(click.Context(command)).parse_args(list(arguments))
        if command.name == "run":
            known = notebooks.declared(notebooks.read(REPO / f"notebooks/{arguments[0]}.ipynb"))
            assert {name for flag, name in pairwise(words) if flag == "-p"} <= set(known), words
