"""A call as numbers, for the risk models. Nothing in them is learned from other calls."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finloom.calls.reading import CallReading
from finloom.calls.summary import Statement
from finloom.calls.tone import tone_of
from finloom.schema.inputs import Turn

Vector = NDArray[np.float32]
SIGNS = {"up": 1, "down": -1, "unclear": 0}


class CallFeatures(NamedTuple):
    """`numbers` has the same names, in the same order, for every call, and no missing value."""

    numbers: dict[str, float]
    summary: Vector | None
    answers: Vector | None


def _mean_vector(statements: Sequence[Statement], embed: Callable[[str], Vector]) -> Vector:
    sentences = dict.fromkeys(statement.quote.evidence for statement in statements)
    return np.mean([embed(words) for words in sentences], axis=0) if sentences else 0 * embed("nothing")


def call_features(
    text: str, turns: Sequence[Turn] = (), *, embed: Callable[[str], Vector] | None = None
) -> CallFeatures:
    """With `embed`, also the mean vector of the summary's sentences and of each question's best answer."""
    reading = CallReading(text, turns)
    counts = Counter(match.scenario.name for match in reading.matches)
    scores = {scenario: math.log1p(counts[scenario.name]) for scenario in reading.bank.scenarios}
    guidance = [figure for figure in reading.figures if figure.status == "forecast"]
    actions = {figure.action for figure in guidance}
    widths = [(f.high - f.low) / abs(f.value) for f in guidance if f.low is not None and f.high is not None and f.value]
    growth = [f.change for f in reading.figures if (f.status, f.measure) == ("actual", "revenue") and f.change]
    claims, scale = reading.claims, max(sum(scores.values()), 1)
    numbers = {
        **{f"topic_{topic}": share for topic, share in reading.topic_shares().items()},
        **{f"scenario_{scenario.name}": score for scenario, score in scores.items()},
        "effect_price": sum(SIGNS[scenario.price] * score for scenario, score in scores.items()) / scale,
        "effect_volatility": sum(SIGNS[scenario.volatility] * score for scenario, score in scores.items()) / scale,
        **tone_of(claims),
        "tone_outlook": tone_of(line for line in claims if line.looks_ahead)["tone"],
        "tone_answers": tone_of(line for line in claims if line.quote.section == "questions")["tone"],
        "guidance_figures": math.log1p(len(guidance)),
        "guidance_change": bool(counts["guidance_raised"] or "raises" in actions)
        - bool(counts["guidance_cut"] or counts["guidance_withdrawn"] or "lowers" in actions),
        "guidance_width": min(1.0, float(np.median(widths))) if widths else 0.0,
        "revenue_growth": float(np.clip(growth[0] / 100, -1, 1)) if growth else 0.0,
        "has_loss": any(f.status == "actual" and f.measure == "eps" and (f.value or 0) < 0 for f in reading.figures),
        "share_with_amounts": sum(line.has_amount for line in claims) / max(len(claims), 1),
        "share_looking_ahead": sum(line.looks_ahead for line in claims) / max(len(claims), 1),
        "log_sentences": math.log1p(len(claims)),
    }
    numbers = {name: float(value) for name, value in numbers.items()}
    if embed is None:
        return CallFeatures(numbers, None, None)
    best = (reading.retriever.answer(question, 1).statements for question in reading.bank.questions)
    answers = [statement for statements in best for statement in statements]
    return CallFeatures(numbers, _mean_vector(reading.summary(), embed), _mean_vector(answers, embed))
