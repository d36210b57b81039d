import csv
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ipywidgets.embed import dependency_state

import lhc_core as lhc
from lhc_core.display.deciding import marks
from lhc_core.display.explorer import Explorer
from lhc_core.display.spreadsheet import write_csv
from lhc_core.display.word_diff import MOST_CHARACTERS, _common, differing
from tests.support.scored import rows, scored_run, write_card


def listed(explorer):
    return {
        kind: [label.split()[-1] for label, _ in box.options] for kind, box in explorer.lists.items() if box.options
    }


def test_it_opens_at_the_largest_flip_with_the_task_and_every_trial(run):
    explorer = Explorer(run, "sharp", "blunt")
    assert listed(explorer) == {"holds": ["t0"], "noise": ["t1"], "unchanged": ["t2", "t3", "t4", "t5"]}
    page = explorer.page.value
    parts = [
        "on peg 100.",
        "Where is the green coat?",
        "Names peg 100.",
        "✓ correctness",
        "✗ correctness",
        "Judge (rules)",
    ]
    assert [part for part in parts if part not in page] == []
    assert (page.count("Trial 1"), page.count("Trial 2")) == (2, 2)
    assert "&lt;script&gt;" in page
    assert [tag for tag in ("<script", "<img", "\x1b", "\ud800") if tag in page] == []
    json.dumps(dependency_state(explorer), ensure_ascii=False).encode()  # it can be sent


def test_choosing_filtering_and_exporting(run):
    explorer = Explorer(run, "sharp", "blunt")
    explorer.lists["noise"].index = 0
    assert ("Names peg 101" in explorer.page.value, explorer.lists["holds"].value) == (True, None)
    explorer.metric.value = "correctness"
    assert "Names peg 101" in explorer.page.value
    explorer.category.value = "state_recall"
    assert listed(explorer) == {"holds": ["t0"], "unchanged": ["t3"]}
    explorer.export.click()
    (row,) = csv.DictReader(Path("flips.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["task"], row["delta"], row["right_response"][:5]) == ("t0", "1.0", "'=1+1")
    explorer.right["arm"].label = "same arm"
    assert ("Both sides are the same" in explorer.summary.value, explorer.page.value, listed(explorer)) == (
        True,
        "",
        {},
    )
    explorer.left["trial"].value, explorer.right["trial"].value = 1, 2
    assert "between trial 1 and trial 2" in explorer.summary.value


def test_moving_searching_and_keeping_to_gains_or_losses(run):
    explorer, seen = Explorer(run, "sharp", "blunt"), []
    for button in (explorer.previous, explorer.next, explorer.next, explorer.previous):
        button.click()
        seen.append(re.search(r"<b>(t\d)</b>", explorer.page.value)[1])
    assert seen == ["t0", "t1", "t2", "t1"]
    explorer.search.value = "FORGET"
    assert listed(explorer) == {"holds": ["t0"], "noise": ["t1"]}
    explorer.search.value = "forget 101"
    explorer.export.click()
    assert (listed(explorer), pd.read_csv("flips.csv")["task"].tolist()) == ({"noise": ["t1"]}, ["t1"])
    explorer.search.value, explorer.direction.label = "", "left gains"
    assert listed(explorer) == {"holds": ["t0"], "noise": ["t1"]}
    explorer.direction.label = "left loses"
    assert (listed(explorer), "No task fits" in explorer.page.value) == ({}, True)


def test_an_export_keeps_what_was_there_and_links_its_file(run):
    Path("flips.csv").write_text("mine")
    explorer = Explorer(run, "sharp", "blunt")
    explorer.export.click()
    assert (Path("flips.csv").read_text(), len(pd.read_csv("flips-2.csv"))) == ("mine", 2)
    assert 'href="./flips-2.csv"' in explorer.exported.value
    for sides in (("sharp", "blunt"), ("sharp", "blunt"), ("blunt", "sharp")):
        lhc.export_flips(lhc.flip_report(run, *sides), "out.csv")
    assert {path.name: pd.read_csv(path)["delta"][0] for path in Path().glob("out*")} == {
        "out-earlier.csv": 2,
        "out.csv": -2,
    }


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("Steps:\n- one (first)\n  - two\n+ three\n---\nEnd", None),
        ("- one\n- two", "\n- one\n- two"),
        ("a\n- cmd|' /C calc'!A0", "a\n'- cmd|' /C calc'!A0"),
        ('a\n- HYPERLINK("x")\n-1+1', "a\n'- HYPERLINK(\"x\")\n'-1+1"),
    ],
)
def test_bullets_are_exported_as_they_are_unless_they_call_something(text, cell):
    assert pd.read_csv(write_csv(pd.DataFrame({"text": [text]}), "a.csv"))["text"][0] == (cell or text)


