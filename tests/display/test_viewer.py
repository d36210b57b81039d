import re

import lhc_core as lhc
from lhc_core.display.viewer import viewer
from tests.support.episodes import call, episode, load, say

STUCK = call("open_vent", {"bay": 3}, "Error: vent is jammed")
LOOK = [call("look", {"at": n}, f"Room {n} is empty.") for n in range(4)]
SUBTASKS = [{"name": "find the vent", "done": 1}, {"name": "open the <i>vent</i>", "done": 0}]
RECORDS = [
    episode(*LOOK, STUCK, STUCK, STUCK, task="loop", subtasks=SUBTASKS),
    episode(call("<b>", {}, "Error: <script>alert(1)</script>" + "x" * 5000 + "END"), say("Done."), task="markup"),
    episode(say("Done."), task="silent"),
    episode(say("Opened."), task="silent", trial=2, success=True),
]


def opened(widget):
    """The episode on show, and the step that the browser is told to scroll to."""
    step = re.fullmatch(r"\.lhc-at-(\d+)", widget._keys.at)
    assert not step or re.search(rf'<details open class="[^"]*lhc-at-{step[1]}"', widget.page.value)
    return widget.which.label.split("/")[1], step and int(step[1])


def test_it_opens_at_each_step_that_a_table_cites():
    report = lhc.failure_report(load(RECORDS))
    cited = {
        (example.split("/")[1], step)
        for table in (report.errors, report.tools, report.causes)
        for example, step in table[["example", "step"]].dropna().to_numpy()
    }
    widget, seen = viewer(report.found), set()
    widget.kind.label = "the tables' examples"
    for _ in widget.which.options:
        seen.add(opened(widget))
        widget.next.click()
    assert seen == cited >= {("loop", 5), ("loop", 6)}
    first = report.errors.set_index("example")["step"]["a/loop/1"]
    assert opened(viewer(report.found, "a/loop/1")) == ("loop", first)


def test_search_steps_through_what_it_finds():
    widget = viewer(lhc.attribute(load(RECORDS)))
    widget.search.value = "IS  empty"
    assert (len(widget.which.options), opened(widget)) == (1, ("loop", 1))
    widget.onward.click()
    assert (opened(widget), widget.page.value.count('lhc-quoted">is empty')) == (("loop", 2), 4)
    widget.search.value = "nowhere"
    widget.next.click()
    assert "No failure fits" in widget.page.value


def test_it_shows_undone_subtasks_a_success_and_markup_as_text():
    widget = viewer(lhc.attribute(load(RECORDS)))
    widget.which.label = "a/loop/1"
    assert "1 of 2 subtasks left undone.</b> open the &lt;i&gt;vent" in widget.summary.value
    widget.which.label = "a/markup/1"
    assert [part in widget.page.value for part in ("&lt;script&gt;", "END", "<script>")] == [True, True, False]
    widget.search.value = "silent"
    assert "For contrast, a success: a/silent/" in widget.page.value
    assert viewer(lhc.attribute(load(RECORDS[3:]))) is None
