"""Read files and give each document's facts as plain data, with no store."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from finloom.ingest.pool import ReaderPool
from finloom.ingest.stream import Progress, read_batches
from finloom.schema.inputs import ISSUER_GENRES, Document, Problem
from finloom.schema.periods import resolve_period
from finloom.schema.records import Fact, Figure, Mention, Reading
from finloom.sources.options import SourceOptions
from finloom.sources.walk import Walk

Speaker = tuple[str | None, str | None]  # the name and ticker that "we" stands for


def _mention(mention: Mention, speaker: Speaker | None = None) -> dict[str, Any] | None:
    name, ticker = speaker if speaker and mention.issuer_first else (mention.name, mention.ticker)
    if name is None and mention.start is None:
        return None
    extra = {"ticker": ticker, "sentiment": mention.sentiment}
    known = {"start": mention.start, "end": mention.end, "type": mention.type, "name": name}
    return known | {key: value for key, value in extra.items() if value is not None}


def _figure(figure: Figure) -> dict[str, Any]:
    ends = {} if figure.low is None else {"low": figure.low, "high": figure.high}
    return {
        "role": figure.role,
        "value": figure.value,
        "unit": figure.unit,
        "start": figure.start,
        "end": figure.end,
        **ends,
    }


def _speaker(document: Document, end: int) -> Speaker | None:
    """An analyst's or an operator's "we" is not the company."""
    if any(turn.start < end <= turn.end and turn.role in ("analyst", "operator") for turn in document.turns):
        return None, None
    name = (document.company if document.genre in ISSUER_GENRES else None) or document.issuer
    return (name, document.issuer) if name else None


def _fact(fact: Fact, speaker: Speaker | None, published: date | None) -> dict[str, Any]:
    period = fact.period and resolve_period(fact.period, published, fact.status)
    return {
        "subject": _mention(fact.subject, speaker),
        "relation": fact.relation,
        "object": _mention(fact.object, speaker),
        "status": fact.status,
        "confidence": fact.confidence,
        "start": fact.start,
        "end": fact.end,
        "predicate": fact.predicate,
        "figures": [_figure(figure) for figure in fact.figures],
        "period": {"from": str(period[0]), "to": str(period[1])} if period else None,
    }


def describe(document: Document, reading: Reading) -> dict[str, Any]:
    published = document.published.at.date() if document.published else None
    return {
        "id": document.id,
        "text": document.text,
        "mentions": [_mention(mention) for mention in reading.mentions],
        "facts": [_fact(fact, _speaker(document, fact.end), published) for fact in reading.facts],
        "is_english": reading.is_english,
    }


def extract(
    walk: Walk, options: SourceOptions, problems: list[Problem], *, pool: ReaderPool, progress: Progress | None
) -> Iterator[dict[str, Any]]:
    """One object a document, in the order of the files. What cannot be read is appended to `problems`."""
    for batch in read_batches(walk, options, problems, choose=lambda ids, _: ids, pool=pool, progress=progress):
        if batch.tables and not batch.documents:
            problems.append(Problem("the input", None, f"it holds {batch.tables[0][1].kind}, not text to read."))
        for _, document in batch.documents:
            yield describe(document, batch.readings[document.text_id][1])
