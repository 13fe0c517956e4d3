"""Bayesian networks: every posterior, beside pyAgrum."""

from random import Random
from typing import Any

import polars as pl

import zhice
from benchmarks.harness import Report, side_by_side

CASES, OBSERVED = 1000, 0.2


def sampled_cases(network: Any, count: int, seed: int = 1) -> list[dict[str, str]]:
    """Evidence that can happen: a random fifth of the nodes of a forward sample."""
    random, cases = Random(seed), []
    variables = [network.variable(node) for node in network.topologicalOrder()]
    for _ in range(count):
        drawn: dict[str, str] = {}
        for variable in variables:
            table = network.cpt(variable.name())
            chances = table[{parent: drawn[parent] for parent in table.names[1:]}]
            drawn[variable.name()] = random.choices(variable.labels(), chances)[0]
        cases.append({name: state for name, state in drawn.items() if random.random() < OBSERVED})
    return cases


def _compare(report: Report, path: Any) -> None:
    import pyagrum as gum

    network, kb = gum.loadBN(str(path)), zhice.load(path)
    cases = sampled_cases(network, CASES)
    frame = pl.DataFrame(cases, schema=dict.fromkeys(kb.inputs, pl.String))
    nodes = [network.idFromName(name) for name in kb.outputs]

    def asking(engine: Any) -> Any:
        engine.setNumberOfThreads(1)  # On networks of this size, more only slow it.

        def posteriors(case: dict[str, str]) -> list[Any]:
            engine.setEvidence(case)
            engine.makeInference()
            return [engine.posterior(node) for node in nodes]

        return posteriors

    engines = {
        "pyAgrum lazy": asking(gum.LazyPropagation(network)),
        "pyAgrum Shafer-Shenoy": asking(gum.ShaferShenoyInference(network)),
    }
    rows = kb.decide_table(frame).to_dicts()
    for case, row in list(zip(cases, rows, strict=True))[::10]:
        for table, name in zip(engines["pyAgrum lazy"](case), kb.outputs, strict=True):
            assert abs(table.toarray() - list(row[name].values())).max() < 1e-6, (name, case)
    some = cases[:100]
    runners = {name: lambda e=e: [len(e(case)) for case in some] for name, e in engines.items()}
    runners["one"] = lambda: [len(kb.decide(case)) for case in some]
    times = {name: t / len(some) for name, t in side_by_side(runners, 3).items()}
    one, table = times.pop("one"), side_by_side({"": lambda: kb.decide_table(frame)}, 7)[""]
    report.faster(f"Posteriors of {path.stem}: one case", one, times, 3)
    scaled = {name: seconds * CASES for name, seconds in times.items()}
    report.faster(f"Posteriors of {path.stem}: {CASES:,} cases", table, scaled, 50)


def networks(report: Report) -> None:
    """pyAgrum takes one case at a time, so its time for a table is scaled up from 100 cases."""
    for name in ("alarm", "hepar2", "win95pts") if report.data else ():
        _compare(report, report.data / "networks" / f"{name}.bif")


JOBS = [networks]
