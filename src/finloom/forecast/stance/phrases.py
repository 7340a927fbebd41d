"""Split a text into words, find listed phrases in it, and tell whether the words around one deny it."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any, Generic, TypeVar

Meaning = TypeVar("Meaning")

# Hyphens within words, and the marks that only colour an emoji, are passed over.
TOKEN = re.compile(
    r"https?://\S+|[$@]?[^\W\d_]+(?:(?:['’]|&#39;)[^\W\d_]+)?|\d+(?:[.,]\d+)*|&amp;|\n"
    r"|(?<!\w)-|[^\w\s\-\u200d\ufe0f\U0001f3fb-\U0001f3ff]"
)
APOSTROPHE = re.compile(r"(?<=\w)(?:['’]|&#39;)(?=\w)")
STOPS = frozenset(".!?;\n")
REACH = 8  # how many words away a word can change another's meaning


def packaged(name: str) -> str:
    return files("finloom.forecast.stance").joinpath(name).read_text(encoding="utf-8")


_WORDING: dict[str, Any] = tomllib.loads(packaged("wording.toml"))
SIDES = {word: side for side, words in _WORDING.pop("sides").items() for word in words.split()}
WORDS = {kind: frozenset(words.split()) for kind, words in _WORDING.items()}


def side_of(label: str) -> str | None:
    """Whether a label means long, short or education."""
    return SIDES.get(label.casefold())


def tokens(text: str) -> list[str]:
    """Words in lower case and without apostrophes, numbers, emoji and marks: one for each match of `TOKEN`."""
    joined = " ".join(TOKEN.findall(text)).lower()
    if "'" in joined or "’" in joined or "&" in joined:
        joined = APOSTROPHE.sub("", joined).replace("&amp;", "&").replace("&", "and")
    return joined.split(" ") if joined else []


def spans(text: str) -> list[tuple[int, int]]:
    return [token.span() for token in TOKEN.finditer(text)]


class Phrases(Generic[Meaning]):
    """Finds phrases among tokens. Where two start at one word, the longer wins."""

    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self._by_first: dict[str, list[tuple[list[str], Meaning]]] = {}
        for words, meaning in sorted(((tokens(p), m) for p, m in meanings.items()), key=lambda pair: -len(pair[0])):
            self._by_first.setdefault(words[0], []).append((words, meaning))

    def find(self, words: list[str]) -> Iterator[tuple[int, int, Meaning]]:
        """The first token of each phrase, the one after its last, and its meaning."""
        end = 0
        for start in [place for place, word in enumerate(words) if word in self._by_first]:
            if start >= end:
                for phrase, meaning in self._by_first[words[start]]:
                    if words[start : start + len(phrase)] == phrase:
                        end = start + len(phrase)
                        yield start, end, meaning
                        break


def before(words: Sequence[str], start: int) -> list[str]:
    """The words before a token, nearest first, less those that change nothing."""
    return _telling(reversed(words[max(0, start - REACH) : start]))


def after(words: Sequence[str], end: int) -> list[str]:
    return _telling(words[end : end + REACH])


def _telling(words: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for word in words:
        if word in STOPS:
            break
        if word not in WORDS["fillers"] or (word in WORDS["formed"] and kept and kept[-1] in WORDS["negators"]):
            kept.append(word)
    return kept


def denies(earlier: Sequence[str]) -> bool:
    """`earlier` is from `before`. "No doubt" denies nothing."""
    return bool(earlier) and earlier[0] in WORDS["negators"] and not (earlier[0] == "doubt" and "no" in earlier[1:2])


def clause_before(words: Sequence[str], start: int) -> Iterator[str]:
    """The words from a token back to the start of its clause."""
    for word in reversed(words[max(0, start - 2 * REACH) : start]):
        if word in STOPS or word in (",", "but"):
            break
        yield word


def is_conditional(words: Sequence[str], start: int) -> bool:
    """Whether a token is in a clause such as "if it breaks down"."""
    return not WORDS["conditions"].isdisjoint(clause_before(words, start))
