"""One value, as a person or a spreadsheet typed it. Nothing here is guessed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from math import inf, isfinite
from typing import Any, Literal, NamedTuple

from zhice.errors import did_you_mean, listing
from zhice.explain import number_text

Kind = Literal["number", "integer", "bool", "date", "text", "list", "record"]
Value = float | bool | date | str

MISSING = frozenset(["na", "n/a", "null", "nan", "?"])
_YES = ["true", "t", "yes", "y", "1", "1.0", "是", "真", "对", "有", "√", "✓"]
_NO = ["false", "f", "no", "n", "0", "0.0", "否", "假", "不", "不是", "无", "没有", "×", "✗"]
BOOLEANS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_MONTHS = "january february march april may june july august september october november december"
_POWERS = {"": 0, "%": -2, "万": 4, "亿": 8}
# Not NFKC, which would make 103 of 10³.
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NARROW |= str.maketrans("−￥￡\u00a0\u2009\u202f", "-¥£   ")
_EXACT_INTEGERS = 2**53


class Spelling(NamedTuple):
    """How a column writes what can be read two ways. None means that nothing has settled it."""

    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy"] | None = None


@dataclass(frozen=True)
class Domain:
    """What a cell may hold.

    The range of a date is in ordinals. `yes_no` gives the numbers that "yes" and "no" stand for
    in a graded column, and `item` the kind of a list's members.
    """

    kind: Kind
    values: tuple[str, ...] | tuple[float, ...] = ()
    other: bool = False
    low: float = -inf
    high: float = inf
    below_high: bool = False
    yes_no: tuple[float, float] | None = None
    item: Kind = "text"
    columns: tuple[tuple[str, Domain], ...] = ()  # If the text is a case's own rows.

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "integer")

    @cached_property
    def declared(self) -> frozenset[str | float]:
        return frozenset(self.values)

    @cached_property
    def by_fold(self) -> Mapping[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for value in map(str, self.values):
            groups.setdefault(fold(value), []).append(value)
        return groups

    def in_range(self, number: Any) -> Any:
        """Whether a number, or each number of a column, lies in the range."""
        return (number >= self.low) & (
            number < self.high if self.below_high else number <= self.high
        )

    def range_text(self) -> str:
        def end(bound: float) -> str:
            if not isfinite(bound):
                return ""
            return show_cell(date.fromordinal(int(bound)) if self.kind == "date" else bound)

        return f"{end(self.low)}{'..<' if self.below_high else '..'}{end(self.high)}"


def fold(text: str) -> str:
    """The form in which headers and values are matched.

    >>> fold(" Real-Estate ") == fold("real_estate") == fold("REAL ESTATE")
    True
    """
    plain = unicodedata.normalize("NFKC", text).casefold().strip("\ufeff\u200b").strip()
    # A sign at either end tells values apart, as in the grades A and A-.
    return re.sub(r"(?<=[^\s_-])[\s_-]+(?=[^\s_-])", " ", plain)


def show_cell(value: object, places: int | None = None) -> str:
    """A value as text that `read_cell` reads back."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(value) if places is None else f"{value:.{places}f}"
    if isinstance(value, list | tuple):
        return "; ".join(map(show_cell, value))
    if isinstance(value, dict):
        return show_record(value, lambda field: show_cell(field, places))
    return str(value)


def show_record(record: Mapping[str, object], shown: Callable[[Any], str]) -> str:
    """A record on one line.

    >>> show_record({"bus": {"belief": 0.6, "plausibility": 0.8}}, str)
    'bus (belief 0.6, plausibility 0.8)'
    """
    return ", ".join(
        f"{name} ({show_record(field, shown)})"
        if isinstance(field, dict)
        else f"{name} {'unknown' if field is None else shown(field)}"
        for name, field in record.items()
    )


