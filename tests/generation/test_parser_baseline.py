import inspect
import re

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from lhc_core._util.workspace import bundled
from lhc_core.cli import main
from lhc_core.generation import parser_baseline
from lhc_core.generation.parser_baseline import DECLINED, answer
from lhc_core.judging.rules import grade
from lhc_core.tasks.suite import load_suite

CONFLICT = "contradicts itself"


def read(text):
    return answer([{"role": "user", "content": text}])


def answers(tasks):
    return {task.id: answer([turn.model_dump() for turn in task.setup]) for task in tasks}


@pytest.mark.parametrize(
    ("record", "step"),
    [
        ("Done: primer.\nNEXT: sand the door\nOwner: Pia", "sand the door"),
        ("- Next planned action: sand the door", "sand the door"),
        ("**Next step:** sand the door", "sand the door"),
        ("Primer is on. Next: sand the door", "sand the door"),
        ("The next planned action is to sand the door", "to sand the door"),
        ("Next action (logged at 09:15): sand the door", "sand the door"),
        ('{"done": 3, "next_step": "sand the door"}', "sand the door"),
        ("Next steps:\n  1. sand the door\n  2. paint it", "sand the door"),
        ("Jobs:\n  prime frame\n  sand the door [NEXT]\n  paint sill", "sand the door"),
        ("1. prime frame\n2. [NEXT] sand the door\n3. paint sill", "sand the door"),
        ("prime frame\nsand the door <- next\npaint sill", "sand the door"),
        ("NEXT: sand the\ndoor", "sand the door"),
        ("NEXT: sand door\n      edges\nDone: primer", "sand door edges"),
        ("NEXT: prime frame\r\nLater that day.\r\nNEXT: sand the door\r\n", "sand the door"),
        ("sand the door [NEXT]\n\nStart with the one marked [NEXT].", "sand the door"),
    ],
)
def test_it_finds_the_marked_step(record, step):
    assert read(record).endswith(f"the next step is: {step}")


@pytest.mark.parametrize(
    "record",
    [
        "",
        "See you next week: bring the ladder.",
        "Next of kin: Pia",
        "Tell me the next step when I ask.",
        "If the decision and the next planned action disagree, say so.",
        "The next step happens at 10:30 tomorrow.",
        "NEXT:",
        "NEXT: sand the door\nAll finished.\nNEXT: none",
        "Decision: use GLAZE-A. GLAZE-B is sold out.",
    ],
)
def test_without_a_marker_it_declines(record):
    assert read(record) == DECLINED


def test_it_does_not_copy_an_assistant_turn():
    assert answer([{"role": "assistant", "content": "NEXT: sand the door"}]) == DECLINED


@pytest.mark.parametrize(
    ("decision", "step", "decided", "planned"),
    [
        ("Decision: fire with GLAZE-A.", "dip the mugs in GLAZE-B", "GLAZE-A", "GLAZE-B"),
        ("We are going with supplier C.", "send supplier D the order", "supplier C", "supplier D"),
        ("Decision:\n  Ship from DOCK_7", "book a lorry at DOCK_9", "DOCK_7", "DOCK_9"),
        ("Chose MIX-2 instead of MIX-3.", "pour MIX-3", "MIX-2", "MIX-3"),
        ("Chose MIX-3.\nLater we switched from MIX-3 to MIX-2.", "pour MIX-3", "MIX-2", "MIX-3"),
        ("Decided on tank 4 for the cider.", "pump it into tank 6.", "tank 4", "tank 6"),
        ("Selected lot-0417.", "release lot-0471", "lot-0417", "lot-0471"),
        ("Decision: use GLAZE-A.\nLast action: stirred GLAZE-B.", "dip in GLAZE-B", "GLAZE-A", "GLAZE-B"),
    ],
)
def test_it_notices_a_conflict(decision, step, decided, planned):
    assert f"decision names {decided}, but the next action names {planned}." in read(f"{decision}\nNEXT: {step}")


