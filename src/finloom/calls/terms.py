"""A sentence as terms, in which inflections and synonyms are alike, and the search for a phrase among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from finloom.calls.wording import listed

WORD = re.compile(r"\d[\w.,]*\w|\d|[^\W\d_]+(?:&[a-z]+)?|[;:]|,(?!\d)|--")
CONTRACTION = re.compile(r"n't\b|(?<=\bcan)not\b")
ENDING = re.compile(r"(?<=\w{3})(?:(?<=([^ls]))\1(?:ed|ing)|ie[sd]|ing|ed|es|(?<![su])s|e|y)$")
FILLERS, AUXILIARIES, BARRIERS, LINKS = (listed("terms", n) for n in ("fillers", "auxiliaries", "barriers", "links"))
MOST_BETWEEN = 6  # terms between two words of a phrase


def words_of(lowered: str) -> list[str]:
    return WORD.findall(CONTRACTION.sub(" not", lowered.replace("—", "--")))


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Only inflections go: a full stemmer would make "production" and "productivity" one word."""
    return ENDING.sub("", word)


def stems_of(phrase: str) -> tuple[str, ...]:
    return tuple(map(stem, words_of(phrase.lower().replace("’", "'"))))


class Phrases:
    """Runs of words, each with the names of the lists that hold it. The longest run at a place is taken."""

    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        self._names: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._longest: dict[str, int] = {}
        for name, phrases in lists.items():
            for stems in filter(None, dict.fromkeys(map(stems_of, phrases))):
                self._names[stems].append(name)
                self._longest[stems[0]] = max(len(stems), self._longest.get(stems[0], 0))

    def split(self, stems: tuple[str, ...]) -> Iterator[tuple[int, int, list[str]]]:
        """Each run's first word and length, and its lists. A word in no run comes alone, with none."""
        at = 0
        while at < len(stems):
            for length in range(self._longest.get(stems[at], 0), 0, -1):
                if names := self._names.get(stems[at : at + length]):
                    break
            else:
                length, names = 1, []
            yield at, length, names
            at += length


class Term(NamedTuple):
    """`meanings` are its groups of synonyms, or else its stem. A move is a word such as "rose" or "cut"."""

    word: str
    meanings: tuple[str, ...]
    is_move: bool
    is_subject: bool


class Vocabulary:
    def __init__(self, moves: Mapping[str, Sequence[str]], subjects: Mapping[str, Sequence[str]]) -> None:
        self._phrases = Phrases({f">{n}": w for n, w in moves.items()} | {f"={n}": w for n, w in subjects.items()})

    def terms(self, words: Sequence[str]) -> list[Term]:
        stems = tuple(map(stem, words))
        return [
            Term(" ".join(words[at : at + length]), tuple(names), names[0][0] == ">", names[0][0] == "=")
            if names
            else Term(words[at], stems[at : at + 1], False, False)
            for at, length, names in self._phrases.split(stems)
            if names or not (words[at] in FILLERS or words[at][0].isdigit())
        ]

    def phrase(self, text: str, without: frozenset[str] = frozenset()) -> tuple[str, ...]:
        """What a sentence must hold to say the same. A word stands for the first group that lists it."""
        terms = self.terms(words_of(text.lower().replace("’", "'")))
        return tuple(t.meanings[0] for t in terms if t.word not in AUXILIARIES and t.word not in without)


def _may_skip(terms: Sequence[Term], last: int, at: int) -> bool:
    """Whether the term at `at` can stand between a phrase's word at `last` and its next one."""
    term = terms[at]
    if term.word in BARRIERS:
        return False
    if terms[last].is_move:
        return not term.is_move and (term.word not in LINKS or (at == last + 1 and term.word in ("in", "of")))
    return not (term.is_move or term.is_subject)


def find_phrase(phrase: Sequence[str], terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """The first and last term of each place where the phrase's words come in order, and belong together."""
    for first in (at for at, term in enumerate(terms) if phrase[0] in term.meanings):
        last, wanted = first, 1
        for at in range(first + 1, len(terms)):
            if wanted == len(phrase) or at - last > MOST_BETWEEN + 1:
                break
            if phrase[wanted] in terms[at].meanings:
                last, wanted = at, wanted + 1
            elif not _may_skip(terms, last, at):
                break
        # In "sales met higher costs", the move belongs to what follows it.
        following = [term for term in terms[last + 1 : last + 3] if term.word not in ("in", "of")][:1]
        is_taken = terms[last].is_move and last > first and any(term.is_subject for term in following)
        if wanted == len(phrase) and not is_taken:
            yield first, last
