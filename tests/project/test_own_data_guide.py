"""docs/own-data.md, with its files and commands taken from the page."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.notebooks import REPO

BLOCKS = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (REPO / "docs/own-data.md").read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.slow
def test_from_a_file_of_conversations_to_a_failing_ci_step(endpoint):
    for _, name, text in BLOCKS:
        if name:
            Path(name).write_text(text)
    rows = Path("tickets.jsonl").read_text()
    more = (rows.replace('"t', f'"{n}-t').replace("4821", f"1{n}").replace("7730", f"2{n}") for n in range(100, 105))
    Path("tickets.jsonl").write_text(rows + "".join(more))
    study = yaml.safe_load(Path("tickets.yaml").read_text())
    study["arms"] = {name: endpoint.arm(name) for name in study["arms"]}
    Path("tickets.yaml").write_text(yaml.safe_dump(study, sort_keys=False))

    def script(request):
        said = request["messages"][0]["content"] + request["messages"][-1]["content"]
        return "No idea." if request["model"] == "step-200" else " ".join(re.findall(r"\d{4}", said))

    endpoint.script = script
    commands = [line for kind, _, text in BLOCKS if kind == "bash" for line in text.splitlines()]
    lhc = f"{shlex.quote(sys.executable)} -m lhc_core"
    done = [
        subprocess.run(lhc + command.removeprefix("lhc"), shell=True, capture_output=True, text=True, check=False)
        for command in commands
    ]
    assert [one.returncode for one in done] == [0, 0, 3], [one.stderr for one in done]
    found = json.loads(Path("comparison.json").read_text())
    assert (found["outcome"], found["delta"], found["n"]) == ("worse", -1, 12)
    [report] = Path("journal").rglob("report.html")
    assert "corrected for picking the best of 2" in report.read_text()