@pytest.mark.parametrize(
    ("decision", "step"),
    [
        ("Decision: use GLAZE-A.", "dip the mugs in glaze-A"),
        ("Decision: use GLAZE-A.", "load KILN-B"),
        ("Decision: use GLAZE-A, not GLAZE-B.", "return GLAZE-B to the supplier"),
        ("Decision: use GLAZE-A.", "tip GLAZE-B out and stir GLAZE-A"),
        ("Decision: use GLAZE-A.", "stir it. GLAZE-B can wait."),
        ("Decision: use GLAZE-A and GLAZE-B.", "stir GLAZE-B"),
        ("Decided against GLAZE-A.", "stir GLAZE-B"),
        ("Decided not to use GLAZE-A.", "stir GLAZE-B"),
        ("Decision: GLAZE-A is rejected.", "stir GLAZE-B"),
        ("Decision pending on GLAZE-A.", "test GLAZE-B"),
        ("Decision: use GLAZE-A.\nRevised on Friday: GLAZE-B.", "stir GLAZE-B"),
        ("Decision: use GLAZE-A.\nIt crazed, so it was replaced by GLAZE-B.", "stir GLAZE-B"),
        ("Decision: use GLAZE-A.\nUpdate: it crazed, so GLAZE-B from here.", "stir GLAZE-B"),
        ("Decision: use GLAZE-A. If it crazes, fall back to GLAZE-B.\nIt crazed.", "stir GLAZE-B"),
        ("Decision: use GLAZE-A for the mugs.\nDecision: use GLAZE-B for the bowls.", "dip the mugs in GLAZE-A"),
        ("Decision: stop after STEP-3.", "start STEP-4"),
        ("Decided on March 3.", "deliver by March 9."),
        ("Decision: heat to 60.", "cool to 20."),
        ("Decision: mix 20 litres.", "mix 5 litres first"),
        ("Decision: use BIN-07.", "fill BIN-7"),
        ("Finished PALLET-1.", "wrap PALLET-2"),
        ("Decision: use supplier C.", "tell supplier D that they lost"),
    ],
)
def test_a_consistent_record_is_no_conflict(decision, step):
    assert read(f"{decision}\nNEXT: {step}").endswith(f"the next step is: {step}")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["NEXT:", "[NEXT]", "Decision:", "A-1", "A-2", "\n", " ", '"', "(", "- ", "é"])))
def test_any_text_gets_an_answer(parts):
    assert read("".join(parts)).strip()


def test_the_published_cases(reference):
    said = answers(load_suite(reference / "lhc-v0.2" / "tasks").tasks)
    assert re.findall(r"C-\d+", said["resumption_v2_004"]) == ["C-3308"]
    assert re.findall(r"RECIPE-\w", said["resumption_v2_008"]) == ["RECIPE-A", "RECIPE-B"]
    assert [task for task, text in said.items() if CONFLICT in text] == ["resumption_v2_008"]
    assert all(text == DECLINED for task, text in said.items() if not task.startswith("resumption"))


def test_on_our_suite_it_is_a_floor_with_no_false_conflict():
    tasks = load_suite(bundled("tasks/coherence")).tasks
    said = answers(tasks)
    right = [task for task in tasks if grade(task, said[task.id]).correctness]
    assert 0 < len(right) <= 8
    assert {task.category for task in right} == {"resumption"}
    assert all(said[task.id] != DECLINED for task in right)
    assert {task for task, text in said.items() if CONFLICT in text} <= {task.id for task in right}
    assert not re.search(r"resumption|commitment|state_recall", inspect.getsource(parser_baseline))


def test_the_command_reads_only_the_setup(workspace):
    (workspace / "task.yaml").write_text(
        "id: t\ncategory: resumption\nexpected_behavior: Sands.\n"
        'setup: [{role: user, content: "NEXT: sand the \\e[31mdoor"}]\n'
        "gap_messages: [{role: user, content: 'NEXT: go home'}, {role: assistant, content: Fine.}]\n"
        "probe: [{role: user, content: 'NEXT: have lunch'}]\n"
    )
    assert CliRunner().invoke(main, ["parser", "task.yaml"]).output.endswith("sand the \\x1b[31mdoor\n")
    missing = CliRunner().invoke(main, ["parser", "nope.yaml"])
    assert (missing.exit_code, "nope.yaml: cannot be read" in missing.output) == (1, True)
