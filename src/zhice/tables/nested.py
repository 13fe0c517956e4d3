"""A case's own rows, such as its order lines. One cell holds them all, as JSON text."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from zhice.errors import listing
from zhice.tables.cells import Domain, Spelling, fold, read_cell


def read_rows(cell: Any, domain: Domain, spelling: Spelling) -> str:
    """Rows given as mappings, tuples, a frame or JSON, as a JSON list of checked lists."""
    names = [name for name, _ in domain.columns]
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            cell = None
    elif hasattr(cell, "columns"):
        from zhice.tables.frames import to_polars

        cell = to_polars(cell).to_dicts()
    if isinstance(cell, str | Mapping) or not isinstance(cell, Iterable):
        raise ValueError(f"is not a list of rows, each with {listing(names)}")
    rows = []
    for number, row in enumerate(cell, 1):
        if isinstance(row, Mapping):
            given = {fold(str(key)): value for key, value in row.items()}
            lacking = [name for name in names if fold(name) not in given]
            if lacking and (strange := given.keys() - set(map(fold, names))):
                raise ValueError(
                    f"has {listing(sorted(strange))} but no {lacking[0]} in row {number}"
                )
            row = [given.get(fold(name)) for name in names]
        if not isinstance(row, list | tuple) or len(row) != len(names):
            raise ValueError(f"does not have {listing(names)} in row {number}")
        values = []
        for value, (name, kind) in zip(row, domain.columns, strict=True):
            try:
                values.append(read_cell(value, kind, spelling))
            except ValueError as error:
                raise ValueError(f"has, in row {number}, {name}: {error}") from None
        rows.append(values)
    return json.dumps(rows, ensure_ascii=False, default=str)
