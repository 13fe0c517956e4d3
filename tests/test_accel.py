import os
import subprocess
import sys

from zhice.accel import in_chunks
from zhice.budget import Budget, Stop


def test_an_edit_to_a_callee_in_another_file_is_not_missed(write, tmp_path):
    write("caller.py", "from callee import inner\ndef outer(x):\n    return inner(x)\n")
    program = (
        "from zhice.accel import Kernel; import caller; print(Kernel(caller.outer).compiled(1))"
    )
    for step in (1, 20):
        write("callee.py", f"def inner(x):\n    return x + {step}\n")
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        out = subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment
        )
        assert int(out) == 1 + step


def test_chunks_cover_the_range_once():
    seen = []
    in_chunks(lambda start, stop: seen.extend(range(start, stop)), 1003, 100)
    assert sorted(seen) == list(range(1003))


def test_a_budget_says_which_limit_was_reached():
    assert Budget(seconds=0).start().exceeded() is Stop.TIME
    assert Budget(megabytes=1).start().exceeded(size=2**20) is Stop.MEMORY
    assert Budget().start().exceeded(count=1e18, size=1e18) is None
