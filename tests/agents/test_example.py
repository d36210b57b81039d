"""The example agent: a tiny LoRA that was trained on an oracle's episodes."""

import json
import runpy

import lhc_core as lhc
from lhc_core.study.studies import MAX_TASKS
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
