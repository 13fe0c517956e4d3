"""The Feynman formulas: samples of them, and whether a found formula is the true one."""

import csv
import re
from typing import NamedTuple

import numpy as np

ROWS = 1000


class Law(NamedTuple):
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]

    def truth(self, x):
        import sympy

        names = {name: f"x{place}" for place, name in enumerate(self.ranges)}
        text = re.sub(r"[A-Za-z_]\w*", lambda word: names.get(word[0], word[0]), self.formula)
        form = sympy.sympify(text.replace("arcsin", "asin"))
        with np.errstate(all="ignore"):
            return sympy.lambdify(list(names.values()), form)(*x.T)

    def inside(self, seed):
        low, high = np.array(list(self.ranges.values())).T
        x = np.random.default_rng(seed).uniform(low, high, (ROWS, len(low)))
        return x, self.truth(x)

    def is_recovered(self, predict):
        """Whether it is right to 0.1% at 95% of points outside the sampled box.

        They come from a box with half the lower ends and twice the upper ends.
        """
        low, high = np.array(list(self.ranges.values())).T
        x = np.random.default_rng(0).uniform(low / 2, 2 * high, (2 * ROWS, len(low)))
        y = self.truth(x)
        outside = ((x < low) | (x > high)).any(axis=1) & np.isfinite(y)
        with np.errstate(all="ignore"):
            right = np.isclose(predict(x[outside]), y[outside], rtol=1e-3, atol=0)
        return bool(right.mean() >= 0.95)


def laws(folder):
    with (folder / "feynman" / "FeynmanEquations.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["Formula"]]
    return [
        Law(
            row["Filename"],
            row["Formula"],
            {
                row[f"v{n}_name"]: (float(row[f"v{n}_low"]), float(row[f"v{n}_high"]))
                for n in range(1, 11)
                if row[f"v{n}_name"]
            },
        )
        for row in rows
    ]


def columns(x):
    return {f"x{place}": column for place, column in enumerate(x.T)}
