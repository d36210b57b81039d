import os
from functools import cache

import pytest

from lhc_core._util.errors import LhcError
from lhc_core.agents.sandbox import require


@cache
def why_no_sandbox():
    try:
        require(["python3"], field="the test")
    except LhcError as error:
        return str(error)
    return None


@pytest.fixture(autouse=True)
def sandbox_or_skip():
    if reason := why_no_sandbox():
        (pytest.fail if os.environ.get("LHC_REQUIRE_SANDBOX") else pytest.skip)(reason)
