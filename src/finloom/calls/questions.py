"""Answer the bank's questions with the company's own sentences, and pair analysts' questions with their replies."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from finloom.calls.bank import Phrase, Question
from finloom.calls.lines import PLANS, QUESTION, Line, Quote
from finloom.calls.scenarios import Match
from finloom.calls.standing import is_beside_the_point, is_excepted, status_of
from finloom.calls.stated import Stated
from finloom.calls.summary import Statement, shortened, weight
from finloom.calls.terms import BARRIERS, LINKS, QUALIFIERS, Term, find_phrase

MOST_SENTENCES = 3
LEAST_COVER = 0.65  # of a question's own words, each weighed by its rarity in the call
MARGIN = 3  # of weight; a sentence this far behind the best is left out
FREE = LINKS | QUALIFIERS
NEAR = 3  # further terms that may lie among the words of a phrase
PLAN_NEAR = 7  # terms from a phrase within which a word such as "will" makes it one about the future
REPLY_OPENING = 4  # sentences
SHORTEST_QUESTION = 6  # words


@dataclass(frozen=True)
class Answer:
    """With no statements, the company did not discuss it."""

    topic: str
    question: str
    statements: list[Statement]


@dataclass(frozen=True)
class Exchange:
    """What an analyst asked, which is no claim of the company's, and the start of the reply."""

    topic: str | None
    asked: Quote
    reply: list[Statement]


def _in_order(phrase: Phrase, terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """After a subject come its figures and periods, which do not count as a distance."""
    for first in (at for at, term in enumerate(terms) if phrase[0] in term.meanings):
        wanted, gap = 0, 0
        for at, term in enumerate(terms[first:], first):
            if phrase[wanted] in term.meanings:
                wanted += 1
            elif not (terms[first].is_subject and (term.is_move or term.word in FREE)):
                gap += 1
            if wanted == len(phrase):
                yield first, at
            if wanted == len(phrase) or gap > NEAR:
                break


def _places(phrase: Phrase, terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """Two words may change places, as in "revenue is expected" and "the cost of the factory"."""
    if any(term[0] == ">" for term in phrase):
        yield from find_phrase(phrase, terms)
        return
    yield from _in_order(phrase, terms)
    for first, last in _in_order(phrase[::-1], terms) if len(phrase) == 2 else ():
        between = {term.word for term in terms[first + 1 : last]}
        if (terms[first].is_subject or terms[first + 1].word in LINKS) and not between & {*BARRIERS, ",", "and"}:
            yield first, last


def _answers(question: Question, phrase: Phrase, line: Line) -> bool:
    for first, last in _places(phrase, line.terms) if line.meanings.issuperset(phrase) else ():
        if is_beside_the_point(line, first, last) or is_excepted(question.unless, line.terms, first, last):
            continue
        if question.about == "past" and status_of(line, phrase, first, last, is_welcome=True) != "actual":
            continue
        around = line.terms[max(0, first - PLAN_NEAR) : last + PLAN_NEAR]
        if question.about != "future" or any(term.word in PLANS for term in around):
            return True
    return False


class Retriever:
    """Finds the sentences that answer a question among the company's claims."""

    def __init__(self, lines: Sequence[Line], figures: Sequence[Stated], matches: Sequence[Match]) -> None:
        self._eventful = {(match.quote, match.scenario.topic) for match in matches}
        self._claims, self._figures = [line for line in lines if line.is_claim], figures
        self._counts = Counter(meaning for line in self._claims for meaning in line.meanings)

    def _rarity(self, term: str) -> float:
        return math.log((len(self._claims) + 2) / (self._counts[term] + 1))

    def _fit(self, question: Question, line: Line) -> float:
        if question.about and (question.about == "future") != line.looks_ahead:
            return 0
        if question.figure and not line.has_amount:
            return 0
        if question.look_for or question.measures:
            return float(any(_answers(question, phrase, line) for phrase in question.look_for))
        cover = sum(map(self._rarity, line.meanings.intersection(question.terms)))
        return cover and cover / sum(map(self._rarity, set(question.terms)))

    def ranked(self, question: Question) -> list[Line]:
        """The best first. Where the whole company's figures answer, its parts' are left out."""
        status = "forecast" if question.about == "future" else "actual" if question.about else None
        stated = [f for f in self._figures if f.measure in question.measures and status in (None, f.status)]
        stated.sort(key=lambda figure: (figure.value is None, question.measures.index(figure.measure)))
        by_quote = {line.quote: line for line in self._claims} if stated else {}
        if stated:
            return [by_quote[quote] for quote in dict.fromkeys(figure.quote for figure in stated)]
        fits = [(fit, line) for line in self._claims if (fit := self._fit(question, line)) >= LEAST_COVER]
        # A sentence that describes one of the topic's scenarios says more than one that merely names it.
        scores = [
            (10 * fit + weight(line, question.topic) + MARGIN * ((line.quote, question.topic) in self._eventful), line)
            for fit, line in fits
        ]
        scores.sort(key=lambda pair: -pair[0])
        return list({line.lowered: line for score, line in scores if score > scores[0][0] - MARGIN}.values())

    def answer(self, question: Question, most: int = MOST_SENTENCES) -> Answer:
        best = sorted(self.ranked(question)[:most], key=lambda line: line.quote.start)
        return Answer(question.topic, question.ask, [shortened(line) for line in best])


def find_exchanges(lines: Sequence[Line]) -> Iterator[Exchange]:
    turns = [list(turn) for _, turn in groupby(lines, key=lambda line: line.turn)]
    for number, turn in enumerate(turns):
        asked = [line for line in turn if line.quote.role == "analyst" and QUESTION.search(line.lowered)]
        if asked and len(max(asked, key=lambda line: len(line.words)).words) < SHORTEST_QUESTION:
            # "Is that right?" asks about what leads up to it.
            leading = (line for line in turn[: turn.index(asked[-1])] if line.topics)
            asked = [line for line in leading if len(line.words) >= SHORTEST_QUESTION]
        if not asked:
            continue
        reply: list[Line] = []
        for later in turns[number + 1 :]:
            if later[0].quote.role in ("analyst", "operator") or len(reply) >= REPLY_OPENING:
                break
            reply += [line for line in later if line.is_claim]
        question = max(asked, key=lambda line: (line.spoken.endswith("?") and len(line.words) > 5, weight(line)))
        topics = sum((line.topics for line in turn), Counter(question.topics))
        topic = topics.most_common(1)[0][0] if topics else None
        best = sorted(reply[:REPLY_OPENING], key=lambda line: -weight(line, topic))[:2]
        yield Exchange(topic, question.quote, [shortened(line) for line in reply if line in best])
