from tests.support.flips import hostile, run  # noqa: F401
