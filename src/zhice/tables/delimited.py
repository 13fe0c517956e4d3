"""CSV and its kin, streamed. Polars reads what is regular; the `csv` module reads what is not."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from math import isfinite
from pathlib import Path

import numpy as np
import polars as pl

from zhice.errors import TableError
from zhice.tables.encoding import Notice, encoding_of, wrong_encoding
from zhice.tables.header import HEADER_ROWS, distinct_names, find_header, header_score, left_out
from zhice.tables.source import LINES, Batch, Source

_BLOCK = 2**22
_LONGEST_ROW = 2**24
_LONE_RETURN = re.compile(rb"\r[^\n]")
_NO_SEPARATOR = "\x1f"  # For a single column, in which a comma is part of the value.


class Delimited(Source):
    def __init__(
        self, path: Path, expected: Collection[str], encoding: str | None, notice: Notice | None
    ) -> None:
        self.path = path
        with path.open("rb") as file:
            self.encoding = encoding_of(file, encoding, str(path), notice)
        self._old_mac = False
        head = next(self._blocks(), (b"", 0))[0]
        self._old_mac = b"\n" not in head and b"\r" in head
        raw = list(islice(io.BytesIO(head.replace(b"\r", b"\n") if self._old_mac else head), 1000))
        lines = [line.decode(errors="replace") for line in raw]
        if not "".join(lines).strip():
            raise TableError(f"{path} is empty")
        layouts = [self._layout(lines, separator, expected) for separator in ",;\t|"]
        _, self.separator, self._skipped, (*above, header) = max(
            layouts, key=lambda layout: layout[0]
        )
        self._start = sum(map(len, raw[: self._skipped]))
        self.header = distinct_names(header, expected)
        if notice and (message := left_out(above)):
            notice(f"{path}: {message}")
        if len(header) == 1:
            ends = {line.rstrip()[-1:] for line in lines[self._skipped :]} - {""}
            self.separator = ends.pop() if ends in ({","}, {";"}) else _NO_SEPARATOR

    def _layout(
        self, lines: list[str], separator: str, expected: Collection[str]
    ) -> tuple[tuple[int, ...], str, int, list[list[str]]]:
        """How well a separator fits, the lines down to the header's end, and those rows."""
        reader = csv.reader(lines, delimiter=separator)
        rows, ends = [], []
        try:
            for row in islice(reader, HEADER_ROWS):
                rows.append(row)
                ends.append(reader.line_num)
        except csv.Error as error:
            if not rows:
                raise TableError(f"{self.path}, line {reader.line_num}: {error}") from None
        found = find_header(rows, expected)
        named, filled = header_score(rows[found], expected)
        # With no names to go by, decimal commas may outnumber the separators, but not evenly.
        is_even = filled > 1 and all(len(r) == len(rows[found]) for r in rows[found:][:5] if r)
        score = (named, filled) if named else (0, is_even, -found * is_even, filled)
        return score, separator, ends[found], rows[: found + 1]

    def _blocks(self) -> Iterator[tuple[bytes, float]]:
        """The file as UTF-8, in pieces, each with the share of the file that has been read."""
        decoder, size = codecs.getincrementaldecoder(self.encoding)(), self.path.stat().st_size
        is_first = True
        with self.path.open("rb") as file:
            while block := file.read(_BLOCK):
                if not self.encoding.startswith("utf-8"):
                    try:
                        block = decoder.decode(block, final=file.tell() >= size).encode()
                    except UnicodeError as error:
                        raise wrong_encoding(str(self.path), error, self.encoding) from None
                if is_first:
                    block, is_first = block.removeprefix(codecs.BOM_UTF8), False
                yield block.replace(b"\r", b"\n") if self._old_mac else block, file.tell() / size

    def batches(self) -> Iterator[Batch]:
        return self.batches_for_csv({})

    def batches_for_csv(self, dtypes: Mapping[str, pl.DataType]) -> Iterator[Batch]:
        blocks, start, done = self._blocks(), self._start, 0
        pending, share = b"", 0.0
        numbers = (self.separator.join(map(str, range(len(self.header)))) + "\n").encode()
        for block, share in chain(blocks, [(b"\n", 1.0)]):
            pending, start = pending + block[start:], 0
            if (end := self._whole_rows(pending)) is None:
                break
            text, batch = numbers + memoryview(pending)[:end], None
            if dtypes and done and not (batch := self._converted(text, share, dtypes)):
                dtypes = {}  # The rest is likely to be the same, and would all be read twice.
            if not (batch := batch or self._regular(text, share, {})):
                break
            done, pending = done + end, pending[end:]
            if end:
                yield batch
        if pending:
            yield from self._irregular(chain([(pending, share)], blocks), self._start + done)

    def _whole_rows(self, data: bytes) -> int | None:
        """Where the last whole row ends, or None if a quote or a line's end is irregular."""
        end = data.rfind(b"\n") + 1
        if b"\r" in data and _LONE_RETURN.search(data):
            return None
        if b'"' in data:
            text = np.frombuffer(b"\n" + data + b"\n", np.uint8)
            quotes = np.flatnonzero(text == ord('"'))
            beside = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
            if not np.isin(beside, list(f'{self.separator}\r\n"'.encode())).all():
                return None
            while end and (count := int(np.searchsorted(quotes, end + 1))) % 2:
                end = data.rfind(b"\n", 0, int(quotes[count - 1]) - 1) + 1
        return end if len(data) - end < _LONGEST_ROW else None

    def _regular(
        self, text: bytes, share: float, dtypes: Mapping[str, pl.DataType]
    ) -> Batch | None:
        schema = {str(n): dtypes.get(name, pl.String()) for n, name in enumerate(self.header)}
        try:
            frame = pl.read_csv(text, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        frame.columns = self.header
        return Batch(frame, share)

    def _converted(
        self, text: bytes, share: float, dtypes: Mapping[str, pl.DataType]
    ) -> Batch | None:
        """Whole lines and converted cells, if each line is one full row of plain cells."""
        if (
            self.separator != ","
            or b'"' in text
            or not (batch := self._regular(text, share, dtypes))
        ):
            return None
        if not all(isfinite(batch.cells.get_column(name).sum()) for name in dtypes):
            return None
        lines = pl.read_lines(text, name=LINES).to_series()
        commas = np.count_nonzero(np.frombuffer(text, np.uint8) == ord(","))
        is_full = len(lines) == batch.cells.height + 1 and commas == len(lines) * (
            len(self.header) - 1
        )
        return batch._replace(lines=lines[1:]) if is_full else None

    def _irregular(self, blocks: Iterable[tuple[bytes, float]], offset: int) -> Iterator[Batch]:
        share = 0.0

        def lines() -> Iterator[str]:
            nonlocal share
            rest = b""
            for block, read in blocks:
                share, (whole, end, rest) = read, (rest + block).rpartition(b"\n")
                if len(rest) > _LONGEST_ROW:
                    raise csv.Error(f"a row is longer than the limit of {_LONGEST_ROW >> 20} MB")
                yield from io.StringIO((whole + end).decode(), newline="")
            yield rest.decode()

        reader, begun = csv.reader(lines(), delimiter=self.separator, strict=True), 0
        rows: list[list[str]] = []
        try:
            for row in reader:
                rows.append(row)
                begun = reader.line_num
                if len(rows) * len(self.header) > _BLOCK // 8:
                    yield self._ragged(rows, share)
                    rows = []
        except csv.Error as error:
            line = self._line_at(offset) + begun
            hint = 'close each quote, and write one inside a quoted cell as ""'
            raise TableError(f"{self.path}, line {line}: {error}\n  hint: {hint}") from None
        except UnicodeError as error:
            raise wrong_encoding(str(self.path), error, self.encoding) from None
        yield self._ragged(rows, 1.0)

    def _line_at(self, offset: int) -> int:
        line = 1
        for block, _ in self._blocks():
            line += block.count(b"\n", 0, offset)
            if (offset := offset - len(block)) <= 0:
                break
        return line

    def _ragged(self, rows: list[list[str]], share: float) -> Batch:
        width = len(self.header)
        columns = {
            name: [(row[place] or None) if place < len(row) else None for row in rows]
            for place, name in enumerate(self.header)
        }
        problems = [
            f"the row has {len(row)} cells and the header {width}; left over: {row[width:]}"
            if any(cell.strip() for cell in row[width:])
            else None
            for row in rows
        ]
        frame = pl.DataFrame(columns, schema=dict.fromkeys(self.header, pl.String))
        return Batch(frame, share, pl.Series(problems, dtype=pl.String))
