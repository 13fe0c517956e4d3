import pytest


@pytest.fixture(autouse=True)
def _solver(peer):
    peer("z3")
