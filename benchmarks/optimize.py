"""Optimisers beside pygmo, SciPy, cma, pymoo and DEAP; tours; and formulas beside Operon.

Run it with OPENBLAS_NUM_THREADS=1: every side gets one thread.
"""

import csv
from functools import partial
from statistics import mean, median
from time import perf_counter

import numpy as np

from benchmarks import feynman, landscapes
from benchmarks.harness import Report, duration
from benchmarks.landscapes import BUDGET, EDGE, FUNCTIONS, SIZE, SOLVED, Landscape
from zhice.optimize import minimize, read_tsplib, tour

TOUR_SECONDS = 2


def _clocked(work, *args, **settings):
    start = perf_counter()
    return work(*args, **settings), perf_counter() - start


def _compare(report: Report, method: str, peers: dict, target: float, seeds: int) -> None:
    """Median errors for each function, and the mean over functions of the median time."""

    def ours(f, seed):
        box = [(-EDGE, EDGE)] * SIZE
        return minimize(f, box, method, budget=BUDGET, seed=seed, vectorized=True).fun

    runners = {"zhice": ours, **peers}
    times: dict[str, list[float]] = {name: [] for name in runners}
    for function in FUNCTIONS:
        runs = [
            {name: _clocked(run, Landscape(function, seed), seed) for name, run in runners.items()}
            for seed in range(1, seeds + 1)
        ]
        errors = {name: max(SOLVED, median(run[name][0] for run in runs)) for name in runners}
        for name in runners:
            times[name].append(median(run[name][1] for run in runs))
        own, theirs = errors.pop("zhice"), ", ".join(f"{n} {e:.3g}" for n, e in errors.items())
        verdict = "no worse" if own <= min(errors.values()) else "worse"
        report.row(f"{method}: error on {function.__name__}", f"{own:.3g}", theirs, verdict)
    means = {name: mean(found) for name, found in times.items()}
    report.faster(f"{method}: time of a run, {seeds} seeds", means.pop("zhice"), means, target)


def de(report: Report) -> None:
    _compare(report, "de", {"pygmo": landscapes.pygmo_de, "SciPy": landscapes.scipy_de}, 4, 3)


def cmaes(report: Report) -> None:
    _compare(report, "cmaes", {"cma": landscapes.cma_es}, 5, 3)


def pso(report: Report) -> None:
    peers = {"pygmo pso_gen": landscapes.pygmo_pso, "pygmo pso": landscapes.pygmo_single_pso}
    _compare(report, "pso", peers, 2, 5)


def ga(report: Report) -> None:
    _compare(report, "ga", {"pymoo": landscapes.pymoo_ga, "DEAP": landscapes.deap_ga}, 10, 3)


def _guided_local_search(distances: list[list[int]]) -> list[int]:
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    model = pywrapcp.RoutingModel(manager := pywrapcp.RoutingIndexManager(len(distances), 1, 0))
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(distances))
    settings = pywrapcp.DefaultRoutingSearchParameters()
    settings.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    guided = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    settings.local_search_metaheuristic, settings.time_limit.seconds = guided, TOUR_SECONDS
    solution, at, order = model.SolveWithParameters(settings), model.Start(0), []
    while not model.IsEnd(at):
        order.append(manager.IndexToNode(at))
        at = solution.Value(model.NextVar(at))
    return order


def tours(report: Report) -> None:
    import elkai

    if not report.data:
        return report.row("Tours", "needs --data")
    with (report.data / "tsplib" / "optima.tsv").open() as file:
        optima = {row["name"]: int(row["optimum"]) for row in csv.DictReader(file, delimiter="\t")}
    for name, optimum in optima.items():
        cities = read_tsplib((report.data / "tsplib" / f"{name}.tsp").read_text())

        def excess(order, cities=cities, optimum=optimum):
            assert sorted(order) == list(range(len(cities)))
            return cities.length(order) / optimum - 1

        # Stopping at the optimum saves the benchmark's time, and cannot change a length.
        run = partial(tour, cities, seconds=TOUR_SECONDS, target=optimum)
        ours = [excess(run(seed=seed).order) for seed in range(1, 6)]
        peers, distances = "", cities.distances.astype(int).tolist()
        if len(cities) >= 100:
            order, seconds = _clocked(elkai.DistanceMatrix(distances).solve_tsp, runs=1)
            peers = f"OR-Tools {excess(_guided_local_search(distances)):.2%}, "
            peers += f"LKH {excess(order[:-1]):.2%} in {duration(seconds)}"
        most = {"pcb442": 0.002, "pr1002": 0.007}.get(name, 0 if len(cities) <= 100 else None)
        goal = "" if most is None else f"≤ {most:.1%}{', missed' * (mean(ours) > most)}"
        job = f"{name}: over the optimum, 5 seeds"
        report.row(job, f"{mean(ours):.2%}", peers, f"at worst {max(ours):.2%}", goal)
    return None


def formulas(report: Report) -> None:
    """Operon has one second. We have less, since finishing a formula comes after the search."""
    from pyoperon.sklearn import SymbolicRegressor

    from zhice.learn.formulas import discover

    if not report.data:
        return report.row("Formulas", "needs --data")
    discover({"x": range(9), "y": np.arange(9) ** 3 + 1}, "y", budget=1)
    symbols = "add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable"
    results = []
    for law in feynman.laws(report.data):
        x, y = law.inside(seed=1)
        found, ours = _clocked(discover, feynman.columns(x) | {"y": y}, "y", seconds=0.7, seed=1)
        operon = SymbolicRegressor(
            allowed_symbols=symbols,
            objectives=["r2", "length"],
            optimizer_iterations=5,
            max_length=32,
            population_size=200,
            pool_size=200,
            generations=10**6,
            max_evaluations=10**9,
            max_time=1,
            random_state=1,
        )
        _, theirs = _clocked(operon.fit, np.asfortranarray(x[:300]), y[:300])
        is_ours = law.is_recovered(lambda x, best=found.best: best.predict(feynman.columns(x)))
        # Operon is credited if any model on its front is right, so its choice cannot cost it.
        is_theirs = any(
            law.is_recovered(
                lambda x, o=operon, m=model: o.evaluate_model(m["tree"], np.asfortranarray(x))
            )
            for model in operon.pareto_front_
        )
        results.append((is_ours, ours, is_theirs, theirs))
    for job, part in {"all": results, "every second one, not tuned on": results[1::2]}.items():
        recovered, seconds, rivalled, spent = zip(*part, strict=True)
        ours = f"{sum(recovered)} of {len(part)}, mean {duration(mean(seconds))}"
        ours += f", longest {duration(max(seconds))}"
        theirs = f"Operon {sum(rivalled)}, mean {duration(mean(spent))}"
        goal = "more" + ", missed" * (sum(recovered) <= sum(rivalled))
        report.row(f"Feynman formulas: {job}", ours, theirs, "", goal)
    return None


JOBS = [de, cmaes, pso, ga, tours, formulas]
