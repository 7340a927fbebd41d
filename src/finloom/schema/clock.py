"""The rules of time: what instant a user's date means, and when a market closes."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from finloom.schema.errors import UsageError

if TYPE_CHECKING:
    from exchange_calendars import ExchangeCalendar

When = str | date | datetime
DEFAULT_MARKET = "XNYS"
SHARED_CALENDARS = {"XNSE": "XBOM"}


def check_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"Unknown time zone {name!r}. Use a name such as UTC or America/New_York.") from None


@lru_cache(maxsize=8)
def _calendar(code: str, first: date, last: date) -> "ExchangeCalendar":
    import exchange_calendars

    try:
        return exchange_calendars.get_calendar(SHARED_CALENDARS.get(code, code), start=str(first), end=str(last))
    except exchange_calendars.errors.InvalidCalendarName:
        raise UsageError(f"Unknown market {code!r}. Use its ISO 10383 code, such as XNYS, XLON or XNSE.") from None


def _any_calendar(code: str) -> "ExchangeCalendar":
    """A short calendar, for what does not depend on the dates."""
    return _calendar(code, date(2022, 6, 1), date(2022, 6, 30))


@dataclass(frozen=True)
class Market:
    """An exchange, whose zone gives bare dates their meaning. It usually trades from `opens_at` to `closes_at`."""

    code: str
    zone: str
    opens_at: time
    closes_at: time

    @classmethod
    def named(cls, code: str) -> "Market":
        if code.upper() == DEFAULT_MARKET:  # loading the calendars takes half a second
            return cls(DEFAULT_MARKET, "America/New_York", time(9, 30), time(16))
        calendar = _any_calendar(code.upper())
        opens_at, closes_at = (max(at for _, at in times) for times in (calendar.open_times, calendar.close_times))
        return cls(code.upper(), str(calendar.tz), opens_at, closes_at)

    def instant(self, when: When, *, start_of_day: bool = False) -> datetime:
        """A bare date is the end of that day, and a time with no zone is the market's."""
        moment = _parse(when) if isinstance(when, str) else when
        if not isinstance(moment, date) or moment != moment or not 1000 < moment.year < 9000:
            raise UsageError(f"{when!r} is not a date. Write 2020-03-02 or 2020-03-02T15:30:00Z.")
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time.min if start_of_day else time.max)
        return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.zone))).astimezone(UTC)

    def day(self, when: When) -> date:
        return self.instant(when).astimezone(ZoneInfo(self.zone)).date()

    def closes(self, days: list[date]) -> list[datetime]:
        """Each day's closing instant. A day that the calendar does not know closes at the latest usual time."""
        if not days:
            return []
        known, shift = self._schedule(min(days), max(days)), timedelta(days=_any_calendar(self.code).close_offset)
        return [known.get(day) or self.instant(datetime.combine(day + shift, self.closes_at)) for day in days]

    def sessions(self, first: date, last: date) -> list[date]:
        """The calendar's trading days from one date to another, and weekdays where it does not reach."""
        known = self._schedule(first, last)
        start, end = min(known, default=date.max), max(known, default=date.min)
        days = (first + timedelta(days=step) for step in range((last - first).days + 1))
        return [day for day in days if (day in known if start <= day <= end else day.weekday() < 5)]

    def _schedule(self, first: date, last: date) -> dict[date, datetime]:
        """The closes that the calendar has for these days and some around them."""
        usual = _any_calendar(self.code)
        earliest, latest = usual.bound_min(), usual.bound_max()
        first = max(first - timedelta(days=30), earliest.date() if earliest else date(1900, 1, 1))
        last = min(last + timedelta(days=30), latest.date() if latest else date(2200, 1, 1))
        if last - first <= timedelta(days=20):
            return {}
        closes = _calendar(self.code, first, last).closes
        return dict(zip(closes.index.date, closes.dt.to_pydatetime(), strict=True))


def _parse(words: str) -> date | None:
    for parser in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parser(words.strip())
        except ValueError:
            continue
    return None
