"""The period that a fact is about, as a symbol that is resolved against the day on which the text appeared.

A symbol is `LENGTH:END`. The length is `day` or a number of months. The end is a month (or day) whose year is `*`
if the text gave none and `last`, `this` or `next` if it gave that, or `@N`, in whole lengths from the current one:

    12:2004-12   the year 2004          3:*-F09   "the third quarter"          3:@-1   "last quarter"

A month marked `F` is counted in the company's fiscal year, which is named after the calendar year in which it ends.
"""

from datetime import date, timedelta
from functools import lru_cache

Period = tuple[date, date]
RELATIVE_YEARS = {"last": -1, "this": 0, "next": 1}

# Results come within months of a period's end. A "fourth quarter" that ended longer ago than this is a fiscal one,
# whose dates the text does not give.
LONGEST_REPORTING_LAG = timedelta(days=185)


def _months(length: int, last: int) -> Period:
    """The period that ends with month number `last`, counted from January of year 0."""
    first, after = last - length + 1, last + 1
    return date(first // 12, first % 12 + 1, 1), date(after // 12, after % 12 + 1, 1) - timedelta(days=1)


def _dated(length: str, year: int, rest: list[str], year_end: int) -> Period | None:
    try:
        if length == "day":
            day = date(year, int(rest[0]), int(rest[1]))
            return day, day
        month = int(rest[0][1:]) + year_end - 12 if rest[0][0] == "F" else int(rest[0])
        return _months(int(length), year * 12 + month - 1)
    except ValueError:
        return None


@lru_cache(maxsize=65_536)
def resolve_period(symbol: str, published: date | None, status: str, year_end: int = 12) -> Period | None:
    """The first and last day of a period, or None if they cannot be told. `year_end` ends the fiscal year."""
    length, end = symbol.split(":")
    year, *rest = end.split("-")
    if year.isdigit():
        # Some companies name a year that ends in January or February after its start, and some after its end.
        return None if "F" in end and year_end <= 2 else _dated(length, int(year), rest, year_end)
    if published is None:
        return None
    if year in RELATIVE_YEARS:
        this_year = published.year + (published.month > year_end)
        return _dated(length, this_year + RELATIVE_YEARS[year], rest, year_end)
    if end[0] == "@":
        months = int(length)
        current = (published.year * 12 + published.month - 1 - year_end) // months
        return _months(months, (current + int(end[1:]) + 1) * months - 1 + year_end)
    candidates = [
        period for shift in (-1, 0, 1, 2) if (period := _dated(length, published.year + shift, rest, year_end))
    ]
    if status != "actual":
        # Guidance for a quarter is still given in the weeks after it ends.
        grace = timedelta(days=0 if length in ("day", "1") else 45)
        return next((period for period in candidates if period[1] + grace >= published), None)
    if length in ("day", "1"):
        return min(candidates, key=lambda period: abs(period[0] - published + timedelta(days=90)), default=None)
    return next(
        (period for period in candidates if timedelta() <= published - period[1] <= LONGEST_REPORTING_LAG), None
    )
