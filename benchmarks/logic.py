"""The prover beside E, on problems from the TPTP library and on Pelletier's."""

import csv
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

from benchmarks.harness import ZHICE, Report, duration, run, side_by_side
from zhice import examples, logic
from zhice.budget import Budget

SECONDS = 2

# The list of statuses calls this a theorem, but the file's third axiom has its contraposition the
# wrong way round. It has a countermodel with two things, which a test confirms by truth table.
CORRECTIONS = {"pelletier/pb68.p": "CounterSatisfiable"}

_REFUTED = {"Theorem": True, "ContradictoryAxioms": True, "Unsatisfiable": True}
_REFUTED |= {"CounterSatisfiable": False, "Satisfiable": False}


def ours(path: Path) -> tuple[str, float]:
    """The time limit includes reading the file. A proof that the checker rejects raises."""
    start = perf_counter()
    problem = logic.load_tptp(path)
    result = logic.prove(problem, budget=Budget(seconds=SECONDS - (perf_counter() - start)))
    return result.status, perf_counter() - start


def theirs(path: Path) -> tuple[str, float]:
    start = perf_counter()
    command = ["eprover", "--auto", "-s", f"--cpu-limit={SECONDS}", path]
    folder = path.parents[1]  # Where includes are found.
    said = subprocess.run(command, capture_output=True, text=True, cwd=folder).stdout
    return (re.findall(r"SZS status (\w+)", said) or ["Error"])[0], perf_counter() - start


def _compare(report: Report, job: str, folder: str, part: slice, target: str = "") -> None:
    if not report.data:
        return report.row(job, "needs --data")
    with (report.data / "tptp/status.tsv").open() as file:
        rows = [row for row in csv.reader(file, delimiter="\t") if row[0].startswith(folder)][part]
    paths, solved, longest = [report.data.resolve() / "tptp" / row[0] for row in rows], [], []
    with ProcessPoolExecutor(2) as pool:
        for prover in (ours, theirs):
            results = list(pool.map(prover, paths))
            for (name, expected, _), (status, _) in zip(rows, results, strict=True):
                assert _REFUTED.get(status) in (None, _REFUTED[CORRECTIONS.get(name, expected)]), (
                    name,
                    status,
                )
            solved.append(
                [_REFUTED[s] for s, took in results if s in _REFUTED and took < 1.05 * SECONDS]
            )
            longest.append(max(took for _, took in results))
    we, they = (f"{len(s)} ({sum(s)} proofs)" for s in solved)
    result = f"no wrong status; longest run {duration(longest[0])}"
    return report.row(f"{job}: {len(rows)} problems", we, f"E {they}", result, target)


def tuned(report: Report) -> None:
    """Every other problem, from the first: the schedule was chosen on these."""
    _compare(report, "TPTP, the tuned half", "Problems", slice(0, None, 2), "≥ 255 in both halves")


def untuned(report: Report) -> None:
    _compare(report, "TPTP, the other half", "Problems", slice(1, None, 2))


def pelletier(report: Report) -> None:
    _compare(report, "Pelletier", "pelletier", slice(None), "≥ 66")


def command_line(report: Report) -> None:
    path = examples.find("dolphins").folder / "dolphins.kb"
    assert "Theorem" in run(ZHICE, "prove", path)
    [seconds] = side_by_side({"zhice": lambda: run(ZHICE, "prove", path)}).values()
    report.row("One small proof by command", duration(seconds))


JOBS = [tuned, untuned, pelletier, command_line]
