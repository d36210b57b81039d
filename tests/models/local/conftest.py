import pytest

from tests.support.tiny_models import tiny_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="module", params=["transformers", "mlx"])
def backend(request):
    return request.param


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """A tiny model gains nothing from more, and on a busy machine they spin waiting for each other."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield
