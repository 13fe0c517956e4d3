"""Fuzzy sets, relations, norms and defuzzification, on plain numbers."""

from zhice.fuzzy.mamdani import Defuzzifier
from zhice.fuzzy.sets import (
    complement,
    compose,
    evaluate,
    image,
    includes,
    infer,
    intersection,
    preimage,
    product,
    similarity,
    transpose,
    union,
    zadeh_relation,
)
from zhice.fuzzy.shapes import Membership

__all__ = [
    "Defuzzifier",
    "Membership",
    "complement",
    "compose",
    "evaluate",
    "image",
    "includes",
    "infer",
    "intersection",
    "preimage",
    "product",
    "similarity",
    "transpose",
    "union",
    "zadeh_relation",
]
