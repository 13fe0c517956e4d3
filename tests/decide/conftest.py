import pytest

from zhice import accel


@pytest.fixture(params=["python", "tape"])
def driver(request, monkeypatch):
    """Makes tables of more than a few rows take one driver, and then the other."""
    monkeypatch.setattr(accel, "pays", lambda seconds: request.param == "tape")
