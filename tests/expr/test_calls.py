import numpy as np
import pytest

from zhice.expr import operators as ops
from zhice.expr.program import Program
from zhice.expr.terms import Call, Graph


@pytest.mark.parametrize("driver", ["rows", "tape", "batch"])
def test_a_call_runs_only_for_the_rows_that_need_it(driver):
    seen = []

    def double(x):
        seen.extend(np.atleast_1d(x))
        return 2 * x

    graph = Graph()
    x = graph.input("x", "number")
    call = Call(double, double if driver == "batch" else None)
    doubled = graph.call(call, [x], "number", where=graph.apply(ops.greater, x, 1))
    program = Program([graph.apply(ops.add, doubled, graph.apply(ops.negative, x))])
    run = program.run_rows if driver == "rows" else program.tape.run
    (result,) = run({"x": np.array([1, 2, np.nan, 3])}, 4, program.new_pool())
    np.testing.assert_array_equal(result, [np.nan, 2, np.nan, 3])
    assert seen == [2, 3]
