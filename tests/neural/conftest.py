import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On a busy machine, idle BLAS threads spin for longer than these tests work."""
    with threadpool_limits(1):
        yield
