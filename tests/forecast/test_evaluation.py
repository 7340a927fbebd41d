"""The shared evaluation, on a task that is unlike ranking: classes, a pooled loss, its own dates and a context."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, matthews_corrcoef

import finloom
from finloom.api.tasks import TASKS
from finloom.forecast.confusion import class_metrics, class_tallies
from finloom.forecast.intervals import estimates
from finloom.forecast.models import Lazy
from finloom.forecast.protocols import Cases, Dataset
from finloom.forecast.task import Task

DAYS = pd.date_range("2020-01-01 12:00", periods=600, tz="UTC")
TEST = {"test_from": "2021-01-01"}


@dataclass
class Guess:
    """Follows one feature, if it may see it."""

    feature: str

    def fit(self, cases):
        pass

    def predict(self, cases):
        return 1 / (1 + np.exp(-cases.features.get(self.feature, cases.features["noise"] * 0)))


@dataclass(frozen=True)
class Toy(Task):
    ahead: int = 3
    strength: float = 2.0

    name: ClassVar = "toy"
    outputs: ClassVar = ("p_up",)
    auto: ClassVar = ("even", "follow")
    baselines: ClassVar = ("even",)
    inputs: ClassVar = {"plain": "ingest it.", "text": "ingest text."}
    plain_inputs: ClassVar = ("plain",)
    lower_is_better: ClassVar = ("brier",)
    least_history: ClassVar = 30
    block = 10
    models: ClassVar = {
        "even": partial(Guess, "none"),
        "follow": partial(Guess, "hint"),
        "heavy": Lazy("not_installed.model:Heavy", "neural"),
    }

    def dataset(self, view, inputs):
        noise, hint, luck = np.random.default_rng(0).normal(size=(3, len(DAYS)))
        features = pd.DataFrame({"noise": noise, "hint": hint * min(1, self.strength + 0.1)})
        groups = {"plain": ["noise"], "text": ["hint"]}
        later = pd.Series(DAYS + pd.Timedelta(days=self.ahead))
        return Dataset(
            Cases(pd.DataFrame({"origin": DAYS}), features, groups, lambda *cut: cut).only(inputs),
            np.arange(len(DAYS)) // 100,
            pd.DataFrame({"up": (self.strength * hint + luck > 0) * 1.0}),
            later,
            dict.fromkeys(inputs, np.ones(len(DAYS), bool)),
            dated=later,
        )

    def tally(self, keys, outcome, outputs):
        tallies = class_tallies(outcome["up"] > 0, outputs["p_up"] > 0.5)
        return tallies.assign(error=(outcome["up"] - outputs["p_up"]) ** 2).set_axis(keys["origin"])

    def metrics(self, tallies):
        return {"brier": tallies["error"].mean(-1), **class_metrics(tallies)}


@pytest.fixture
def evaluate(store, monkeypatch):
    monkeypatch.setitem(TASKS, "toy", Toy)
    return partial(finloom.evaluate, store, "toy", **TEST)


def test_a_lower_loss_is_a_lead_and_cases_are_chosen_by_their_own_date(evaluate):
    result = evaluate(model=LogisticRegression(), ahead=7)
    assert result.predictions["origin"][0] == pd.Timestamp("2020-12-25T12:00Z")
    assert (result.table["low"][1:] > 0).all() and result.table["brier"].idxmin() == 0
    assert "improved the forecast" in result.verdict and "It beat even" in result.standing


def test_auto_leaves_its_first_model_only_for_a_clear_lead(evaluate):
    assert "auto chose even in 1, follow in 2 of 3 folds." in evaluate().notes
    for strength in (0.0, 0.03):
        assert "auto chose even in 3 of 3 folds." in evaluate(strength=strength).notes


def test_folds_are_purged_and_may_roll_and_the_context_ends_with_the_cases(evaluate):
    fits = []

    class Spy(Guess):
        def fit(self, cases):
            fits.append((DAYS.get_loc(cases.keys["origin"].max()), len(cases)))
            assert cases.context == (cases.keys["origin"].max(), ["plain"])

        def predict(self, cases):
            assert cases.context[0] == cases.keys["origin"].item() and cases.outcome is cases.target is None
            return [0.5]

    evaluate(model=Spy(""), ahead=7, features=["plain"], test_to="2021-01-03")
    evaluate(model=Spy(""), ahead=0, without="graph", window=50, test_to="2021-01-03")
    assert fits == [(293, 294), (299, 50)]


def test_seeds_show_their_spread_and_repeat(evaluate):
    one, three = (evaluate(model=ExtraTreesClassifier(3), seeds=n, test_to="2021-01-20") for n in (1, 3))
    assert one.predictions.equals(three.predictions) and three.seeds["brier"].nunique() == 3
    assert "over 3 seeds" in three.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "heavy"}, r"needs not_installed: pip install '\.\[neural\]'"),
        ({"horizon": 5}, "no option 'horizon'. Its options are: ahead, strength"),
        ({"features": ["text"], "without": ["graph"]}, "no group of features"),
        ({"window": 5}, "a model needs 30"),
    ],
)
def test_what_cannot_be_run_is_refused(evaluate, options, message):
    with pytest.raises(finloom.FinloomError, match=message):
        evaluate(**options)


def test_pooled_metrics_equal_scikit_learns():
    truth, said = (pd.Series(row) for row in np.random.default_rng(0).choice(list("abc"), (2, 200)))
    found = estimates(class_tallies(truth, said), class_metrics, 5)
    assert found["mcc"].value == pytest.approx(matthews_corrcoef(truth, said))
    assert found["macro_f1"].value == pytest.approx(f1_score(truth, said, average="macro"))


def test_the_interval_covers_the_truth_for_overlapping_outcomes():
    noise = np.random.default_rng(0).normal(size=(200, 254))
    series = pd.DataFrame([np.convolve(row, np.ones(5), "valid") for row in noise]).T
    parts = (series.iloc[:, start : start + 20] for start in range(0, 200, 20))
    found = [estimates(part, lambda tallies: {n: v.mean(-1) for n, v in tallies.items()}, 20) for part in parts]
    intervals = [estimate.interval for part in found for estimate in part.values()]
    assert 0.9 <= np.mean([low <= 0 <= high for low, high in intervals]) < 0.99


def test_an_interval_stays_within_what_its_metric_can_be():
    one_loss = pd.DataFrame({"net": np.where(np.arange(40) == 7, -0.2, 0.01)})
    found = estimates(one_loss, lambda tallies: {"drawdown": -tallies["net"].min(-1).clip(max=0)}, 10)["drawdown"]
    assert found.interval[0] == 0 < found.value < found.interval[1]
    assert (replace(found, draws=found.draws / 2) - found).interval[0] < 0
