"""Expect an error by its type and by the field that it names, whatever its wording."""

from contextlib import contextmanager

import pytest

from lhc_core import LhcError


@contextmanager
def refused(field, kind=LhcError):
    with pytest.raises(kind) as caught:
        yield caught
    assert caught.value.field == field
    assert caught.value.remedy