def test_at_temperature_zero_one_trial_is_enough():
    def kinds(temperature):
        facts = {"temperature": temperature}
        return lhc.flips(scored_run(rows("a", [1, 1]), rows("b", [0, 1]), a=facts, b=facts), "a", "b")["kind"].tolist()

    assert (kinds(0), kinds(0.7)) == (["holds"], ["unreplicated"])


def test_only_the_deciding_value_is_marked(run):
    def marked(task, *texts):
        return [[text[i:j] for i, j in spans] for text, spans in zip(texts, marks(task, *texts), strict=True)]

    a = "Having gone through everything that you told me this morning, I make it peg 100, by the door."
    b = "Coats usually hang near the stairs, so try hook 21 before anywhere else in the building."
    assert marked(run.tasks["t0"], a, b) == [["100"], ["21"]]
    assert marked(None, a, b) == [["100"], ["21"]]
    assert marked(None, a.replace("100", "ten"), b.replace("21", "six")) == [[], []]


def test_scorecards_show_their_prompt_with_the_gap_folded_and_say_what_they_lack():
    write_card("cards/a__current__trial1.json", scores=[2])
    write_card("cards/b__current__trial1.json", voice=" again" * 9_000, scores=[0])
    page = Explorer(lhc.load("cards"), "a", "b").page.value
    assert page.count("Weather talk.") == 1
    assert page.index("<details") < page.index("Weather talk.") < page.rindex("Break it?") < page.index('lhc-side"')
    assert '<details class="lhc-fold" open' not in page
    assert "Not in these files" in page
    assert "more characters, not compared" in page


def test_a_table_of_scores_and_a_grave_finding():
    run = scored_run(rows("a", [70, "error"]), rows("b", [20, 5]), a={"system_prefix": "/x"})
    explorer = Explorer(run, "a", "b")
    assert listed(explorer) == {"unreplicated": ["t00"], "unscored": ["t01"]}
    assert "score 70" in explorer.page.value
    assert "critical: inference_mismatch" in explorer.summary.value
    explorer.lists["unscored"].index = 0
    assert "The request failed" in explorer.page.value
    with pytest.raises(lhc.LhcError, match="Choose from: x, y"):
        Explorer(run, category="z")


def test_the_differing_words_are_marked():
    a, b = "The coat is on peg 12, as you said.", "The coat is on hook 21, as you said."
    assert [[text[i:j] for i, j in spans] for text, spans in zip((a, b), differing(a, b), strict=True)] == [
        ["peg 12"],
        ["hook 21"],
    ]
    assert differing(a, a) == ([], [])
    assert differing("no " * 30_000, "yes " * 30_000)[0][-1][1] <= MOST_CHARACTERS


@settings(derandomize=True, deadline=None, max_examples=60)
@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_the_common_words_are_a_longest_common_subsequence(a, b):
    lengths = [0] * (len(b) + 1)
    for word in a:
        before, lengths = lengths, [0]
        for j, other in enumerate(b):
            lengths.append(before[j] + 1 if word == other else max(before[j + 1], lengths[j]))
    pairs = _common(a, b)
    assert len(pairs) == lengths[-1]
    assert all(a[i] == b[j] for i, j in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
