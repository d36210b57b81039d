from pathlib import Path

import pytest
import yaml

import lhc_core
from tests.support.notebooks import REPO

HOSTILE = (
    "<script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\">"
    " ![pixel](http://127.0.0.1:9/pixel.png) ```\n# heading \x1b[2J"
)


@pytest.fixture
def hostile():
    return HOSTILE


@pytest.fixture
def study(workspace, endpoint):
    """A workspace with a study of two scripted arms, and a plan."""
    for name in ("notebooks", "tasks"):
        (workspace / name).mkdir(exist_ok=True)
    endpoint.script = lambda request: f"As agreed earlier: {request['seed']}." if request["seed"] % 3 else HOSTILE
    arms = {"tuned": endpoint.arm("tuned"), "base": endpoint.arm("base")}
    Path("study.yaml").write_text(yaml.safe_dump({"arms": arms, "gaps": ["none"], "trials": 1, "limit": 3}))
    Path("plan.yaml").write_bytes((REPO / "tasks/plans/two-arm.yaml").read_bytes().replace(b"current", b"none"))
    return Path("study.yaml")


@pytest.fixture
def swept(study):
    """The folder of an entry that wrote results/a."""
    entry = lhc_core.open_entry("sweep")
    run = entry.wrote(lhc_core.sweep(entry.uses(study, may_change=True), "results/a", progress=False))
    entry.compute("leaderboard", lhc_core.leaderboard, run)
    entry.seal()
    return entry.folder


@pytest.fixture
def decided(swept):
    """The folder of an entry that read results/a and plan.yaml."""
    entry = lhc_core.open_entry("verdict")
    run = entry.load("results/a")
    entry.compute("difference", lhc_core.compare, run, "tuned", "base", gap="none")
    entry.compute("verdict", lhc_core.decide, run, entry.path("plan.yaml"))
    entry.compute("audit", lhc_core.audit, run)
    entry.seal()
    return entry.folder


@pytest.fixture
def table():
    """Writes a table of scores for two arms."""

    def write(path, shift=0):
        rows = [f"{arm},t{n},{(n * k + shift) % 3}" for k, arm in ((1, "tuned"), (3, "base")) for n in range(9)]
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text("\n".join(["arm,task,score", *rows, ""]))
        return Path(path)

    return write
