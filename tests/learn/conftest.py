import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def messy():
    """`messy(rows, seed)`: every kind of column, with gaps, and a noisy class of three values."""

    def table(rows, seed):
        random = np.random.default_rng(seed)
        size, grade = random.normal(50, 20, rows).round(2), random.integers(1, 6, rows)
        colour = random.choice(["red", "other", "none", ">=7", "is"], rows)
        flag, day = random.random(rows) < 0.5, random.integers(19000, 19400, rows)
        label = np.where(size > 60, 0, np.where((colour == "red") | flag & (day > 19200), 1, 2))
        label = np.where(random.random(rows) < 0.05, random.integers(0, 3, rows), label)
        frame = pl.DataFrame({"size": size, "if": grade, "bruises?": colour, "flag": flag})
        frame = frame.with_columns(date=pl.Series(day).cast(pl.Date))
        gaps = [c.scatter(np.flatnonzero(random.random(rows) < 0.1), None) for c in frame]
        return pl.DataFrame(gaps).with_columns(kind=np.array(["unknown", "1", "甲 类"])[label])

    return table
