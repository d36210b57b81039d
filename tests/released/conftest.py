import shutil

import pytest

from tests.released.describe import FIXTURE


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A copy of the released workspace, which is the working directory."""
    folder = shutil.copytree(FIXTURE / "workspace", tmp_path / "released")
    monkeypatch.chdir(folder)
    monkeypatch.delenv("LHC_WORKSPACE", raising=False)
    return folder
