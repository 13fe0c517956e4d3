"""Shifted and rotated test functions, and each peer's fastest way to minimise them."""

import random
from dataclasses import dataclass

import numpy as np

SIZE, BUDGET, EDGE = 30, 100_000, 5.0
SOLVED = 1e-8  # Errors below this count as equal, as in the CEC and BBOB suites.

_STRETCH = 1e6 ** np.linspace(0, 1, SIZE)


def sphere(z):
    return (z * z).sum(-1)


def ellipsoid(z):
    return (z * z) @ _STRETCH


def rosenbrock(z):
    head, tail = z[..., :-1] + 1, z[..., 1:] + 1
    return (100 * (tail - head * head) ** 2 + (head - 1) ** 2).sum(-1)


def rastrigin(z):
    return (z * z - 10 * np.cos(2 * np.pi * z)).sum(-1) + 10 * SIZE


def ackley(z):
    z = 6 * z
    waves = np.exp(np.cos(2 * np.pi * z).sum(-1) / SIZE)
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((z * z).sum(-1) / SIZE)) - waves


FUNCTIONS = [sphere, ellipsoid, rosenbrock, rastrigin, ackley]


class Landscape:
    """Takes one point or an array of them. Its least value is 0."""

    def __init__(self, function, seed):
        rng = np.random.default_rng([seed, FUNCTIONS.index(function)])
        self.function, self.shift = function, rng.uniform(-4, 4, SIZE)
        self.rotation = np.linalg.qr(rng.standard_normal((SIZE, SIZE)))[0]

    def __call__(self, x):
        return self.function((x - self.shift) @ self.rotation)


@dataclass
class _PygmoProblem:
    f: Landscape

    def fitness(self, x):
        return (self.f(x),)

    def batch_fitness(self, flat):
        return self.f(flat.reshape(-1, SIZE))

    def get_bounds(self):
        return [-EDGE] * SIZE, [EDGE] * SIZE


def _pygmo(algorithm, f, seed, count):
    import pygmo

    population = pygmo.population(pygmo.problem(_PygmoProblem(f)), count, seed=seed)
    return pygmo.algorithm(algorithm).evolve(population).champion_f[0]


def pygmo_de(f, seed):
    """Its self-adapting form, as ours is. It has no form that evaluates in batches."""
    import pygmo

    return _pygmo(pygmo.sade(BUDGET // 50 - 1, ftol=0, xtol=0, seed=seed), f, seed, 50)


def pygmo_pso(f, seed):
    """The form that evaluates a whole swarm in one call."""
    import pygmo

    swarm = pygmo.pso_gen(BUDGET // 100 - 1, seed=seed)
    swarm.set_bfe(pygmo.bfe(pygmo.member_bfe()))
    return _pygmo(swarm, f, seed, 100)


def pygmo_single_pso(f, seed):
    """The usual form, which evaluates one point at a time."""
    import pygmo

    return _pygmo(pygmo.pso(BUDGET // 100 - 1, seed=seed), f, seed, 100)


def scipy_de(f, seed):
    from scipy.optimize import differential_evolution

    settings = {"popsize": 5, "maxiter": BUDGET // (5 * SIZE) - 1, "tol": 0, "polish": False}
    settings |= {"vectorized": True, "updating": "deferred", "rng": seed}
    return differential_evolution(lambda x: f(x.T), [(-EDGE, EDGE)] * SIZE, **settings).fun


def cma_es(f, seed):
    """With restarts that double the population, and no bounds, which would slow it."""
    import cma

    rng, best, left, count = np.random.default_rng(seed), np.inf, BUDGET, 14
    while left >= count:
        settings = {"seed": seed + left, "verbose": -9, "popsize": count}
        run = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, SIZE), EDGE / 2, settings)
        while left >= count and (run.countiter % 10 or not run.stop()):
            points = run.ask()
            values = f(np.array(points))
            run.tell(points, values.tolist())
            best, left = min(best, values.min()), left - count
        count *= 2
    return best


def pymoo_ga(f, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Batched(Problem):
        def _evaluate(self, x, out, *args, **kwargs):
            out["F"] = f(x)

    problem = Batched(n_var=SIZE, xl=-EDGE, xu=EDGE)
    return minimize(problem, GA(eliminate_duplicates=False), ("n_eval", BUDGET), seed=seed).F[0]


def deap_ga(f, seed):
    """Its own operators, with cheap copies and one call of the objective for each generation."""
    from deap import base, tools

    class Cost(base.Fitness):
        weights = (-1.0,)

    class Individual(list):
        def __init__(self, genes):
            super().__init__(genes)
            self.fitness = Cost()

    random.seed(seed)
    brood = [Individual(random.uniform(-EDGE, EDGE) for _ in range(SIZE)) for _ in range(100)]
    elite = []
    for _ in range(BUDGET // 100):
        for child, value in zip(brood, f(np.array(brood)).tolist(), strict=True):
            child.fitness.values = (value,)
        parents = brood + elite
        elite = tools.selBest(parents, 2)
        brood = [Individual(parent) for parent in tools.selTournament(parents, 100, 3)]
        for one, other in zip(brood[::2], brood[1::2], strict=True):
            if random.random() < 0.9:
                tools.cxBlend(one, other, 0.5)
        for child in brood:
            if random.random() < 0.5:
                tools.mutGaussian(child, 0, 0.3, 1 / SIZE)
    return elite[0].fitness.values[0]
