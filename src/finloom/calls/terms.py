"""A sentence as terms, in which inflections and synonyms are alike, and the search for a phrase among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from finloom.calls.wording import WORDING, listed

WORD = re.compile(r"\d[\w.,]*\w|\d|[^\W\d_]+(?:&[a-z]+)?|[;:]|,(?!\d)|--")
CONTRACTION = re.compile(r"n't\b|(?<=\bcan)not\b")
ENDING = re.compile(r"(?<=\w{3})(?:(?<=([^ls]))\1(?:ed|ing)|ie[sd]|ing|ed|es|(?<![su])s|e|y)$")
FILLERS, AUXILIARIES, BARRIERS, LINKS = (listed("terms", n) for n in ("fillers", "auxiliaries", "barriers", "links"))
QUALIFIERS, SEQUELS, RATIOS = (listed("terms", name) for name in ("qualifiers", "sequels", "ratios"))


def words_of(lowered: str) -> list[str]:
    return WORD.findall(CONTRACTION.sub(" not", lowered.replace("—", "--")))


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Only inflections go: a full stemmer would make "production" and "productivity" one word."""
    return WORDING["stems"].get(word) or ENDING.sub("", word)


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
    """`meanings` are its groups of synonyms, or else its stem. A move is a word such as "rose" or "cut".

    `at` counts the sentence's words before it.
    """

    at: int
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
            Term(at, " ".join(words[at : at + length]), tuple(names), names[0][0] == ">", names[0][0] == "=")
            if names
            else Term(at, words[at], stems[at : at + 1], False, False)
            for at, length, names in self._phrases.split(stems)
            if names or not (words[at] in FILLERS or words[at][0].isdigit())
        ]

    def phrase(self, text: str, without: frozenset[str] = frozenset()) -> tuple[str, ...]:
        """What a sentence must hold to say the same. A word stands for the first group that lists it."""
        terms = self.terms(words_of(text.lower().replace("’", "'")))
        return tuple(t.meanings[0] for t in terms if t.word not in AUXILIARIES and t.word not in without)


def _cost_of_skipping(terms: Sequence[Term], last: int, at: int) -> float:
    """How far the term at `at` parts a phrase's word at `last` from its next one; 1 is too far."""
    term, anchor = terms[at], terms[last]
    if term.word in BARRIERS:
        return 1
    if anchor.is_move:  # what follows is its noun phrase: "raising the full-year revenue and EPS guidance"
        if at == last + 1 and term.word in ("in", "of", "and"):
            return term.word == "and" and not any(each.is_move for each in terms[at + 1 : at + 2])
        if term.word in LINKS or (term.is_move and terms[at - 1].word != "and"):
            return 1
        return 0.1 if term.is_subject or term.word in QUALIFIERS or term.word == "and" else 0.35
    if term.is_move or (term.is_subject and anchor.is_subject) or term.word == "and":
        return 1
    is_free = term.word in LINKS or term.word in QUALIFIERS
    return 0.1 if is_free and anchor.is_subject else 0.15 if is_free and term.word != "," else 0.35


def _has_own_subject(terms: Sequence[Term], move: int) -> bool:
    """In "sales met higher costs" and "sales, after a rise in costs", the move is not that of sales."""
    following = [term.word for term in terms[move + 1 : move + 3]] + ["", ""]
    word = following[following[0] in ("in", "of")]
    return bool(word) and not (word in LINKS | BARRIERS | QUALIFIERS or word == "and" or word.endswith("ly"))


def _only_describes(terms: Sequence[Term], subject: int) -> bool:
    """In "higher margin products" and "a rise in sales prices", the move is that of the noun after the subject."""
    term, following = terms[subject], terms[subject + 1 : subject + 2]
    if not following or following[0].at > term.at + len(term.word.split()) or following[0].is_move:
        return False
    word = following[0].word
    is_open = word in LINKS | BARRIERS | QUALIFIERS | AUXILIARIES | SEQUELS or word.endswith(("ed", "ly", "ing"))
    return not is_open and following[0].meanings != term.meanings


def _is_dependent(terms: Sequence[Term], subject: int) -> bool:
    """In "margin was 9% of sales, up on the year" and "debt to EBITDA fell", the move is the earlier subject's."""
    telling = [term for term in terms[:subject] if term.word not in QUALIFIERS | AUXILIARIES][-2:]
    return (
        len(telling) == 2 and telling[1].word in ("of", "to") and (telling[0].is_subject or telling[0].word in RATIOS)
    )


def _is_misread(terms: Sequence[Term], first: int, last: int) -> bool:
    if terms[last].is_move and last > first:
        return _has_own_subject(terms, last) or (terms[first].is_subject and _is_dependent(terms, first))
    is_adjective = terms[first].is_move and not terms[first].word.endswith(("ed", "ing"))
    return is_adjective and terms[last].is_subject and _only_describes(terms, last)


def find_phrase(phrase: Sequence[str], terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """The first and last term of each place where the phrase's words come in order, and belong together."""
    for first in (at for at, term in enumerate(terms) if phrase[0] in term.meanings):
        last, wanted, gap = first, 1, 0.0
        for at in range(first + 1, len(terms)):
            if wanted == len(phrase) or gap >= 1:
                break
            if phrase[wanted] in terms[at].meanings:
                last, wanted, gap = at, wanted + 1, 0
            else:
                gap += _cost_of_skipping(terms, last, at)
        if wanted == len(phrase) and not _is_misread(terms, first, last):
            yield first, last
