import asyncio
import inspect
import os
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from lhc_core._util import trust
from lhc_core.models.local.platforms import obstacle
from tests.support.endpoint import Endpoint
from tests.support.studies import verdict

REPO = Path(__file__).parent.parent
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, and torch crawls when its threads compete


@pytest.fixture(scope="session")
def reference():
    """The folder of public reference data."""
    folder = Path(os.environ.get("LHC_REFERENCE_DATA") or REPO.parent / "shared" / "data").resolve()
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("LHC_REQUIRE_REFERENCE_DATA") else pytest.skip
        stop("the reference data is absent: set LHC_REFERENCE_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def published(reference, tmp_path_factory):
    """LHC v0.2's published scorecards, audits and verdicts, unpacked."""
    folder = tmp_path_factory.mktemp("published")
    with tarfile.open(reference / "lhc-v0.2" / "published.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python 3.11.2 has none
        archive.extractall(folder)
    return folder


def pytest_ignore_collect(collection_path):
    """The tests of local models need a machine that can have them."""
    return (collection_path.name in ("local", "test_cluster.py") and obstacle("transformers") is not None) or None


def pytest_collection_modifyitems(items):
    if found := obstacle("mlx"):
        for item in (item for item in items if item.path.parent.name == "local"):
            if "mlx" in item.name or '"mlx"' in inspect.getsource(item.function):
                item.add_marker(pytest.mark.skip(reason=f"mlx has no build for {found}"))


@pytest.fixture(autouse=True)
def workspace(tmp_path, tmp_path_factory, monkeypatch):
    """Every test works in an empty workspace of its own, so that none writes to the checkout's journal."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LHC_WORKSPACE", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))  # what this user has approved
    monkeypatch.setattr(trust, "_granted", set())
    return tmp_path


@pytest.fixture
def endpoint():
    """A scripted chat endpoint on loopback."""
    with Endpoint() as server:
        yield server


@pytest.fixture
def judge():
    """A second endpoint, which gives every answer correctness 1 and meta-awareness 0."""
    with Endpoint(lambda request: verdict()) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def float32_on_any_cpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lhc_core.models.local.backends.BFLOAT16_FLAGS", set())
        yield


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("lhc_core.models.client.backoff", lambda tries: 0.001)


@pytest.fixture
def clock(monkeypatch):
    """Made-up time for the client's waits, which then pass at once. `clock.now` is in seconds."""
    clock = SimpleNamespace(now=0.0)

    def monotonic():
        clock.now += 1e-6
        return clock.now

    async def sleep(seconds):
        until = clock.now + seconds
        await asyncio.sleep(0.002)
        clock.now = max(clock.now, until)

    monkeypatch.setattr("lhc_core.models.pacing.monotonic", monotonic)
    monkeypatch.setattr("lhc_core.models.pacing.sleep", sleep)
    return clock
