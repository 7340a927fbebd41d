"""A sentence's parse as mentions and facts, with offsets in the whole text."""

import re
from dataclasses import replace

from finloom.reader.dates import DateWords
from finloom.reader.decoder import Edge, Parse, Span
from finloom.reader.lexicon import LEXICON, any_of
from finloom.reader.references import refer
from finloom.reader.sentences import Sentence
from finloom.schema.records import Fact, Figure, Mention

PROFITS = ("net_income", "operating_income", "pretax_income", "gross_profit", "ebitda", "eps")
FULL_STOP = re.compile(r"\w\w\.$")
LOOSE_END = re.compile(r"(?:\s+(?:of|and|&)|[-,/(])$", re.IGNORECASE)
LOSS = re.compile(rf"\b{any_of(LEXICON['loss_words'])}\b", re.IGNORECASE)
PROFIT_OR_LOSS = re.compile(rf"{LOSS.pattern}|\b{any_of(LEXICON['profit_words'])}\b", re.IGNORECASE)


def _signed(figure: Figure, role: str, edge: Edge, words: str) -> float:
    """A change is a size. A level of profit is negative if the nearest word for it says that it is a loss."""
    if role == "change":
        return abs(figure.value)
    if edge.object.name in PROFITS and figure.unit != "%":
        following = PROFIT_OR_LOSS.search(words, figure.end, figure.end + 12)
        before = PROFIT_OR_LOSS.findall(words, 0, figure.start)
        nearest = following[0] if following else before[-1] if before else words[edge.object.start : edge.object.end]
        if LOSS.search(nearest):
            return -abs(figure.value)
    return figure.value


def _figures(edge: Edge, sentence: Sentence) -> list[Figure]:
    figures = []
    for role, figure in edge.quantities:
        if isinstance(figure, Figure) and role != "when":
            value = _signed(figure, role, edge, sentence.words)
            moved = replace(
                figure, role=role, value=value, start=sentence.start + figure.start, end=sentence.start + figure.end
            )
            if value != figure.value and figure.low is not None and figure.high is not None:
                moved.low, moved.high = -figure.high, -figure.low
            figures.append(moved)
    return figures


def mention_of(span: Span, sentence: Sentence) -> Mention:
    # The full stop of "Quill Inc." at a sentence's end is the sentence's; that of "U.S." is the name's.
    end = span.end - bool(span.end == len(sentence.words) and FULL_STOP.search(sentence.words, span.start))
    if span.kind == "organization" and (loose := LOOSE_END.search(sentence.words, span.start + 1, end)):
        end = loose.start()
    name = " ".join(sentence.words[span.start : end].split())
    name = span.name or (name.casefold() if span.kind == "concept" else name)
    sentiment = round(span.sentiment, 2) if span.kind == "organization" else None
    return Mention(sentence.start + span.start, sentence.start + end, span.kind, name, sentiment=sentiment)


def facts_of(sentence: Sentence, parse: Parse, mentions: list[Mention], topic: Mention | None) -> list[Fact]:
    by_span = {id(span): mention for span, mention in zip(parse.spans, mentions, strict=False)}

    def party(span: Span) -> Mention:
        if span.kind == "unnamed":
            return refer(None, None, "", topic)
        mention = by_span[id(span)]
        return refer(mention.start, mention.end, str(mention.name), topic) if span.kind == "reference" else mention

    facts: dict[tuple[object, ...], Fact] = {}
    for edge in sorted(parse.edges, key=lambda edge: -edge.confidence):
        if any(
            end.kind not in ("unnamed", "organization") and by_span[id(end)].type != end.kind
            for end in (edge.subject, edge.object)
        ):
            continue  # the words turned out to be part of an organization's name
        subject, target = party(edge.subject), party(edge.object)
        if edge.subject.kind == "unnamed" and target.type != "concept":
            subject = Mention(None, None, "organization", None)  # an unnamed rater or buyer is not the topic
        if (subject.type, subject.name) == (target.type, target.name):
            continue
        # A measure has one direction, and two names have one order: only the likeliest reading stands.
        if target.type == "concept":
            claim: tuple[object, ...] = (subject.name, target.start, edge.relation in ("beats", "misses", "meets"))
        else:
            claim = (edge.relation, frozenset([subject.name, target.name]))
        if claim not in facts:
            dates = [item.symbol for role, item in edge.quantities if role == "when" and isinstance(item, DateWords)]
            facts[claim] = Fact(
                subject,
                edge.relation,
                target,
                edge.status,
                round(edge.confidence, 2),
                sentence.start,
                sentence.start + len(sentence.words),
                edge.predicate and " ".join(sentence.words[slice(*edge.predicate)].casefold().split()),
                _figures(edge, sentence),
                dates[0] if dates else None,
            )
    named = {(fact.relation, fact.object.name) for fact in facts.values() if fact.subject.start is not None}
    kept = [
        fact
        for fact in facts.values()
        if fact.subject.start is not None
        or fact.object.type == "concept"
        or (fact.relation, fact.object.name) not in named
    ]
    return sorted(kept, key=lambda fact: (fact.object.start, fact.subject.start or 0, fact.relation))
