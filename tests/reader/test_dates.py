from datetime import date

import pytest

from finloom.reader.sentences import find_quantities
from finloom.schema.periods import resolve_period


def period(words, published=date(2021, 5, 12), status="actual"):
    [found] = find_quantities(f"Sales rose in {words}.")[1]
    resolved = resolve_period(found.symbol, published, status)
    return resolved and tuple(map(str, resolved))


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("2004", "2004-01-01", "2004-12-31"),
        ("last quarter", "2021-01-01", "2021-03-31"),
        ("next year", "2022-01-01", "2022-12-31"),
        ("the fourth quarter", "2020-10-01", "2020-12-31"),
        ("the third quarter of last year", "2020-07-01", "2020-09-30"),
        ("1Q19", "2019-01-01", "2019-03-31"),
        ("the first half of 2018", "2018-01-01", "2018-06-30"),
        ("the quarter ended February 28", "2020-12-01", "2021-02-28"),
        ("the quarter ended January 2, 2021", "2020-10-01", "2020-12-31"),
        ("the first six months of 2020", "2020-01-01", "2020-06-30"),
        ("the last quarter of 2019", "2019-10-01", "2019-12-31"),
        ("January-September 2009", "2009-01-01", "2009-09-30"),
        ("the June quarter of 2020", "2020-04-01", "2020-06-30"),
        ("the 13 weeks ended May 2, 2020", "2020-02-01", "2020-04-30"),
        ("the nine months ended September 30, 1986", "1986-01-01", "1986-09-30"),
        ("FY98", "1998-01-01", "1998-12-31"),
        ("February", "2021-02-01", "2021-02-28"),
    ],
)
def test_periods_are_resolved_against_publication(words, first, last):
    assert period(words) == (first, last)


def test_guidance_looks_ahead():
    assert period("the fourth quarter", status="forecast") == ("2021-10-01", "2021-12-31")


def test_a_period_that_cannot_be_told_is_not_made_up():
    assert period("last quarter", published=None) is None
    assert period("the third quarter") is None  # in May, this is some fiscal year's


def test_may_is_also_a_verb():
    assert find_quantities("Sales may rise in time.")[1] == []


@pytest.mark.parametrize(
    ("words", "year_end", "last"),
    [
        ("fiscal 2021", 9, "2021-09-30"),
        ("2021", 9, "2021-12-31"),
        ("the second quarter of 2021", 9, "2021-03-31"),
        ("last quarter", 1, "2021-04-30"),
        ("the first quarter", 1, "2021-04-30"),
        ("fiscal 2021", 1, None),
    ],
)
def test_fiscal_years(words, year_end, last):
    [found] = find_quantities(f"Sales rose in {words}.")[1]
    resolved = resolve_period(found.symbol, date(2021, 5, 12), "actual", year_end)
    assert (resolved and str(resolved[1])) == last
