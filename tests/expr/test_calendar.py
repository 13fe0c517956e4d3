from datetime import date

from zhice.expr.calendar import LAST_DAY, date_part


def test_day_numbers_agree_with_the_standard_library():
    for day in [*range(1, int(LAST_DAY), 211), *range(738_000, 739_500), int(LAST_DAY)]:
        found = date.fromordinal(day)
        parts = [date_part(float(day), part) for part in range(4)]
        assert parts == [found.year, found.month, found.day, found.isoweekday()]
