"""The knowledge language: its syntax tree, parser, printer, and the names that a file defines."""

from zhice.language.parser import parse_expression, parse_statements
from zhice.language.printer import show, show_statements

__all__ = ["parse_expression", "parse_statements", "show", "show_statements"]
