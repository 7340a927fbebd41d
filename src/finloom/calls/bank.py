"""The topics, questions and scenarios that a call is read for: those of `bank.toml`, and a user's own."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from finloom.calls.terms import Phrases, Vocabulary
from finloom.calls.wording import WORDING, listed
from finloom.schema.errors import InputError

Phrase = tuple[str, ...]
ASKING = listed("terms", "asking")
EFFECTS = ("up", "down", "unclear")
FIELDS: dict[str, dict[str, Any]] = {
    "the file": {"replace": bool, "moves": dict, "subjects": dict, "topics": dict},
    "topic": {"words": [str], "questions": list, "scenarios": dict},
    "question": {
        "ask": str,
        "look_for": [str],
        "unless": [str],
        "measures": [str],
        "about": ("past", "future"),
        "figure": bool,
    },
    "scenario": {
        "examples": [str],
        "unless": [str],
        "price": EFFECTS,
        "volatility": EFFECTS,
        "news": bool,
        "whole": str,
    },
}


@dataclass(frozen=True)
class Question:
    """With neither `look_for` nor `measures`, the question's own `terms` are looked for."""

    topic: str
    ask: str
    terms: Phrase
    look_for: tuple[Phrase, ...]
    unless: tuple[Phrase, ...]
    measures: tuple[str, ...]
    about: str | None
    figure: bool


@dataclass(frozen=True)
class Scenario:
    """`price` and `volatility` are the usual effects. A scenario that is `news` earns a line in the summary.

    `whole` names a figure of the whole company that it is about, which cannot have gone both ways.
    """

    topic: str
    name: str
    examples: tuple[tuple[str, Phrase], ...]
    unless: tuple[Phrase, ...]
    price: str
    volatility: str
    news: bool
    whole: str


@dataclass(frozen=True)
class Bank:
    vocabulary: Vocabulary
    topics: tuple[str, ...]
    topic_words: Phrases
    questions: tuple[Question, ...]
    scenarios: tuple[Scenario, ...]


def shipped_bank() -> str:
    return files("finloom.calls").joinpath("bank.toml").read_text(encoding="utf-8")


def _checked(entry: Any, fields: dict[str, Any], place: str) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"{place} must be a table, with any of: {', '.join(fields)}.")
    for key, value in entry.items():
        if (kind := fields.get(key)) is None:
            raise InputError(f"{place} has an unknown key {key!r}. Choose from: {', '.join(fields)}.")
        if isinstance(kind, tuple) and value not in kind:
            raise InputError(f"{place}: {key} is {value!r}. Choose from: {', '.join(kind)}.")
        if isinstance(kind, list) and not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise InputError(f"{place}: {key} must be a list of phrases in quotes.")
        if isinstance(kind, type) and not isinstance(value, kind):
            raise InputError(f"{place}: {key} must be a {'table' if kind is dict else kind.__name__}.")
    return entry


def _phrases(vocabulary: Vocabulary, texts: list[str], place: str) -> tuple[Phrase, ...]:
    phrases = tuple(vocabulary.phrase(text, frozenset(",")) for text in texts)
    if () in phrases:
        raise InputError(f"{place}: {texts[phrases.index(())]!r} has no word to look for.")
    return phrases


def _question(topic: str, entry: Any, vocabulary: Vocabulary) -> Question:
    place = f"a question of the topic {topic}"
    entry = _checked({"ask": entry} if isinstance(entry, str) else entry, FIELDS["question"], place)
    if not entry.get("ask", "").strip():
        raise InputError(f"{place} has no `ask`.")
    measures = [name for name, measure in WORDING["measures"].items() if "name" in measure]
    if unknown := [name for name in entry.get("measures", ()) if name not in measures]:
        raise InputError(f"{place} has an unknown measure {unknown[0]!r}. Choose from: {', '.join(measures)}.")
    look_for, unless = (_phrases(vocabulary, entry.get(key, []), place) for key in ("look_for", "unless"))
    terms = vocabulary.phrase(entry["ask"], ASKING)
    about, figure = entry.get("about"), entry.get("figure", False)
    return Question(topic, entry["ask"], terms, look_for, unless, tuple(entry.get("measures", ())), about, figure)


def _scenario(topic: str, name: str, entry: Any, vocabulary: Vocabulary) -> Scenario:
    place = f"the scenario {name}"
    if not (examples := _checked(entry, FIELDS["scenario"], place).get("examples")):
        raise InputError(f"{place} has no examples.")
    phrases = tuple(zip(examples, _phrases(vocabulary, examples, place), strict=True))
    unless = _phrases(vocabulary, entry.get("unless", []), place)
    price, volatility = (entry.get(effect, "unclear") for effect in ("price", "volatility"))
    return Scenario(topic, name, phrases, unless, price, volatility, entry.get("news", False), entry.get("whole", ""))


def _merged(old: Any, new: Any) -> Any:
    """Tables are merged and lists joined. Any other value is replaced."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    is_list = isinstance(old, list) and isinstance(new, list)
    return old + [each for each in new if each not in old] if is_list else new


def _built(data: dict[str, Any]) -> Bank:
    groups = (_checked(data[n], dict.fromkeys(data[n], [str]), n) for n in ("moves", "subjects"))  # noqa: RUF024
    vocabulary = Vocabulary(*groups)
    topics = {name: _checked(entry, FIELDS["topic"], f"the topic {name}") for name, entry in data["topics"].items()}
    questions = (_question(name, q, vocabulary) for name, topic in topics.items() for q in topic.get("questions", ()))
    scenarios = (
        _scenario(topic, name, entry, vocabulary)
        for topic, t in topics.items()
        for name, entry in t.get("scenarios", {}).items()
    )
    words = Phrases({name: topic.get("words", [name.replace("_", " ")]) for name, topic in topics.items()})
    return Bank(vocabulary, tuple(topics), words, tuple(questions), tuple(scenarios))


@cache
def default_bank() -> Bank:
    return _built(tomllib.loads(shipped_bank()))


def load_bank(path: str | PathLike[str] | None) -> Bank:
    """A user's file adds to the shipped bank. With `replace = true`, its topics are the only ones."""
    if path is None:
        return default_bank()
    try:
        own = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
        is_alone = _checked(own, FIELDS["the file"], "the file").get("replace")
        return _built(_merged(tomllib.loads(shipped_bank()) | ({"topics": {}} if is_alone else {}), own))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path}: it is not TOML in UTF-8 ({error}).") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
