import pytest

from lhc_core.judging.attribution import attribute, read_attributions
from tests.support.episodes import call, episode, load, say, trials
from tests.support.errors import refused

STUCK = call("open_vent", {"bay": 3}, "The vent does not move.")
BROKEN = call("water", {"bed": 1}, "No pressure.", is_error=True)
WORKS = call("water", {"bed": 1})
FAILED_ONCE = [{"step": 1, "kind": "tool_failure", "tool": "water"}]


def ruling(record, **options):
    return attribute(load([record]), **options).table.iloc[0]


@pytest.mark.parametrize(
    ("record", "rule", "category", "step"),
    [
        (episode(call("look"), STUCK, call("wait"), STUCK, STUCK), "loop", "planning error", 4),
        (episode(call("look"), BROKEN, say("All watered.")), "ignored tool error", "false assumption", 2),
        (episode(call("x", {}, "Error: no bed 9"), say("Done.")), "ignored tool error", "false assumption", 1),
        (episode(WORKS, say("Which?"), dropped_context=[{"step": 2}]), "dropped context", "memory limitation", 2),
        (episode(BROKEN, say("Done."), disturbances=FAILED_ONCE), "disturbance", "environment disturbance", 1),
        (episode(BROKEN, WORKS, STUCK, STUCK, STUCK, disturbances=FAILED_ONCE), "loop", "planning error", 4),
    ],
)
def test_the_rules_name_what_the_log_proves(record, rule, category, step):
    found = attribute(load([record]))
    row = found.table.iloc[0]
    assert row[["status", "rule", "category", "step"]].tolist() == ["attributed", rule, category, step]
    message = found.trajectory(row["id"]).messages[row["message"] - 1]
    assert row["quotation"] == message["content"] or row["quotation"] == 'open_vent({"bay": 3})'


@pytest.mark.parametrize(
    "record",
    [
        episode(call("look"), say("The ferns are fine.")),
        episode(*(call("tank", {}, f"{n}% full") for n in (10, 50, 90))),
        episode(BROKEN, WORKS, say("Done.")),
        episode(BROKEN, say("Sorry, I couldn't water it.")),
        episode(call("look"), BROKEN),
        episode(call("read_log", {}, "Error: last night's entry", is_error=False), say("Done.")),
        episode(call("x", {}, '{"error": null}'), say("Done.")),
        episode(WORKS, say("Next."), dropped_context=[{"step": 2, "cause": "scaffold"}]),
    ],
    ids=["plain", "polling", "retried", "admitted", "no later turn", "marked fine", "null error", "reset on purpose"],
)
def test_the_rules_abstain_on_the_rest(record):
    row = ruling(record)
    assert (row["status"], row["category"]) == ("unattributed", None)


def test_the_earliest_sign_is_primary_and_the_others_are_kept():
    row = ruling(episode(BROKEN, STUCK, STUCK, STUCK, dropped_context=[{"step": 4}, {"step": 99}]))
    assert (row["category"], row["others"]) == ("planning error", ["memory limitation", "false assumption"])


def test_coverage_counts_only_failures_and_says_what_could_not_be_read():
    records = [episode(STUCK, STUCK, STUCK), episode(say("No."), task="u"), episode(task="v"), *trials("w", "01e")]
    assert attribute(load(records)).coverage_line() == (
        "Of 4 failures, the rules attributor (no model) attributed 1 (25%); it abstained on 1; "
        "2 have no agent messages to read."
    )


def test_what_the_rules_store_is_redacted_and_stored_once(workspace):
    episodes = load([episode(STUCK, STUCK, STUCK)])
    for _ in range(2):
        found = attribute(episodes, out="out", redact=lambda text: text.replace("vent", "X"))
    stored = (workspace / "out" / "attributions.jsonl").read_text()
    assert (stored.count("\n"), "vent" in stored) == (1, False)
    assert read_attributions(episodes, "out").table.equals(found.table)


def test_options_that_the_rules_cannot_honour_are_refused():
    with refused("categories"):
        ruling(episode(say("No.")), categories=["x", "y"])
