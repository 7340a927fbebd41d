"""Dates and times as files spell them."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from finloom.schema.clock import check_zone
from finloom.schema.errors import InputError, UsageError
from finloom.schema.inputs import Stamp
from finloom.sources.columns import SETTINGS

NUMERIC = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)(?!\d)")
EPOCH = re.compile(r"(\d{9,10})(\d{3})?(\.\d+)?")
TWITTER = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}")
SIGNED_UTC = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil reads GMT+2 the POSIX way, as two hours behind
IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_/]?)(\d\d)\2(\d\d)(?!\d)")
DATE_COLUMN = re.compile("dat|time|day|publish|creat|releas|when", re.IGNORECASE)
PANDAS_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d(?: 00:00:00|T00:00:00\.0+)")
YEARS = range(1800, 2200)


class AmbiguousDate(InputError):
    """A date whose order of day and month the file has not shown yet."""


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in SETTINGS["zones"]:
        raise InputError(f"the time zone {name} is unknown or has several meanings. Write an offset such as +05:30.")
    return ZoneInfo(SETTINGS["zones"][name]) if name else None


def zone_named(name: str) -> str:
    try:
        return check_zone(SETTINGS["zones"].get(name, name))
    except UsageError as error:
        raise InputError(str(error)) from None


def date_in_path(trail: str) -> Stamp | None:
    """The latest date in a path: a file named for a range is known at its end."""
    days = []
    for year, _, month, day in IN_PATH.findall(trail):
        try:
            days.append(datetime(int(year), int(month), int(day)))
        except ValueError:
            continue
    return Stamp(max(days), date_only=True) if days else None


class TimeReader:
    """Reads one file's times, learning from them whether the day or the month comes first."""

    def __init__(self, date_format: str | None) -> None:
        self._format = date_format
        self._day_first: bool | None = None

    def __call__(self, value: object) -> Stamp:
        if isinstance(value, date):
            moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        else:
            try:
                moment = self._parse(str(value).strip())
            except (ValueError, OverflowError):
                hint = (
                    f"does not fit {self._format}"
                    if self._format
                    else "is not a whole date. Mend it or pass --date-format"
                )
                raise InputError(f"{str(value)[:40]!r} {hint}.") from None
        if moment.year not in YEARS:
            raise InputError(f"{value!r} is not between the years {YEARS.start} and {YEARS.stop}.")
        if moment.hour or moment.minute or moment.second:
            return Stamp(moment)
        # Programs write a bare date as its midnight, and pandas adds an offset to that.
        if moment.tzinfo is None or PANDAS_MIDNIGHT.search(str(value)):
            return Stamp(moment.replace(tzinfo=None), date_only=True)
        return Stamp(moment)

    def _parse(self, words: str) -> datetime:
        if self._format:
            try:
                return datetime.strptime(words, self._format)
            except ValueError:
                return datetime.fromisoformat(words)
        if epoch := EPOCH.fullmatch(words):
            seconds = float(words) / (1000 if epoch[2] else 1)
            return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=UTC if seconds % 86_400 else None)
        try:
            return datetime.fromisoformat(words)
        except ValueError:
            pass
        if TWITTER.fullmatch(words):
            return datetime.strptime(words, "%a %b %d %H:%M:%S %z %Y")
        if re.fullmatch(r"[2-5]\d{4}(\.\d+)?", words):  # counted from 1900 or from 1904
            raise InputError(f"{words!r} looks like a spreadsheet's number for a date. Format the column as dates.")
        if words.replace(".", "", 1).isdigit():
            raise ValueError(words)
        numeric = NUMERIC.match(words)
        day_first = self._order(words, int(numeric[1]), int(numeric[3])) if numeric else False
        # Whatever differs between two defaults was missing from the words.
        one, other = (
            parser.parse(SIGNED_UTC.sub("", words), default=default, dayfirst=day_first, tzinfos=_zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        if one != other:
            raise ValueError(words)
        return one

    def _order(self, words: str, first: int, second: int) -> bool:
        if first == second:
            return False
        shown = True if first > 12 else False if second > 12 else self._day_first
        if shown is None:
            raise AmbiguousDate(f"{words!r} fits both day-first and month-first. Pass --date-format, such as %d/%m/%Y.")
        if max(first, second) > 31 or min(first, second) > 12:
            raise ValueError(words)
        if self._day_first not in (None, shown):
            raise InputError(f"{words!r} has its day and month in another order than the rows before it.")
        self._day_first = shown
        return shown
