"""The analysis of a call, and its forms as plain data."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from typing import Any

from finloom.calls.bank import Bank
from finloom.calls.changes import Change, find_changes
from finloom.calls.lines import Line, Quote
from finloom.calls.periods import Period
from finloom.calls.questions import Answer, Exchange, find_exchanges
from finloom.calls.reading import CallReading
from finloom.calls.scenarios import Match
from finloom.calls.segments import find_segments
from finloom.calls.stated import Stated
from finloom.calls.summary import Statement, shortened, summarise_passage, weight
from finloom.calls.tone import tone_of
from finloom.reader.language import is_english
from finloom.schema.errors import InputError
from finloom.schema.inputs import Turn

LONGEST = 1_000_000  # characters: about fifteen hours of speech
LONG_SEGMENT = 8  # sentences, from which a segment's summary has two
NOT_DISCUSSED = "Not discussed."
COLUMNS = ["part", "topic", "name", "text", "by", "call", *(each.name for each in fields(Quote))]


@dataclass(frozen=True)
class Transcript:
    """`held_at` is None for a call with no date. `place` names it in messages."""

    place: str
    text: str = field(repr=False)
    turns: tuple[Turn, ...] = field(repr=False)
    title: str | None
    ticker: str | None
    company: str | None
    held_at: datetime | None

    def about(self) -> dict[str, Any]:
        held_at = self.held_at and self.held_at.isoformat().replace("+00:00", "Z")
        return {"title": self.title, "ticker": self.ticker, "company": self.company, "held_at": held_at}

    def read(self, bank: Bank) -> CallReading:
        if len(self.text) > LONGEST:
            raise InputError(f"{self.place}: it has over {LONGEST:,} characters, far more than one call. Split it.")
        if not is_english(self.text):
            raise InputError(f"{self.place}: it is not in English, the only language that Finloom reads.")
        reading = CallReading(self.text, self.turns, f"{self.company or ''} {self.title or ''}", bank)
        if not reading.claims:
            raise InputError(f"{self.place}: it has no sentence that the company said.")
        return reading


@dataclass(frozen=True)
class Segment:
    topic: str
    start: int
    end: int
    section: str
    speakers: list[str]
    summary: list[Statement]


@dataclass(frozen=True)
class Finding:
    """A scenario that the call describes, with its usual effects. The weightiest statement comes first."""

    scenario: str
    topic: str
    status: str
    price: str
    volatility: str
    example: str
    statements: list[Statement]


def as_data(value: Any) -> Any:
    """As JSON holds it. A record's `quote` is merged into it."""
    if is_dataclass(value):
        found = {each.name: as_data(getattr(value, each.name)) for each in fields(value)}
        return found | (found.pop("quote", None) or {})
    if isinstance(value, Period):
        return str(value)
    return [as_data(item) for item in value] if isinstance(value, list) else value


@dataclass
class Analysis:
    """Offsets count characters of `text`, but those of a change's `before`, which are in the `previous` call's."""

    transcript: Transcript
    quarter: int | None
    bullets: list[Statement]
    figures: list[Stated]
    segments: list[Segment]
    answers: list[Answer]
    scenarios: list[Finding]
    exchanges: list[Exchange]
    tone: dict[str, float]
    previous: Transcript | None = None
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.transcript.text

    def to_dict(self) -> dict[str, Any]:
        parts = ("figures", "segments", "answers", "scenarios", "exchanges", "changes", "tone", "notes", "text")
        found: dict[str, Any] = self.transcript.about() | {"quarter": self.quarter, "summary": as_data(self.bullets)}
        found |= {name: as_data(getattr(self, name)) for name in parts}
        for answer in found["answers"]:
            answer["discussed"] = bool(answer["statements"])
        return found | {"previous": self.previous and self.previous.about() | {"text": self.previous.text}}

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each statement, with the `COLUMNS`."""

        def row(part: str, topic: str | None, name: str | None, said: Any, call: str = "this") -> dict[str, Any]:
            found = as_data(said) | {"part": part, "topic": topic, "name": name, "call": call}
            return {column: found.get(column) for column in COLUMNS}

        yield from (row("summary", None, None, bullet) for bullet in self.bullets)
        yield from (row("figure", None, f.measure, Statement(f.text, f.quote)) for f in self.figures)
        for change in self.changes:
            cited = [(change.quote, "this"), (change.before, "last")]
            yield from (row("change", None, change.name, Statement(change.text, q), call) for q, call in cited if q)
        yield from (row("scenario", s.topic, s.scenario, said) for s in self.scenarios for said in s.statements)
        for answer in self.answers:
            saids: list[Any] = [*answer.statements] or [{"text": NOT_DISCUSSED}]
            yield from (row("answer", answer.topic, answer.question, said) for said in saids)
        for exchange in self.exchanges:
            yield row("analyst_question", exchange.topic, None, Statement(exchange.asked.evidence, exchange.asked))
            yield from (row("reply", exchange.topic, None, said) for said in exchange.reply)
        for number, segment in enumerate(self.segments, 1):
            yield from (row("segment", segment.topic, str(number), said) for said in segment.summary)


def _segment(topic: str, lines: list[Line]) -> Segment:
    first, last = lines[0].quote, lines[-1].quote
    speakers = dict.fromkeys(line.quote.speaker for line in lines if line.quote.role != "operator")
    summary = summarise_passage(lines, topic, 1 + (len(lines) >= LONG_SEGMENT))
    return Segment(topic, first.start, last.end, first.section, [name for name in speakers if name], summary)


def _findings(reading: CallReading) -> Iterator[Finding]:
    found = defaultdict[tuple[str, str], list[Match]](list)
    for match in sorted(reading.matches, key=lambda match: -weight(match.line, match.scenario.topic)):
        found[match.scenario.name, match.status].append(match)
    for scenario in sorted(reading.bank.scenarios, key=lambda scenario: not scenario.news):
        for status in ("actual", "forecast"):
            if matches := found[scenario.name, status]:
                effects, said = (scenario.price, scenario.volatility), [shortened(match.line) for match in matches]
                yield Finding(scenario.name, scenario.topic, status, *effects, matches[0].example, said)


def analyse(transcript: Transcript, reading: CallReading, previous: Transcript | None) -> Analysis:
    analysis = Analysis(
        transcript,
        reading.quarter,
        reading.summary(),
        reading.figures,
        [_segment(topic, lines) for topic, lines in find_segments(reading.lines, reading.bank.topics)],
        reading.answers(),
        list(_findings(reading)),
        list(find_exchanges(reading.lines)),
        tone_of(reading.claims),
        previous,
        find_changes(reading, previous.read(reading.bank)) if previous else [],
    )
    if not any(turn.role for turn in transcript.turns):
        analysis.notes.append(
            "The transcript does not say who speaks for the company. What is worded as a question was left out, "
            "but another remark of an analyst's may have been taken for the company's."
        )
    return analysis
