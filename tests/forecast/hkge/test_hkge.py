from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch", reason="needs the extra `neural`")

import torch

import finloom
from finloom.forecast.ranking.hkge import VARIANTS
from finloom.forecast.ranking.hkge.model import Hkge
from finloom.forecast.ranking.task import Ranking
from finloom.schema.errors import UsageError

TICKERS = pd.Index([f"ZZ{letter}" for letter in "ABCDEFGHIJKLMNOPQRST"], name="ticker")
DAYS = pd.bdate_range("2020-01-06", periods=250)
FOLD_STARTS, CUT = DAYS[195], DAYS[215] + pd.Timedelta(hours=16)


def chain(seed):
    """Each company supplies the next. Its rating, given after the close, moves its customer two days later.

    The first company is listed, and first named, only after the last fold's training.
    """
    random = np.random.default_rng(seed)
    ratings = random.choice([-1, 0, 1], (len(DAYS), len(TICKERS)), p=[0.12, 0.76, 0.12])
    ratings[:190, 0] = 0
    returns = random.normal(0, 0.01, ratings.shape)
    returns[2:] += 0.025 * np.roll(ratings, 1, axis=1)[:-2]
    closes = pd.DataFrame(50 * np.exp(returns.cumsum(axis=0)), DAYS.rename("date"), TICKERS)
    closes.iloc[:190, 0] = np.nan
    facts = [
        (day, "Morgan Stanley", "upgrades" if ratings[day, stock] > 0 else "downgrades", TICKERS[stock])
        for day, stock in np.argwhere(ratings)
    ]
    for stock, ticker in enumerate(TICKERS):
        facts.append((1 if stock > 1 else 191, TICKERS[stock - 1], "supplies", ticker))
        # Entities and a relation that come late, and that sort before the others.
        facts.append((200 + 2 * stock, f"Aardvark {seed}{stock}", "acquires", ticker))
    facts = pd.DataFrame(facts, columns=["date", "subject", "relation", "object"])
    return {
        "facts": facts.assign(date=DAYS[facts["date"]] + pd.Timedelta(hours=17)),
        "prices": closes.stack().dropna().rename("close").reset_index(),
    }


def dataset_of(store):
    task = Ranking(horizon=1)
    return task.dataset(store, list(task.inputs))


def fold(dataset, inputs=None):
    cases = dataset.cases.only(inputs or list(dataset.cases.groups))
    origins = cases.keys["origin"].dt.tz_convert("America/New_York").dt.tz_localize(None)
    past = replace(cases, outcome=dataset.outcome).rows(np.asarray(origins < FOLD_STARTS) & dataset.known)
    return past, cases.rows(np.asarray(origins >= FOLD_STARTS))


@pytest.fixture(scope="module")
def supplied(build):
    return build(**chain(0))


@pytest.fixture(scope="module")
def dataset(supplied):
    return dataset_of(supplied)


@pytest.fixture(scope="module")
def other_futures(build):
    past = {name: table[table["date"] <= CUT] for name, table in chain(0).items()}
    scrambled = {name: pd.concat([past[name], table[table["date"] > CUT]]) for name, table in chain(1).items()}
    return [dataset_of(build(**tables)) for tables in (past, scrambled)]


def skill(dataset, model, inputs=None):
    past, later = fold(dataset, inputs)
    scores = pd.Series(model.fit(past).predict(later), later.keys.index)
    pairs = later.keys.assign(score=scores, outcome=dataset.outcome.iloc[:, 0])
    return lambda *tickers: (rows := pairs[pairs["ticker"].isin(tickers or pairs["ticker"])])["score"].corr(
        rows["outcome"]
    )


def test_it_finds_a_suppliers_events_even_for_a_company_that_it_never_saw(dataset):
    correlation = skill(dataset, Hkge(epochs=12))
    assert correlation() > 0.5
    assert correlation("ZZA", "ZZB") > 0.4  # the late company and its customer


@pytest.mark.parametrize("inputs", [["prices"], ["prices", "events", "customers"], ["prices", "suppliers"]])
def test_it_cannot_without_both_the_events_and_the_links_to_suppliers(dataset, inputs):
    assert abs(skill(dataset, Hkge(epochs=12), inputs)()) < 0.12


def test_scores_are_the_same_to_the_last_digit_whatever_came_after(dataset, other_futures):
    runs = []
    for past, later in map(fold, [*other_futures, dataset]):
        runs.append(Hkge(epochs=1).fit(past).predict(later))
    assert len(runs[0]) < len(runs[1]) and len(np.unique(runs[0])) > 100
    for scores in runs[1:]:
        np.testing.assert_array_equal(scores[: len(runs[0])], runs[0])
    assert not np.array_equal(runs[1], runs[2])


def test_each_part_and_the_seed_change_the_scores_and_the_callers_random_state_is_kept(dataset):
    past, later = fold(dataset)
    later = later.rows(np.arange(len(later)) < 50)
    before = torch.get_rng_state()
    models = [Hkge(seed=1, epochs=1), *(Hkge(parts, epochs=1) for parts in VARIANTS.values())]
    assert len({model.fit(past).predict(later).tobytes() for model in models}) == len(models)
    assert torch.equal(before, torch.get_rng_state())


def test_a_saved_forecast_equals_the_evaluation_at_its_origin(supplied, monkeypatch):
    options = {"model": Hkge(epochs=1), "horizon": 5}
    tested = finloom.evaluate(supplied, "ranking", test_from=CUT.date(), **options).predictions
    first = supplied.forecast("ranking", as_of=CUT, **options)
    assert {reason.split()[0] for row in first["reasons"] for reason in row} >= {"prices", "events", "suppliers"}
    monkeypatch.delattr(Hkge, "prepare")
    for live in first, supplied.forecast("ranking", as_of=CUT, **options):
        at_origin = tested[tested["origin"] == live["origin"].iloc[0]]
        assert dict(live[["ticker", "score"]].to_numpy()) == dict(at_origin[["ticker", "score"]].to_numpy())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"without": "hawks"}, "Choose from: transformer"),
        ({"without": ["ndcg", "direction", "top5"]}, "at least one of the losses"),
        ({"device": "tpu"}, "no device 'tpu'"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        Hkge(**settings)
