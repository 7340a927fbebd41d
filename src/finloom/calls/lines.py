"""A call as sentences, each with its speaker and whether it is the company's own claim."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from finloom.calls.bank import Bank
from finloom.calls.terms import Term, stem, words_of
from finloom.calls.wording import listed, pattern
from finloom.reader.sentences import split_sentences
from finloom.schema.inputs import Turn

QUESTION, FORMALITY, DISOWNING = pattern("question"), pattern("formality"), pattern("disowning")
PLANS = listed("terms", "plans")
AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?(?:%|percent|million|billion|cents|basis|crore)")
LABEL = re.compile(
    r"^(?:(?P<asks>Q|Question|QUESTION)|A|Answer|ANSWER|(?P<name>(?:[A-Z][\w.'-]*,? ){0,5}[A-Z]\w+)): ", re.MULTILINE
)
FEWEST_WORDS = 3
LONGEST_QUESTION = 8  # sentences


@dataclass(frozen=True)
class Quote:
    """A sentence of the call: `evidence` is the call's `text[start:end]`."""

    evidence: str
    start: int
    end: int
    speaker: str | None
    role: str | None
    section: str


@dataclass(slots=True)
class Line:
    """A sentence. `spoken` is its text on one line, and `lowered` the same in lower case."""

    quote: Quote
    turn: int
    spoken: str
    lowered: str
    words: list[str]
    terms: list[Term]
    meanings: set[str]
    topics: Counter[str]
    opens_paragraph: bool
    is_claim: bool

    @property
    def has_amount(self) -> bool:
        return bool(AMOUNT.search(self.lowered))

    @property
    def looks_ahead(self) -> bool:
        return not PLANS.isdisjoint(self.words)

    @property
    def is_disowned(self) -> bool:
        """Whether it tells of something only to deny or suppose it. It may be quoted, but nothing is read from it."""
        return bool(DISOWNING.search(self.lowered))


def _sides(text: str, turn: Turn) -> Iterator[Turn]:
    """Split a turn where a line begins "Q:". That is an analyst's up to the next label, such as "A:"."""
    part = turn
    for label in LABEL.finditer(text, turn.start, turn.end):
        if label["asks"] or part.role != turn.role:
            yield part._replace(end=label.start())
            start = label.start() if label["name"] else label.end()
            part = Turn(start, turn.end, None, None, "analyst" if label["asks"] else turn.role, "questions")
    yield part


def _askers(text: str, turns: Sequence[Turn]) -> set[str]:
    """Those with no known role who speak only among the questions, and ask in half of their longer turns."""
    asks = defaultdict(list)
    for turn in turns:
        if turn.role is None and turn.speaker and turn.end - turn.start > 40:
            said = text[turn.start : turn.end].lower()
            asks[turn.speaker].append(turn.section == "questions" and bool("?" in said or QUESTION.search(said)))
    presenters = {turn.speaker for turn in turns if turn.section == "presentation"}
    return {speaker for speaker, asked in asks.items() if 2 * sum(asked) >= len(asked)} - presenters


def _paragraphs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    starts = [at for at, line in enumerate(lines) if line.opens_paragraph or not at or line.turn != lines[at - 1].turn]
    return (lines[start:end] for start, end in pairwise([*starts, len(lines)]))


def read_lines(text: str, turns: Sequence[Turn], bank: Bank) -> list[Line]:
    """With turns, what lies outside them, such as a header, is left out."""
    turns = sorted(turns, key=lambda turn: turn.start) or [Turn(0, len(text), None, None, None, "presentation")]
    turns = [part for turn in turns for part in _sides(text, turn)]
    askers, lines, last_end = _askers(text, turns), [], 0
    for number, turn in enumerate(turns):
        role = turn.role or ("analyst" if turn.speaker in askers else None)
        for offset, words in split_sentences(text[turn.start : turn.end]):
            start, end = turn.start + offset, turn.start + offset + len(words)
            spoken = " ".join(text[start:end].replace("’", "'").replace("İ", "I").split())
            lowered = spoken.lower()
            split = words_of(lowered)
            is_company = not spoken.endswith("?") if role == "executive" else not (role or QUESTION.search(lowered))
            is_formal = len(split) < FEWEST_WORDS or (FORMALITY.search(lowered) and not AMOUNT.search(lowered))
            runs = () if is_formal else bank.topic_words.split(tuple(map(stem, split)))
            terms = bank.vocabulary.terms(split)
            lines.append(
                Line(
                    Quote(text[start:end], start, end, turn.speaker, role, turn.section),
                    number,
                    spoken,
                    lowered,
                    split,
                    terms,
                    {meaning for term in terms for meaning in term.meanings},
                    Counter(topic for _, _, topics in runs for topic in topics),
                    opens_paragraph="\n" in text[last_end:start],
                    is_claim=is_company and not is_formal,
                )
            )
            last_end = end
    for paragraph in _paragraphs(lines):
        # What leads up to a question is the asker's too.
        if (
            paragraph[-1].quote.role is None
            and paragraph[-1].spoken.endswith("?")
            and len(paragraph) <= LONGEST_QUESTION
        ):
            for line in paragraph:
                line.is_claim = False
    return lines
