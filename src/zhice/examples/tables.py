"""Decision tables."""

from functools import partial

from zhice.examples import Example
from zhice.examples.decisions import decide_all

EXAMPLES = [
    Example(
        "freight",
        "a parcel tariff kept in a workbook: zones, a grid of rates, and surcharges",
        partial(decide_all, "freight.kb", "shipments.csv", goal="zone"),
    ),
]
