"""Formulas from data, by genetic programming."""

from zhice.learn.formulas.discovery import Discovery, Formula, discover

__all__ = ["Discovery", "Formula", "discover"]
