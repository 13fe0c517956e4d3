"""JSON Lines: one object a line. A first pass finds every key, and the types that it takes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from zhice.errors import TableError
from zhice.tables.encoding import Notice, encoding_of, wrong_encoding
from zhice.tables.source import Batch, Source, dtype_for

_BATCH_CELLS = 2**18


class JsonLines(Source):
    def __init__(self, path: Path, encoding: str | None, notice: Notice | None) -> None:
        self.path, self._rows = path, 0
        with path.open("rb") as file:
            self.encoding = encoding_of(file, encoding, str(path), notice)
        kinds: dict[str, set[type]] = {}
        for row in self._objects():
            self._rows += 1
            for key, value in row.items():
                huge = type(value) is int and abs(value) >= 2**53
                kinds.setdefault(key, set()).add(object if huge else type(value))
        if not kinds:
            raise TableError(f"{path} is empty")
        self.header = list(kinds)
        self._dtypes = {key: dtype_for(found) for key, found in kinds.items()}

    def _objects(self) -> Iterator[dict[str, Any]]:
        number = 0
        try:
            with self.path.open(encoding=self.encoding) as file:
                for number, line in enumerate(file, 1):
                    if line := line.removeprefix("\ufeff").strip():
                        if not isinstance(row := json.loads(line), dict):
                            raise TableError(
                                f"{self.path}, line {number}: expected one JSON object"
                            )
                        if "\\ud" in line.lower():  # Half of a surrogate pair is not text.
                            json.dumps(row, ensure_ascii=False).encode()
                        yield row
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise TableError(f"{self.path}, line {number}: not JSON: {cause}") from None
        except UnicodeEncodeError:
            raise TableError(f"{self.path}, line {number}: a \\u escape is cut short") from None
        except UnicodeError as error:
            raise wrong_encoding(str(self.path), error, self.encoding) from None

    def batches(self) -> Iterator[Batch]:
        objects, done = self._objects(), 0
        while rows := list(islice(objects, _BATCH_CELLS // len(self.header) + 1)):
            done += len(rows)
            columns = [
                pl.Series(key, [row.get(key) for row in rows], dtype)
                for key, dtype in self._dtypes.items()
            ]
            yield Batch(pl.DataFrame(columns), done / self._rows)
