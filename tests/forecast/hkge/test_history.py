import pandas as pd
import pytest

from finloom.forecast.ranking.task import Ranking

DAYS = pd.bdate_range("2020-01-06", periods=60)


def at(day, hour=12):
    return DAYS[day] + pd.Timedelta(hours=hour)


@pytest.fixture(scope="module")
def cases(build):
    prices = pd.DataFrame([(day, f"ZZ{s}", 10.0) for day in DAYS for s in "ABCDE"], columns=["date", "ticker", "close"])
    facts = [
        ("upgrades", at(22, 15), None),
        ("upgrades", at(22, 14), None),
        ("downgrades", at(22, 17), None),
        ("under_review_by", at(25), DAYS[45]),
        ("supplies", at(27), None),
        ("supplies", at(33), None),
        ("supplies", at(40), None),
        ("supplies", at(44), None),
        ("owns", at(50), None),
        ("divests", at(53), None),
    ]
    facts = pd.DataFrame(facts, columns=["relation", "published_at", "valid_to"]).assign(subject="ZZA", object="ZZB")
    facts["status"] = facts["published_at"].map({at(40): "denied"}).fillna("actual")
    return Ranking().dataset(build(prices=prices, facts=facts), list(Ranking.inputs)).cases


def spells(cases):
    return sorted(cases.context.facts[["relation", "day", "until"]].itertuples(index=False, name=None))


def test_a_fact_is_in_the_graph_once_from_the_next_close_for_as_long_as_it_holds(cases):
    assert spells(cases) == [
        ("divests", 53, 58),
        ("downgrades", 23, 28),
        ("owns", 50, 53),
        ("supplies", 27, 40),
        ("supplies", 44, 60),
        ("under_review_by", 25, 46),
        ("upgrades", 22, 27),
    ]


def test_a_context_holds_only_its_inputs_and_nothing_after_its_last_origin(cases):
    early = cases.rows((cases.keys["origin"].dt.date <= DAYS[30].date()).to_numpy())
    assert len(early.context.channels) == 31
    assert spells(early.only(["events"])) == [("downgrades", 23, 28), ("under_review_by", 25, 31), ("upgrades", 22, 27)]
    assert early.only(["customers"]).context.facts[["along", "against"]].to_numpy().tolist() == [[False, True]]


def test_a_neighbour_counts_only_while_its_tie_holds(cases):
    own = cases.rows((cases.keys["ticker"] == "ZZB").to_numpy())
    days = cases.context.places["day"][own.features["suppliers_return_1"].dropna().index]
    assert days.tolist() == [*range(27, 40), *range(44, 60)]
