"""Questioning a base: check it, test it, compare two versions, and find what would change a case.

`check`, `diff` and `reach` need the extra `verify`.
"""

from zhice.verify.checking import check
from zhice.verify.comparing import Difference, diff
from zhice.verify.findings import Finding
from zhice.verify.reaching import Reach, reach
from zhice.verify.testing import Results, run_tests

__all__ = ["Difference", "Finding", "Reach", "Results", "check", "diff", "reach", "run_tests"]
