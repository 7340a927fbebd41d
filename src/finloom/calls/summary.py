"""Summaries: of a whole call in the style of a news wire, and of a passage by its weightiest sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from finloom.calls.figures import Stated
from finloom.calls.lines import Line, Quote
from finloom.calls.scenarios import Match
from finloom.calls.wording import WORDING

OPENER = re.compile(rf"(?:(?:{'|'.join(WORDING['patterns']['openers'])})[,.]? )+", re.IGNORECASE)
PER_SHARE = ("eps", "ffo", "affo")
FEWEST, MOST = 3, 7  # lines in a call's summary
LONGEST_NEWS = 45  # words


@dataclass(frozen=True)
class Statement:
    """`text` is the quoted sentence, shortened. `by` is `llm` where a language model wrote it."""

    text: str
    quote: Quote
    by: str = "rules"


def shortened(line: Line) -> Statement:
    """Only opening words go, as cutting a clause might cut a condition."""
    opener = OPENER.match(line.spoken)
    text = line.spoken[opener.end() :] if opener else line.spoken
    return Statement(text[:1].upper() + text[1:], line.quote)


def weight(line: Line, topic: str | None = None) -> float:
    """How much a sentence tells: it names topics, has figures and a move, and is neither a fragment nor a ramble."""
    named = min(line.topics.total(), 3) + 2 * (topic in line.topics)
    has_move = any(term.is_move for term in line.terms)
    length = len(line.words)
    leans_back = line.words[0] in ("this", "that", "it", "these", "those", "they")
    return named + 2 * line.has_amount + has_move - max(0, 8 - length) / 2 - max(0, length - 30) / 10 - leans_back


def summarise_passage(lines: Sequence[Line], topic: str | None, count: int) -> list[Statement]:
    claims = sorted((line for line in lines if line.is_claim), key=lambda line: -weight(line, topic))
    return [shortened(line) for line in sorted(claims[:count], key=lambda line: line.quote.start)]


def _results(figures: Sequence[Stated]) -> list[Stated]:
    actual = [figure for figure in figures if figure.status == "actual"]
    quarterly = [figure for figure in actual if figure.period and figure.period.is_quarter]
    # A measure that is not given for the quarter is reported for whatever period it has.
    told = {PER_SHARE[0] if figure.measure in PER_SHARE else figure.measure for figure in quarterly}
    latest = quarterly + [f for f in actual if (PER_SHARE[0] if f.measure in PER_SHARE else f.measure) not in told]
    per_share = [figure for figure in latest if figure.measure in PER_SHARE and figure.value is not None]
    profit = per_share[:2] or [figure for figure in latest if figure.measure == "net_income" and figure.value][:1]
    sales = sorted((f for f in latest if f.measure == "revenue"), key=lambda f: (f.value is None, bool(f.basis)))
    return [*profit, *sales[:1], *[figure for figure in latest if figure.measure == "comparable_sales"][:1]]


def _guidance(figures: Sequence[Stated]) -> list[Stated]:
    ahead = [figure for figure in figures if figure.status == "forecast"]
    per_share = [figure for figure in ahead if figure.measure in PER_SHARE and figure.value is not None]
    sales = [figure for figure in ahead if figure.measure == "revenue"]
    rest = [figure for figure in ahead if figure.measure in ("ebitda", "net_income", "operating_income")]
    return [*(per_share[:2] or rest[:1]), *sales[: 2 - (len(per_share) > 1)]]


def summarise_call(lines: Sequence[Line], figures: Sequence[Stated], matches: Sequence[Match]) -> list[Statement]:
    """Results, then guidance, then news such as a deal. A call with few of those is filled up with sentences."""
    guidance = _guidance(figures)
    summary = [Statement(figure.text, figure.quote) for figure in (*_results(figures), *guidance)]
    news: dict[str, Line] = {}
    for match in matches:
        is_told = match.scenario.topic == "guidance" and guidance
        if match.scenario.news and not is_told and len(match.line.words) <= LONGEST_NEWS:
            news.setdefault(match.scenario.name, match.line)
    others = sorted((line for line in lines if line.is_claim), key=lambda line: -weight(line))
    for limit, candidates in ((FEWEST, news.values()), (2, others)):
        for line in candidates:
            if len(summary) < limit and all(line.quote != statement.quote for statement in summary):
                summary.append(shortened(line))
    return summary[:MOST]