def read_cell(cell: object, domain: Domain, spelling: Spelling | None = None) -> Value | None:
    """The value of a cell, or None if it is missing. Raises ValueError, which gives the cause.

    >>> read_cell(" 1 250,5 ", Domain("number")), read_cell("是", Domain("bool"))
    (1250.5, True)
    """
    cell = native(cell)
    if isinstance(cell, str):
        cell = cell.strip()
        if not cell or (cell.casefold() in MISSING and not _keeps(cell, domain)):
            return None
    elif cell is None or (cell != cell if not domain.columns else isinstance(cell, float)):
        return None
    try:
        return _checked(_READERS[domain.kind](cell, domain, spelling or Spelling()), domain)
    except ValueError as error:
        shown = repr(cell[:80]) if isinstance(cell, str) else show_cell(cell)[:80]
        raise ValueError(f"{shown} {error}") from None


def native(cell: Any) -> object:
    """A NumPy or pandas scalar as Python's own."""
    if not type(cell).__module__.startswith(("numpy", "pandas")):
        return cell
    if type(cell).__name__ == "Timestamp":
        return cell.to_pydatetime(warn=False).replace(tzinfo=None)
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if type(cell).__name__ == "datetime64":
        return cell.astype("datetime64[D]").item()
    if type(cell).__name__ in ("float32", "float16"):
        return float(str(cell))  # Widened directly, 0.1 would be 0.10000000149.
    return cell.item() if getattr(cell, "shape", None) == () else cell


def _keeps(marker: str, domain: Domain) -> bool:
    if domain.columns:
        return False
    return domain.kind == "text" and (not domain.values or fold(marker) in domain.by_fold)


def _checked(value: Value, domain: Domain) -> Value:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, float):
        if domain.kind == "integer" and not value.is_integer():
            raise ValueError("is not a whole number")
        if domain.kind == "integer" and abs(value) >= _EXACT_INTEGERS:
            raise ValueError("has too many digits to be held exactly; declare it as text")
        if domain.values and value not in domain.declared:
            raise ValueError(f"is not {listing(map(show_cell, domain.values), 'or')}")
    if not domain.in_range(value.toordinal() if isinstance(value, date) else value):
        raise ValueError(f"is outside {domain.range_text()}")
    return value


def _number(cell: Any, domain: Domain, spelling: Spelling) -> float:
    if domain.yes_no and isinstance(cell, str) and not cell[0].isdigit():
        cell = BOOLEANS.get(fold(cell), cell)
    if domain.yes_no and isinstance(cell, bool):
        return domain.yes_no[0 if cell else 1]
    if isinstance(cell, bool) or not (isinstance(cell, str) or hasattr(cell, "__float__")):
        raise ValueError("is not a number")
    try:
        number = _number_from(cell, spelling) if isinstance(cell, str) else float(cell)
    except (OverflowError, TypeError):
        number = inf
    if not isfinite(number):
        raise ValueError("is not a finite number")
    return number + 0.0


def _number_from(text: str, spelling: Spelling) -> float:
    text = text[:400].translate(_NARROW)
    if text.startswith("(") and text.endswith(")"):  # As accountants write a loss.
        text = "-" + text[1:-1]
    parts = re.fullmatch(
        r"([-+]?)(?:[$€£¥] ?([-+]?))?([0-9.,]+(?:[ '’][0-9]{3}[0-9.,]*)*)(?:[eE]([-+]?[0-9]+))?"
        r" ?([%万亿]?) ?[$€£¥元]?",
        text,
    )
    if not parts or (parts[1] and parts[2]) or len(text) >= 400:
        raise ValueError("is not a number")
    digits = parts[3]
    readings = {m: plain for m in spelling.decimal or ".," if (plain := _ungrouped(digits, m))}
    if len(set(readings.values())) > 1:
        if "," in digits:
            either = f"{readings['.']} or {readings[',']}"
            raise ValueError(f"could be {either}; write it so, or give --decimal")
        readings = {".": readings["."]}
    if not readings:
        mark = f", with {spelling.decimal!r} as the decimal mark" if spelling.decimal else ""
        raise ValueError(f"is not a number{mark}")
    power = int(parts[4] or 0) + _POWERS[parts[5]]
    return float(f"{parts[1] or parts[2] or ''}{readings.popitem()[1]}e{power}")


