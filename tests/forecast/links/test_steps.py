import pandas as pd
import pytest

from finloom.forecast.links.steps import Step
from finloom.schema.errors import UsageError

ZONE = "America/New_York"


@pytest.mark.parametrize(
    ("step", "known", "end"),
    [
        ("week", "2021-03-14 23:59:59.999999", "2021-03-14"),  # a Sunday on which the clocks change
        ("weekly", "2021-03-15 00:00", "2021-03-21"),
        ("7", "1969-07-21 09:00", "1969-07-27"),
        ("1d", "2021-03-15 22:00", "2021-03-15"),
        ("Month", "2020-02-01 00:00", "2020-02-29"),
        ("3 months", "2020-02-01 00:00", "2020-03-31"),
    ],
)
def test_a_step_ends_with_a_day_of_the_market(step, known, end):
    step = Step.named(step)
    number = step.number(pd.DatetimeIndex([known], tz=ZONE), ZONE)
    assert step.end(number, ZONE)[0] == pd.Timestamp(f"{end} 23:59:59.999999", tz=ZONE)


@pytest.mark.parametrize("words", ["", "0", "-1", "1.5w", "fortnight", "11y", "12h"])
def test_what_is_no_step_is_refused(words):
    with pytest.raises(UsageError, match="is not a step"):
        Step.named(words)
