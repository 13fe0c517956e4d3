"""The formulas of reasoning under uncertainty, on plain numbers."""

from zhice.uncertainty.certainty import combine_certainties

__all__ = ["combine_certainties"]
