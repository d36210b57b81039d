"""The example agent: a tiny LoRA that was trained on an oracle's episodes."""

import json
import runpy

import lhc_core as lhc
from lhc_core.agents.workload import AgentWorkload
from lhc_core.models.local.adapters import find_adapter
from lhc_core.study.studies import MAX_TASKS, AgentStudy
from tests.support.agents import agent_study
from tests.support.notebooks import REPO


def test_the_adapter_is_trained_on_the_very_prompts_that_a_study_sends(endpoint):
    script = runpy.run_path(str(REPO / "tasks" / "adapters" / "oracle_episodes.py"))
    seed = script["FIRST_SEED"] // MAX_TASKS
    for scaffold, level in script["KINDS"]:
        replies = {
            json.dumps(messages[:at]): messages[at]["content"]
            for messages in script["conversations"](scaffold, level, seed * MAX_TASKS)
            for at in range(4, len(messages), 2)
        }
        endpoint.script = lambda request, replies=replies: replies.get(json.dumps(request["messages"]), "Unseen.")
        arm = {"protocol": "text", "scaffold": scaffold}
        study = agent_study(endpoint, "web/research", arm=arm, levels=[level], seed=seed)
        (row,) = lhc.horizon(study, out=f"{scaffold}{level}").outcomes.to_dict("records")
        assert (row["success"], row["stop_reason"], row["steps"]) == (True, "finished", len(replies))


def test_the_committed_run_is_the_default_study_with_a_second_trial_and_has_a_break_with_causes():
    episodes = lhc.load_episodes(REPO / "results" / "example-agent")
    work = AgentWorkload(AgentStudy.read(REPO / "tasks" / "studies" / "horizon.yaml"))
    rows = episodes.outcomes
    assert dict(zip(rows["task"], rows["task_hash"], strict=True)) == {name: t.hash for name, t in work.tasks.items()}
    first, second = (session["study"] for session in episodes.sources[0].sessions)
    assert first == work.study.record() and second == {**first, "trials": 2}
    assert {arm["adapter"] for arm in episodes.arms.values()} == {
        find_adapter(spec.adapter, "transformers").hash() for spec in work.arms.values()
    }
    assert (rows["status"] == "ok").all() and not episodes.notes
    assert lhc.break_levels(episodes).set_index("arm")["status"].to_dict() == {
        "react": "break",
        "decompose": "no_break",
    }
    assert set(lhc.attribute(episodes).table["status"]) == {"attributed"}
