"""One explanation tree for every result, and one kind of step for every iterative method."""

from zhice.explain.tree import Explanation, number_text
from zhice.explain.views import Edge, Graph, Grid, Line, Observer, Series, Step, Table, View

__all__ = [
    "Edge",
    "Explanation",
    "Graph",
    "Grid",
    "Line",
    "Observer",
    "Series",
    "Step",
    "Table",
    "View",
    "number_text",
]
