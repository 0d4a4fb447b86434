import pytest

from minrisk.numerics import blocks


@pytest.fixture(autouse=True)
def english(monkeypatch):
    """Errors follow the locale, and the tests read them in English."""
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")


@pytest.fixture(params=[1, 3], ids=["serial", "threaded"])
def small_blocks(request, monkeypatch):
    """Cut even small inputs into many blocks, on any machine's number of cores."""
    monkeypatch.setattr(blocks, "BLOCK_NUMBERS", 512)
    monkeypatch.setattr(blocks, "_allowed_threads", lambda: request.param)
