import pytest

import zhice
from zhice.logic import problems_in


@pytest.fixture
def problem():
    """`problem(statement, ...)` is the first problem of a base that has those statements."""
    return lambda *lines: problems_in(zhice.parse("\n".join(lines)).statements)[0]
