"""Evolution and swarms: one `minimize` for any problem, and ant colonies for tours."""

from zhice.budget import Stop
from zhice.optimize.cities import Cities, great_circle
from zhice.optimize.colony import Tour, tour
from zhice.optimize.constraints import Constraint, Linear
from zhice.optimize.loop import maximize, minimize
from zhice.optimize.optimizer import METHODS, Optimizer
from zhice.optimize.result import Result
from zhice.optimize.schema import Schema
from zhice.optimize.space import Choice, Integer, Permutation
from zhice.optimize.tsplib import read_tsplib

__all__ = [
    "METHODS",
    "Choice",
    "Cities",
    "Constraint",
    "Integer",
    "Linear",
    "Optimizer",
    "Permutation",
    "Result",
    "Schema",
    "Stop",
    "Tour",
    "great_circle",
    "maximize",
    "minimize",
    "read_tsplib",
    "tour",
]
