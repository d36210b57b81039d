import gzip
import runpy

import lhc_core as lhc
from lhc_core.generation.workload import SweepWorkload
from lhc_core.models.local.adapters import find_adapter
from lhc_core.store.entries import entries
from lhc_core.study import Study
from tests.support.notebooks import REPO, assert_verifies, make_workspace


def test_the_committed_example_entry_verifies_in_another_place(workspace):
    make_workspace(workspace, "results/example", "journal")
    examples = [folder for folder, entry in entries("notebook") if entry["parameters"].get("out") == "results/example"]
    assert_verifies(examples[-1])


def test_the_demos_training_data_is_what_its_script_writes(capsys):
    runpy.run_path(str(REPO / "tasks/adapters/demo_conversations.py"))
    assert (
        capsys.readouterr().out
        == gzip.decompress((REPO / "tasks/adapters/demo-training.jsonl.gz").read_bytes()).decode()
    )


def test_the_example_is_a_run_of_the_demo_and_its_adapter():
    run, study = lhc.load(REPO / "results/example"), Study.read(REPO / "tasks/studies/demo.yaml")
    assert set(run.prompts) == {prompt.hash for prompt in SweepWorkload(study).prompts.values()}
    assert find_adapter(str(REPO / "tasks/adapters/demo"), "transformers").hash() == run.arms["tuned"]["adapter"]
