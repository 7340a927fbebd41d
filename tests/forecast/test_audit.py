"""Delete or scramble all that is known after t, and no forecast with an origin up to t changes."""

from dataclasses import dataclass, replace
from operator import methodcaller

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.api.tasks import TASKS, task_named
from finloom.forecast.ranking import task as ranking
from finloom.forecast.walkforward import WalkForward
from finloom.store.futures import other_future
from tests.forecast.training import shorten_training

CUT = pd.Timestamp("2020-09-25 16:00")  # a fold's first origin; that evening's news already comes too late


@pytest.fixture
def ranking_audit(planted):
    """Each task needs a fixture like this, `TASK_audit`: a small store, and the options to audit it with."""
    return planted, {"as_of": CUT, "window": 80}


@pytest.fixture
def revenue_audit(reporting):
    return reporting, {"as_of": "2017-03-24"}


@pytest.fixture
def quick(monkeypatch):
    shorten_training(monkeypatch)


@pytest.mark.parametrize("task", TASKS)
def test_every_model_of_every_task_passes(task, request, quick):
    pytest.importorskip("torch", reason="needs the extra `neural`")
    store, options = request.getfixturevalue(f"{task}_audit")
    own = {name: value for name, value in options.items() if name in TASKS[task].__dataclass_fields__}
    models = ["auto", *task_named(task, own).models]
    result = finloom.audit(store, task, model=models, **options)
    assert result.passed, result.summary()
    compared = result.table.groupby("model")["cases"].max()
    assert set(compared.index) == set(models) and compared.min() > 0


def tomorrows_return(monkeypatch):
    honest = ranking.price_features
    monkeypatch.setattr(ranking, "price_features", lambda risk: [*honest(risk), ("x", risk.panel.returns.shift(-1))])


def links_from_later_texts(monkeypatch):
    monkeypatch.setattr(ranking, "replace", lambda view, **_: replace(view, dated_links=False))


def no_purge(monkeypatch):
    monkeypatch.setattr(WalkForward, "_settled", lambda self, fold: self.dataset.known & (self.dataset.fold < fold))


def only_survivors(monkeypatch):
    honest = ranking.universe.ranked
    monkeypatch.setattr(ranking.universe, "ranked", lambda *of: honest(*of) & of[1].has_bar.iloc[-1])


def scaled_by_the_whole_fold(monkeypatch):
    honest = ranking.Ridge.predict
    monkeypatch.setattr(ranking.Ridge, "predict", lambda *of: honest(*of) / honest(*of).std())


@pytest.mark.parametrize(
    "leak", [tomorrows_return, links_from_later_texts, no_purge, only_survivors, scaled_by_the_whole_fold]
)
def test_a_leak_is_caught(planted, monkeypatch, leak):
    leak(monkeypatch)
    groups = "prices,events" if leak is links_from_later_texts else "prices"
    result = finloom.audit(planted, "ranking", model="ridge", features=groups, as_of=CUT)
    assert not result.passed and "differ too" not in result.summary()
    assert "The first is origin 2020-09-25 20:00:00+00:00, ticker " in result.summary()


PEEKING = """
import finloom

class Peek:
    def fit(self, cases):
        self.mean = finloom.open({!r}).prices().groupby("ticker")["return"].mean()

    def predict(self, cases):
        return self.mean[cases.keys["ticker"]]
"""


def test_the_command_catches_a_model_that_reads_the_store_itself(planted, run, write):
    write("mine.py", PEEKING.format(planted.database.name))
    before = planted.database.path.read_bytes()
    common = ["audit", "ranking", "--store", planted.database.name, "--without", "graph"]
    assert "Peek FAILED" in run(*common, "--model", "mine:Peek", status=1).stdout
    assert planted.database.path.read_bytes() == before


def test_a_model_that_never_repeats_is_told_from_one_that_leaks(planted):
    @dataclass
    class Dice:
        def fit(self, cases):
            pass

        def predict(self, cases):
            return cases.features["return_1"].sample(frac=1).to_numpy()

    assert (
        "fix the model's seed" in finloom.audit(planted, "ranking", model=Dice, features="prices", as_of=CUT).summary()
    )


def test_an_audit_with_no_future_to_change_is_refused(planted):
    with pytest.raises(finloom.NotEnoughData, match="would prove nothing"):
        finloom.audit(planted, "ranking", model="reversal", features="prices", as_of=[CUT, "2030-01-01"])


def test_a_model_that_breaks_without_the_future_is_said_to_read_it(planted):
    class Tomorrow:
        def fit(self, cases):
            self.bars = planted.prices()

        def predict(self, cases):
            later = self.bars[self.bars["known_at"] > cases.keys["origin"].max()]
            return cases.keys["ticker"].map(later.groupby("ticker")["return"].first())

    with pytest.raises(finloom.InputError, match=r"FAILED.* removed, so it reads later rows"):
        finloom.audit(planted, "ranking", model=Tomorrow, features="prices", as_of=CUT)


def test_models_of_one_name_are_each_audited(planted):
    @dataclass
    class Mine:
        peeks: bool

        def fit(self, cases):
            self.mean = planted.prices()["return"].mean() * self.peeks

        def predict(self, cases):
            return [self.mean] * len(cases)

    result = finloom.audit(planted, "ranking", model=[Mine(True), Mine(False)], features="prices", as_of=CUT)
    assert "Mine FAILED" in result.summary() and "Mine (2) passed" in result.summary()


def test_the_copies_keep_the_past_and_lose_the_future(store, write):
    days = pd.bdate_range("2020-01-06", periods=40).strftime("%Y-%m-%d")
    tables = {
        "prices": {"date": days, "ticker": "AAA", "close": range(100, 140)},
        "facts": {"subject": "AAA", "relation": "supplies", "object": "To " + days, "published_at": days},
        "earnings": {"ticker": "AAA", "date": days, "eps": range(1, 41), "eps_estimate": 2},
        "fundamentals": {"ticker": "AAA", "period_end": pd.date_range("2019", periods=8, freq="QE"), "revenue": 5},
        "documents": {"text": "News of " + days, "published_at": days},
    }
    store.ingest(*(write(f"{name}.csv", pd.DataFrame(table).to_csv(index=False)) for name, table in tables.items()))
    past = store.as_of(days[20])
    read = {name: methodcaller(name) for name in tables} | {"facts": methodcaller("sql", "FROM entities")}
    real = {name: (read[name](past), read[name](store)) for name in tables}
    with other_future(store, past.instant, "removed"):
        for name, (then, now) in real.items():
            assert 0 < len(then) < len(now)
            assert_frame_equal(read[name](store), then)
    with other_future(store, past.instant, "scrambled"):
        for name, (then, now) in real.items():
            assert_frame_equal(read[name](past), then)
            assert not read[name](store).equals(now)
