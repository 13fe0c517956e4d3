"""Tables as people save them. Only `cells` and `encoding` work without importing Polars."""

from zhice.tables.cells import Domain, Spelling, Value, fold, read_cell, show_cell
from zhice.tables.encoding import read_text

__all__ = ["Domain", "Spelling", "Value", "fold", "read_cell", "read_text", "show_cell"]
