"""Dates as day numbers, in which 0001-01-01 is day 1, with arithmetic that Numba can compile."""

from math import nan

LAST_DAY = 3_652_059.0  # 9999-12-31


def _first_day(months: int) -> int:
    """The day on which a month starts. Months are counted from January of the year 0."""
    # In a year that starts in March, the leap day is the last, and month lengths repeat by fives.
    year, month = (months - 2) // 12, (months - 2) % 12
    return year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - 305


def _month_of(day: float) -> int:
    months = int(day / 30.436875) + 13  # The mean month's length gives at most two too many.
    while _first_day(months) > day:
        months -= 1
    return months


def date_part(day: float, part: float) -> float:
    """The year (part 0), month (1), day of the month (2) or weekday (3, Monday being 1)."""
    if day != day:
        return nan
    months = _month_of(day)
    parts = months // 12, months % 12 + 1, int(day) - _first_day(months) + 1, (int(day) - 1) % 7 + 1
    return float(parts[int(part)])


def add_months(day: float, count: float) -> float:
    """The same day of the month, or the last day of a month that is shorter."""
    if day != day or not abs(count) < 120_000.0 or count != int(count):
        return nan
    months = _month_of(day)
    target = months + int(count)
    result = min(_first_day(target) + day - _first_day(months), _first_day(target + 1) - 1.0)
    return result if 1.0 <= result <= LAST_DAY else nan


def months_between(start: float, end: float) -> float:
    """How many whole months fit between two days; negative if `end` comes first."""
    if start != start or end != end:
        return nan
    early, late = min(start, end), max(start, end)
    count = float(_month_of(late) - _month_of(early))
    if add_months(early, count) > late:
        count -= 1.0
    return count if start <= end else 0.0 - count
