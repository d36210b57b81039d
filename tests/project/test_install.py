"""The wheel works by itself, away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from lhc_core.models.local import platforms

REPO = Path(__file__).parents[2]


@pytest.mark.slow
def test_a_wheel_carries_all_that_init_and_run_need(endpoint, workspace):
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", workspace / "dist", cwd=REPO)
    [wheel] = Path("dist").glob("*.whl")
    venv.create("env")
    python = workspace / "env/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    # The dependencies are borrowed from this environment; the checkout's own .pth file is not followed.
    [packages] = Path("env/lib").glob("*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(workspace) in run(python, "-c", "import lhc_core; print(lhc_core.__file__)")

    # A kernel named python3 that belongs to some other environment must not be the one used.
    (kernel := workspace / "jupyter/kernels/python3").mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"}))
    environment = {**os.environ, "JUPYTER_PATH": str(workspace / "jupyter")}
    lhc = workspace / "env/bin/lhc"
    run(lhc, "init", "mine")
    study = {"suite": "tasks/coherence", "limit": 3, "gaps": ["current"], "arms": {"a": endpoint.arm()}}
    Path("mine/study.yaml").write_text(json.dumps(study))
    assert "Report:" in run(lhc, "run", "sweep", "-p", "study", "study.yaml", cwd="mine", env=environment)
    assert {path.name for path in Path("mine/notebooks").iterdir()} == {p.name for p in REPO.glob("notebooks/*.ipynb")}
    assert Path("mine/results/example/responses.jsonl").is_file()
    assert Path("mine/results/example-agent/run.json").is_file()


@pytest.mark.parametrize(
    ("system", "machine", "version", "possible"),
    [
        ("darwin", "x86_64", "15.1", []),
        ("darwin", "arm64", "13.6", []),
        ("darwin", "arm64", "14.0", ["transformers", "mlx"]),
        ("linux", "x86_64", "2.31", ["transformers"]),
        ("linux", "aarch64", "2.36", ["transformers", "mlx"]),
    ],
)
def test_a_backend_is_asked_for_only_where_it_has_a_build(monkeypatch, system, machine, version, possible):
    monkeypatch.setattr(platforms, "sys", SimpleNamespace(platform=system))
    stated = SimpleNamespace(machine=lambda: machine, mac_ver=lambda: [version], libc_ver=lambda: ("glibc", version))
    monkeypatch.setattr(platforms, "platform", stated)
    assert [name for name in ("transformers", "mlx") if not platforms.obstacle(name)] == possible
