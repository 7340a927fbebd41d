"""Read the reports that a user asks about, and set out each answer with its reasons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, Model
from finloom.forecast.stance.levels import ROLES, read_levels
from finloom.forecast.stance.patterns import Patterns
from finloom.forecast.stance.phrases import side_of, spans
from finloom.forecast.stance.signs import signs
from finloom.ingest.pool import ReaderPool
from finloom.ingest.stream import read_batches
from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem, describe_problems
from finloom.schema.records import ReaderSettings, Reading
from finloom.sources.options import SourceOptions
from finloom.sources.walk import Input, Walk

MOST_WORDS = 6


def _tone(reading: Reading) -> float:
    tones = [mention.sentiment for mention in reading.mentions if mention.sentiment is not None]
    return round(sum(tones) / len(tones), 4) if tones else np.nan


def read_reports(paths: Sequence[Input], options: SourceOptions, settings: ReaderSettings) -> tuple[pd.DataFrame, str]:
    """The documents in the order of the files, and what could not be read, if anything."""
    rows, problems, pool = [], list[Problem](), ReaderPool(settings, None)
    for batch in read_batches(Walk(paths), options, problems, choose=lambda ids, _: ids, pool=pool, progress=None):
        for _, document in batch.documents:
            rows.append((document.id, document.text_id, document.text, _tone(batch.readings[document.text_id][1])))
    if not rows:
        raise InputError(describe_problems(problems) if problems else "The files hold no text to label.")
    documents = pd.DataFrame(rows, columns=["id", "text_id", "text", "tone"]).astype({"id": "str"})
    return documents, describe_problems(problems) if problems else ""


def _words(text: str, label: str, learned: list[str], patterns: Patterns | None) -> list[str]:
    """The model's own words, and by turns the cues for the label's side."""
    cues = [sign for sign in signs(text, patterns) if sign.kind == "cue"] if patterns else []
    cues = sorted((sign for sign in cues if sign.side == side_of(label)), key=lambda sign: -sign.weight)
    places = spans(text) if cues else []
    listed = [text[places[sign.start][0] : places[sign.end - 1][1]] for sign in cues]
    within = {word for phrase in listed for word in phrase.casefold().split()}
    learned = [word for word in learned if word.casefold() not in within]
    by_turns = sorted([*enumerate(listed), *enumerate(learned)], key=lambda pair: pair[0])
    return list({word.casefold(): word for _, word in by_turns}.values())[:MOST_WORDS]


def explained(model: Model, cases: Cases, labels: list[str], patterns: Patterns) -> pd.DataFrame:
    """For each case, the `patterns` that it names, each with the side it implies, and the `words` for its label."""
    texts, asked = cases.features["text"], getattr(model, "words", None)
    learned = asked(cases, labels) if asked else [[]] * len(cases)
    cued = patterns if "patterns" in cases.groups else None
    named = ([f"{m.node} ({m.implies or 'no side'})" for m in patterns.find(text)] for text in texts)
    return pd.DataFrame(
        {
            "patterns": [list(dict.fromkeys(names)) for names in named],
            "words": [_words(*case, cued) for case in zip(texts, labels, learned, strict=True)],
        },
        texts.index,
    )


def with_levels(texts: pd.Series) -> pd.DataFrame:
    """The first `entry`, `target` and `stop`, and all `levels` with their offsets in the `text`."""
    rows: list[dict[str, Any]] = []
    for text in texts:
        levels = read_levels(text)
        first = {role: next((level.value for level in levels if level.role == role), np.nan) for role in ROLES}
        rows.append(first | {"levels": [level._asdict() for level in levels], "text": text})
    return pd.DataFrame(rows, texts.index)
