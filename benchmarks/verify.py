"""Checking, comparing and consulting: each beside the size or the decision that it rests on."""

import json
import subprocess
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

import zhice
from benchmarks.harness import ZHICE, Report, duration, run, side_by_side, timed
from benchmarks.rule_bases import Flat, Layered
from zhice.consult import Consultation
from zhice.verify import Finding, check

ZONES = [f"zone{n}" for n in range(10)]
TARIFF = f"""input zone: one of {", ".join(ZONES)}
input weight, distance: number in 0..<1000
output freight: number
"""


def _cells(rows: int) -> list[tuple[str, str, str, int]]:
    """A tariff with one row for each zone, band of weight and band of distance."""
    random, step = Random(rows), 100_000 // rows
    cells = [
        (zone, f"{weight}..<{weight + 100}", f"{far}..<{far + step}", random.randrange(5, 500))
        for zone, weight, far in product(ZONES, range(0, 1000, 100), range(0, 1000, step))
    ]
    return random.sample(cells, rows)


def tariff_rules(rows: int) -> str:
    rule = "rule: if zone is {} and weight in {} and distance in {} then freight = {}\n"
    return TARIFF + "".join(rule.format(*cells) for cells in _cells(rows))


def _tariff_sheet(folder: Path, rows: int) -> zhice.KnowledgeBase:
    lines = [",".join(map(str, cells)) for cells in _cells(rows)]
    (folder / "t.csv").write_text("\n".join(["zone,weight,distance,freight", *lines]))
    (folder / "t.kb").write_text(TARIFF + 'table "t.csv" gives freight\n')
    return zhice.load(folder / "t.kb")


def checking(report: Report) -> None:
    with TemporaryDirectory() as name:
        families = {
            "a sound tariff": lambda rows: zhice.parse(tariff_rules(rows)),
            "that tariff as a sheet": partial(_tariff_sheet, Path(name)),
            "random overlapping rules": lambda rows: zhice.parse(Flat(rows).text()),
        }
        for family, make in families.items():
            bases = {"small": make(100), "large": make(1000)}
            found: list[Finding] = []
            runners = {
                size: lambda kb=kb, f=found: f.extend(check(kb)) for size, kb in bases.items()
            }
            small, large = side_by_side(runners, 1 if "overlapping" in family else 3).values()
            codes = Counter(finding.code for finding in found)
            assert codes["conflict"] if "overlapping" in family else not codes
            left = f", {codes['not-proved']} not proved" * bool(codes["not-proved"])
            job = f"`check`, 1,000 rows: {family}{left}"
            report.within(job, duration(large), f"100 rows, {duration(small)}", large / small, 20)


def comparing(report: Report) -> None:
    base = Flat(100)
    lines = base.text().split("\n")
    edits = {"one rule removed": lines[:3] + lines[4:], "all reversed": lines[:3] + lines[:2:-1]}
    with TemporaryDirectory() as name:
        old, new, table, out = (Path(name, n) for n in ("old.kb", "new.kb", "in.csv", "out.csv"))
        old.write_text(base.text())
        base.frame(1_000_000).write_csv(table)
        for edit, text in edits.items():
            new.write_text("\n".join(text))
            runners = {
                "diff": partial(_differing, old, new, table, "-o", out),
                "decide": partial(run, ZHICE, "decide", old, table, "-o", out),
            }
            share = json.loads(runners["diff"]())["changed"] / 1e6
            ours, one = side_by_side(runners, 3).values()
            job = f"`diff`, a million rows: {edit}, {share:.0%} change"
            report.within(job, duration(ours), f"`decide` {duration(one)}", ours / one, 2.5)


def _differing(*words: object) -> str:
    done = subprocess.run([ZHICE, "diff", "--json", *map(str, words)], capture_output=True)
    assert done.returncode == 1, done.stderr
    return done.stdout.decode()


def consulting(report: Report) -> None:
    random = Random(1)
    numbers = [[random.choice(ZONES), *random.sample(range(1000), 2)] for _ in range(20)]
    parcels = [dict(zip(("zone", "weight", "distance"), n, strict=True)) for n in numbers]
    flags = [f"f{n}" for n in range(50)]
    points = f"input {', '.join(flags)}: bool\noutput score: sum\n" + "".join(
        "rule: if {} and not {} then score += 1\n".format(*random.sample(flags, 2))
        for _ in range(2000)
    )
    families = [(b.name, b.text(), b.frame(20).to_dicts()) for b in (Flat(2000), Layered(2000))]
    families.append(("tariff, 2,000 rules", tariff_rules(2000), parcels))
    ticks = [{flag: random.random() < 0.5 for flag in flags} for _ in range(5)]
    for family, text, cases in [*families, ("sum, 2,000 rules", points, ticks)]:
        kb = zhice.parse(text)
        one = side_by_side({"decide": lambda kb=kb, cases=cases: list(map(kb.decide, cases))}, 20)
        decide = one["decide"] / len(cases)
        report.row(f"Preparing a base, once: {family}", duration(timed(partial(Consultation, kb))))
        steps = [_steps(kb, case) for case in cases]
        for label, seconds in (
            ("Next question", mean(step for talk in steps for step in talk)),
            ("Slowest of a consultation", median(map(max, steps))),
        ):
            peer = f"`decide` {duration(decide)}"
            report.within(f"{label}: {family}", duration(seconds), peer, seconds / decide, 100)


def _steps(kb: zhice.KnowledgeBase, case: dict[str, object]) -> list[float]:
    """The time to each question, and to the end."""
    talks: list[Consultation] = []
    times = [timed(lambda: (talks.append(Consultation(kb)), talks[0].question))]
    while question := talks[0].question:
        times.append(timed(lambda: (talks[0].answer(case[question.name]), talks[0].question)))
    assert talks[0].result() == kb.decide(case)
    return times


JOBS = [checking, comparing, consulting]
