from datetime import UTC, date, datetime

import pytest

from finloom import UsageError
from finloom.schema.clock import Market

NEW_YORK = Market.named("XNYS")


@pytest.mark.parametrize(
    ("when", "instant"),
    [
        ("2020-03-02", "2020-03-03T04:59:59.999999Z"),
        (date(2020, 7, 1), "2020-07-02T03:59:59.999999Z"),
        ("2020-03-02 09:30", "2020-03-02T14:30:00Z"),
        ("2020-03-02T09:30:00+01:00", "2020-03-02T08:30:00Z"),
    ],
)
def test_a_users_time_is_the_markets(when, instant):
    assert NEW_YORK.instant(when) == datetime.fromisoformat(instant)


@pytest.mark.parametrize("when", ["03/04/2020", "yesterday", "", 2020])
def test_an_unclear_time_is_refused(when):
    with pytest.raises(UsageError, match="is not a date"):
        NEW_YORK.instant(when)


def test_closes_follow_summer_time_half_days_and_bars_on_holidays():
    days = [date(2020, 3, 6), date(2020, 3, 9), date(2020, 11, 27), date(2020, 12, 25)]
    assert [close.astimezone(UTC).hour for close in NEW_YORK.closes(days)] == [21, 20, 18, 21]


def test_a_market_closes_on_days_beyond_its_calendar():
    closes = Market.named("XNSE").closes([date(1990, 5, 2), date(2020, 1, 2)])
    assert [f"{close.astimezone(UTC):%H:%M}" for close in closes] == ["10:00", "10:00"]


def test_an_unknown_market_is_refused():
    with pytest.raises(UsageError, match="ISO 10383"):
        Market.named("Atlantis")


def test_the_default_market_is_as_its_calendar_has_it(monkeypatch):
    quick = Market.named("xnys")
    monkeypatch.setattr("finloom.schema.clock.DEFAULT_MARKET", "")
    assert quick == Market.named("xnys")
