import json
import socket
from pathlib import Path

import mistune
import numpy as np
import pandas as pd
import pytest

import lhc_core
from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core.journal import parameters, write_entry
from lhc_core.journal.entry import own_files
from lhc_core.journal.figures import plain
from lhc_core.journal.privacy import Scrubber
from lhc_core.store import entries
from tests.support.notebooks import REPO, lhc

KNOWN = parameters.declared(
    'runs = "results/a"\narm: str | None = None\ngaps = ["none"]\nk = 2\nmargin = None\nfast = False\nnote = ""'
)


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("runs", "1.10", "1.10"),
        ("runs", "None", "None"),
        ("runs", 7, "7"),
        ("runs", '["a", "1.10"]', ["a", "1.10"]),
        ("runs", "['a']", ["a"]),
        ("arm", "007", "007"),
        ("arm", "None", None),
        ("gaps", "none", ["none"]),
        ("gaps", "1.10", ["1.10"]),
        ("k", "3", 3),
        ("margin", "0.20", 0.2),
        ("margin", '{"a": 1}', {"a": 1}),
        ("margin", "nan", "nan"),
        ("fast", "no", False),
        ("fast", "True", True),
        ("note", "[draft] 1.10", "[draft] 1.10"),
    ],
)
def test_a_value_takes_the_type_of_its_default(name, given, meant):
    (value,) = parameters.interpret({name: given}, KNOWN, "look").values()
    assert value == meant and type(value) is type(meant)


@pytest.mark.parametrize(
    ("name", "given", "said"),
    [
        ("rnus", "a", "Did you mean 'runs'"),
        ("runs", "[a, b]", "not valid JSON"),
        ("k", "two", "not a number"),
        ("fast", "maybe", "neither true nor false"),
    ],
)
def test_a_bad_parameter_is_an_error(name, given, said):
    with pytest.raises(LhcError, match=said):
        parameters.interpret({name: given}, KNOWN, "look")


def test_a_decimal_that_papermill_made_of_text_is_warned_of():
    with pytest.warns(LhcWarning, match="papermill -r arm"):
        assert parameters.interpret({"arm": 1.1}, KNOWN, "look") == {"arm": "1.1"}


def test_recorded_parameters_hold_no_absolute_path(workspace, tmp_path_factory):
    outside = tmp_path_factory.mktemp("private") / "new-run"
    given = [str(workspace / "results/a"), {"out": str(outside)}, outside, "/no_think"]
    inside, nested, same, prefix = parameters.recorded(given)
    assert (inside, prefix) == ("results/a", "/no_think")
    assert nested["out"] == same and same.startswith(".outside/") and "private" not in same
    assert lhc_core.open_entry("look").path(same) == outside


def test_scrubbing_removes_what_is_private_and_keeps_what_a_model_said(workspace, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.setenv("ODD_NAME", "correct-horse-battery")
    monkeypatch.setenv("MAX_TOKEN", "100000000")
    monkeypatch.setattr(socket, "gethostname", lambda: "adas-mac-2.local")
    scrubber = Scrubber(["api_key_env: ODD_NAME"])
    text = f"{workspace}/results/a <td>/home/ada/x</td> adas-mac-2 correct-horse-battery https://ada:pw@example.org"
    assert scrubber.text(text) == "results/a <td>~/x</td> [host] [key] https://example.org"
    said = "cat /etc/passwd /home/adam/notes 100000000 and/or http://example.org/home/ada"
    assert scrubber.text(said) == said
    assert scrubber.diagnostic('File "/opt/lab/code.py", line 3') == 'File ".../code.py", line 3'


def test_the_summary_and_the_index_keep_model_output_inert(hostile):
    entry = lhc_core.open_entry(hostile)
    entry.set_parameters({"runs": hostile, "note": f"a | b\r{hostile}\n\n[x](http://example.org) `\\"})
    entry.compute(hostile, lambda: pd.DataFrame({hostile: [hostile + "\ud800"]}, dtype=object))
    entry.compute("said", lambda: {"sentence": hostile})
    entry.seal()
    for path in (entry.folder / "README.md", Path("journal/index.md")):
        page = mistune.html(text := path.read_text())
        assert "owned" in page and "\x1b" not in text
        assert not any(live in page for live in ("<script", "<img", 'href="http', "<h1>heading"))
    page = Path("journal/index.html").read_text()
    assert "owned" in page and not any(live in page for live in ("<script", "<img", 'href="http'))


def test_a_sealed_entry_is_never_changed(table):
    entry = lhc_core.open_entry("look")
    entry.compute("n", len, [1])
    entry.compute("n", len, [1, 2])
    entry.seal()
    before = own_files(first := entry.folder)
    assert entry.compute("late", len, []) == 0
    entry.uses(table("scores.csv"))
    entry.seal()
    assert own_files(first) == before
    told = [[(f["name"], f["result"]) for f in entries.read_entry(each)["figures"]] for each in (first, entry.folder)]
    assert told == [[("n", 2)], [("late", 0)]]
    assert [link["entry"] for link in entry.record["refers_to"]] == [entries.label(first)]


def test_results_become_strict_json():
    frame = pd.DataFrame({"arm": ["a"], "mean": [np.nan], "n": pd.array([None], "Int64"), "x": [np.float32("inf")]})
    assert json.dumps(plain(frame.set_index("arm")), allow_nan=False) == json.dumps(
        [{"arm": "a", "mean": None, "n": None, "x": "inf"}]
    )
    with pytest.raises(LhcError, match="cannot be recorded"):
        lhc_core.open_entry("look").compute("thing", object)


def test_an_entry_without_a_notebook_is_sealed_with_a_copy_of_its_input():
    Path("plan.yaml").write_text("gates: {}\n")
    folder = write_entry("lock", details={"plan": "plan.yaml"}, uses=["plan.yaml"], note="before the sweep")
    ((found, record),) = entries.entries("lock")
    assert (found, record["status"], record["note"]) == (folder, "complete", "before the sweep")
    assert (folder / "inputs/plan.yaml").read_text() == "gates: {}\n"


def test_init_makes_a_workspace_and_overwrites_nothing():
    own = {"lab/tasks/plans/two-arm.yaml": "mine", "lab/.gitattributes": "mine", "lab/results/example/run.json": "mine"}
    for name, text in own.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    result = lhc("init", "lab")
    assert result.exit_code == 0 and "tasks/plans/two-arm.yaml" in result.output and "* -text" in result.output
    assert {name: Path(name).read_text() for name in own} == own
    assert [path.name for path in Path("lab/results/example").iterdir()] == ["run.json"]
    assert "Added 0 files" in lhc("init", "lab").output

    lhc("init", "new")
    for pattern in ("notebooks/*.ipynb", "tasks/*/*.yaml", "results/example*/*.jsonl"):
        shipped = {path.relative_to(REPO): path.read_bytes() for path in REPO.glob(pattern)}
        assert shipped == {path.relative_to("new"): path.read_bytes() for path in Path("new").glob(pattern)}
    assert "/journal/index.*" in Path("new/.gitignore").read_text()
