import numpy as np

from finloom.calls.features import call_features
from finloom.forecast.encoders import encoder
from finloom.schema.inputs import Turn

GOOD = "Revenue rose 12% to $480 million in the second quarter, a record. We are raising our full-year guidance."
BAD = "Revenue fell 12% to $380 million in a difficult second quarter. We are withdrawing our full-year guidance."


def test_good_and_bad_news_have_opposite_signs():
    good, bad = call_features(GOOD).numbers, call_features(BAD).numbers
    for name in ("guidance_change", "revenue_growth", "tone", "effect_price"):
        assert good[name] > 0 > bad[name], name
    assert bad["effect_volatility"] > 0 > good["effect_volatility"]


def test_an_analyst_adds_nothing():
    turns = [Turn(0, len(GOOD), "Ann Lee", None, "executive", "presentation")]
    turns.append(Turn(len(GOOD) + 2, len(GOOD) + 2 + len(BAD), "Bo Diaz", None, "analyst", "questions"))
    assert call_features(f"{GOOD}\n\n{BAD}", turns).numbers == call_features(GOOD).numbers


def test_every_call_has_the_same_finite_features():
    full, empty = (call_features(text, embed=encoder()) for text in (GOOD, ""))
    assert list(full.numbers) == list(empty.numbers)
    assert np.isfinite(list(empty.numbers.values())).all()
    assert full.summary.shape == empty.answers.shape and full.answers.any() and not empty.summary.any()
