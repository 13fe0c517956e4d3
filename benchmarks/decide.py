"""Deciding cases: beside CLIPS, zen-engine and hand-written Polars."""

import json
import sys
from collections import deque
from functools import partial
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from polars.testing import assert_frame_equal

import zhice
from benchmarks.harness import ZHICE, Report, duration, peak_megabytes, run, side_by_side, timed
from benchmarks.rule_bases import Decide, Flat, Layered
from zhice import examples

MILLION = 1_000_000

COPY_SCRIPT = """
import sys, polars as pl
numbers, choices = {numbers}, {choices}
text = pl.scan_csv(sys.argv[1], infer_schema=False)
sound = pl.all_horizontal(
    pl.col(numbers).cast(pl.Float64).is_not_null(),
    pl.col(choices).cast(pl.Enum({values})).is_not_null(),
)
answer = pl.when(sound).then(pl.lit("offer0"))
text.with_columns(answer=answer, problem=pl.lit(None, pl.String)).sink_csv(sys.argv[2])
"""


def _bases() -> list[Flat | Layered]:
    return [Flat(100), Layered(200), Layered(2000)]


def _per_case(base: Flat | Layered, kb: zhice.KnowledgeBase) -> dict[str, float]:
    cases = base.frame(200_000 // len(kb.statements)).to_dicts()
    engines: dict[str, Decide] = {"zhice": kb.decide, **base.engines()}
    for case in cases:
        expected = kb.decide(case)
        for name, engine in engines.items():
            found = engine(case)
            assert all(_equal(found[key], value) for key, value in expected.items()), (name, case)
    runners = {name: lambda e=engine: deque(map(e, cases), 0) for name, engine in engines.items()}
    return {name: seconds / len(cases) for name, seconds in side_by_side(runners, 7).items()}


def _equal(a: Any, b: Any) -> bool:
    return a == b if isinstance(b, str) else isclose(a, b, abs_tol=1e-9)


def one_case(report: Report) -> None:
    for base in _bases():
        times = _per_case(base, zhice.parse(base.text()))
        report.faster(f"One case: {base.name}", times.pop("zhice"), times, 4)


def frame(report: Report) -> None:
    for base in _bases():
        kb, cases = zhice.parse(base.text()), base.frame(MILLION)
        query = base.polars(cases.lazy())
        assert_frame_equal(kb.decide_table(cases), query.collect(), abs_tol=1e-9)
        runners = {
            f"Polars {e}": partial(query.collect, engine=e) for e in ("in-memory", "streaming")
        }
        rounds = max(3, 1500 // len(kb.statements))  # Short runs are the noisiest.
        times = side_by_side({"zhice": partial(kb.decide_table, cases), **runners}, rounds)
        ours, engines = times.pop("zhice"), _per_case(base, kb)
        del engines["zhice"]
        best = min(engines, key=engines.__getitem__)
        report.faster(f"A million rows: {base.name}", ours, times, 2)
        report.faster(f"A million rows: {base.name}", ours, {best: engines[best] * MILLION}, 100)


def _writing(command: list[Any], out: Path) -> float:
    out.unlink()  # Freeing the last run's file would be timed too.
    return timed(partial(run, *command, out))


def files(report: Report) -> None:
    base = Flat(100)
    script = COPY_SCRIPT.format(numbers=base.NUMBERS, choices=base.CHOICES, values=base.VALUES)
    with TemporaryDirectory() as name:
        kb, small, large, out = (Path(name, n) for n in ("b.kb", "1.csv", "10.csv", "o.csv"))
        kb.write_text(base.text())
        base.frame(MILLION).write_csv(small)
        base.frame(10 * MILLION).write_csv(large)
        peaks = [
            peak_megabytes(ZHICE, "decide", kb, path, "-o", out) for path in (small, small, large)
        ]
        expected = base.polars(pl.scan_csv(large)).collect(engine="streaming")
        assert_frame_equal(pl.read_csv(out, columns=["answer"]), expected)
        commands = [[ZHICE, "decide", kb, large, "-o"], [sys.executable, "-c", script, large]]
        rounds = [[_writing(command, out) for command in commands] for _ in range(3)]
        ours, theirs = map(min, zip(*rounds, strict=True))
    job = "File to file, 10 million rows"
    report.within(
        job, duration(ours), f"Polars, not deciding, {duration(theirs)}", ours / theirs, 1.5
    )
    before = f"Zhice at 1 million, {peaks[1]:.0f} MB"
    report.within("Its peak memory", f"{peaks[2]:.0f} MB", before, peaks[2] / peaks[1], 1.5)


def command_line(report: Report) -> None:
    for name, setting, output in [
        ("loans", "defaulted=yes", "decline"),
        ("baoxiao", "发票齐全=否", "退回"),
    ]:
        path = examples.find(name).folder / f"{name}.kb"
        decide = partial(run, ZHICE, "decide", path, "--set", setting, "--json")
        assert output in json.loads(decide()).values()
        bare = partial(run, sys.executable, "-c", "import polars")
        ours, theirs = side_by_side({"zhice": decide, "polars": bare}, 11).values()
        peer = f"`import polars` {duration(theirs)}"
        report.within(f"One case by command: {name}", duration(ours), peer, ours / theirs, 1.5)


def loading(report: Report) -> None:
    for family in (Flat, Layered):
        each = []
        for rules in (1000, 10_000, 100_000):
            base = family(rules)
            text, case = base.text(), base.frame(1).row(0, named=True)
            seconds = timed(lambda t=text, c=case: zhice.parse(t).decide(c))
            each.append(seconds / rules)
            rate = f"{duration(each[-1])} a rule"
            report.row(f"Load and decide once: {base.name}", duration(seconds), "", rate, "linear")


JOBS = [one_case, frame, files, command_line, loading]
