from lhc_core.store.entries import entries
from tests.support.notebooks import assert_verifies, make_workspace


def test_the_committed_example_entry_verifies_in_another_place(workspace):
    make_workspace(workspace, "results/example", "journal")
    examples = [folder for folder, entry in entries("notebook") if entry["parameters"].get("out") == "results/example"]
    assert_verifies(examples[-1])
