"""Fuzzy control: beside fuzzylite, and pyfuzzylite in an environment of its own.

pyfuzzylite needs NumPy 1. PYFUZZYLITE_PYTHON may name a Python that has it; else one is made.
"""

import json
import os
import sys
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import zhice
from benchmarks.harness import Report, duration, run, side_by_side, timed

ROWS, PEER_ROWS = 200_000, 10_000

PEER_SCRIPT = """
import json, sys, timeit, numpy as np, fuzzylite as fl
engine = fl.FllImporter().from_file(sys.argv[1])
cases = np.loadtxt(sys.argv[2], skiprows=1)
def decide(a, b):
    engine.input_variables[0].value, engine.input_variables[1].value = a, b
    engine.process()
    return engine.output_variables[0].value
def best(work): return min(timeit.repeat(work, number=1, repeat=3))
def table(size): return [decide(*cases[i : i + size].T) for i in range(0, len(cases), size)]
one = best(lambda: [decide(*case) for case in cases[:50].tolist()]) / 50
row = min(best(lambda: table(size)) for size in (500, 2000)) / len(cases)
print(json.dumps([one, row, np.concatenate(table(2000)).tolist()]))
"""


def controller(terms: int = 7, inputs: str = "ab", rules: int = 49) -> str:
    """A rule for each combination of evenly spaced triangles, in FLL."""
    step = 2 / (terms - 1)
    peaks = [-1 + n * step for n in range(terms)]
    shapes = [f"term: t{n} Triangle {p - step} {p} {p + step}" for n, p in enumerate(peaks)]
    lines = [line for x in inputs for line in (f"InputVariable: {x}", "range: -1 1", *shapes)]
    lines += ["OutputVariable: u", "range: -1 1", "aggregation: Maximum"]
    lines += ["defuzzifier: Centroid 100", *shapes]
    lines += ["RuleBlock:", "conjunction: Minimum", "implication: Minimum", "activation: General"]
    for cell in islice(product(range(terms), repeat=len(inputs)), rules):
        condition = " and ".join(f"{x} is t{n}" for x, n in zip(inputs, cell, strict=True))
        lines.append(f"rule: if {condition} then u is t{min(terms - 1, abs(sum(cell) - 3))}")
    return "\n".join(["Engine: controller", *lines, ""])


def _peer_python(folder: Path) -> str:
    if not (python := os.environ.get("PYFUZZYLITE_PYTHON")):
        run(sys.executable, "-m", "venv", folder / "peer")
        run(python := str(folder / "peer/bin/python"), "-m", "pip", "install", "pyfuzzylite==8.0.6")
    return python


def control(report: Report) -> None:
    points = np.random.default_rng(1).uniform(-1, 1, (ROWS, 2))
    frame = pl.DataFrame(points, ["a", "b"])
    with TemporaryDirectory() as name:
        engine, data, out = (Path(name) / part for part in ("c.fll", "in.fld", "out.fld"))
        engine.write_text(controller())
        np.savetxt(data, points[:PEER_ROWS], header="a b", comments="")
        kb = zhice.load(engine)
        ours = kb.decide_table(frame)["u"].to_numpy()[:PEER_ROWS]
        one, row, theirs = json.loads(
            run(_peer_python(Path(name)), "-c", PEER_SCRIPT, engine, data)
        )
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
        run("fuzzylite", "-i", engine, "-of", "fld", "-o", out, "-d", data, "-decimals", 9)
        np.testing.assert_allclose(ours, np.loadtxt(out, skiprows=1)[:, 2], atol=1e-5)
        # Its own benchmark times inference alone, and ends with each run's nanoseconds.
        native = min(map(float, run("fuzzylite", "benchmark", engine, data, 3).split()[-3:]))
    cases = frame.head(5000).to_dicts()
    runners = {"table": lambda: kb.decide_table(frame), "one": lambda: list(map(kb.decide, cases))}
    times = side_by_side(runners)
    job, table = "49 fuzzy rules", times["table"] / ROWS
    report.faster(f"{job}: a row of a table", table, {"fuzzylite": native / 1e9 / PEER_ROWS}, 10)
    report.faster(f"{job}: a row of a table", table, {"pyfuzzylite": row}, 20)
    report.faster(f"{job}: one case", times["one"] / len(cases), {"pyfuzzylite": one}, 100)


def many_rules(report: Report) -> None:
    with TemporaryDirectory() as name:
        times = []
        for rules in (3750, 15_000):
            (path := Path(name) / "c.fll").write_text(controller(5, "abcdef", rules))
            times.append(timed(lambda p=path: zhice.load(p).decide(dict.fromkeys("abcdef", -0.9))))
    job, quarter = "Load 15,000 fuzzy rules and decide", f"3,750 rules {duration(times[0])}"
    report.within(job, duration(times[1]), quarter, times[1] / times[0], 6)


JOBS = [control, many_rules]