def _ungrouped(digits: str, decimal: str) -> str | None:
    """The digits as Python writes them, if they make sense with this decimal mark."""
    whole, mark, fraction = digits.partition(decimal)
    grouped = r"[1-9]\d{0,2}([,. '’])(\d{3}\1)*\d{3}|[1-9]\d?,(\d\d,)+\d{3}"
    if not re.fullmatch(r"\d*|" + grouped, whole) or not re.fullmatch(r"\d*", fraction):
        return None
    plain = re.sub(r"\D", "", whole)
    return (f"{plain}.{fraction}" if mark else plain) if plain or fraction else None


def _bool(cell: object, domain: Domain, spelling: Spelling) -> bool:
    if (value := BOOLEANS.get(fold(str(cell)))) is None:
        raise ValueError("is not yes or no")
    return value


def _text(cell: object, domain: Domain, spelling: Spelling) -> str:
    if domain.columns:
        from zhice.tables.nested import read_rows

        return read_rows(cell, domain, spelling)
    if isinstance(cell, datetime) and cell.time() == datetime.min.time():
        cell = cell.date()
    if not isinstance(cell, str | int | float | date):
        raise ValueError("is not text")
    text = show_cell(cell)
    if not domain.values or text in domain.declared:
        return text
    matches = domain.by_fold.get(fold(text), [])
    if not matches and (code := re.fullmatch(r"(-?\d+)\.0+", text)):  # As pandas writes codes.
        matches = domain.by_fold.get(code[1], [])
    if not matches and isinstance(cell, bool):  # A spreadsheet turns "yes" into a boolean.
        matches = [str(v) for v in domain.values if BOOLEANS.get(fold(str(v))) is cell]
    if len(matches) == 1 or domain.other:
        return matches[0] if len(matches) == 1 else text
    if matches:
        raise ValueError(f"could be {listing(matches, 'or')}")
    near = did_you_mean(text, map(str, domain.values[:200]))
    raise ValueError(f"is not {listing(domain.values, 'or')}" + (f"; {near}" if near else ""))


def _date(cell: object, domain: Domain, spelling: Spelling) -> date:
    if isinstance(cell, date):
        return date(cell.year, cell.month, cell.day)
    text = unicodedata.normalize("NFKC", show_cell(cell)[:80]).casefold()
    text = re.sub(r"[ t,]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+][\d:]+)?$", "", text)
    if found := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text) or re.fullmatch(
        r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?", text
    ):
        year, month, day = map(int, found.groups())
    elif found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        order = spelling.dates or ("dmy" if found[2] == "." or day > 12 else None)
        if order is None and month <= 12 and day != month:
            raise ValueError("could have the day or the month first; write it as 2026-01-31")
        if order != "dmy":
            day, month = month, day
    elif found := re.fullmatch(
        r"(?:[a-z]+day,? )?(?:(\d\d?)(?:st|nd|rd|th|\.)?[- ]?([a-z]{3,9})\.?"
        r"|([a-z]{3,9})\.?[- ](\d\d?)(?:st|nd|rd|th)?),?[- ]?(\d{4})",
        text,
    ):
        names = [name.startswith(found[2] or found[3]) for name in _MONTHS.split()]
        month = names.index(True) + 1 if any(names) else 0
        day, year = int(found[1] or found[4]), int(found[5])
    elif re.fullmatch(r"\d\d?[-/. ]\w+[-/. ]\d\d", text):
        raise ValueError("has a two-digit year, which could be in any century")
    else:
        raise ValueError("is not a date, such as 2026-01-31")
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def _record(cell: object, domain: Domain, spelling: Spelling) -> Value:
    raise ValueError("is one value, but this has several fields")


_READERS: dict[str, Callable[[Any, Domain, Spelling], Value]] = {
    "number": _number,
    "integer": _number,
    "bool": _bool,
    "date": _date,
    "text": _text,
    "record": _record,
}
