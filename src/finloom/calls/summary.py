"""Summaries: of a whole call in the style of a news wire, and of a passage by its weightiest sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from finloom.calls.lines import Line, Quote
from finloom.calls.scenarios import Match
from finloom.calls.stated import Stated
from finloom.calls.wording import WORDING, listed, pattern

OPENER = re.compile(rf"(?:(?:{'|'.join(WORDING['patterns']['openers'])})[,.]? )+", re.IGNORECASE)
PER_SHARE = ("eps", "ffo", "affo")
ASIDE, CONDITION, NEEDLESS = pattern("aside"), pattern("condition"), pattern("needless")
MUSING = listed("terms", "musing")
FEWEST, MOST_NEWS = 2, 2  # lines in a call's summary
LONGEST_LEAD = 6  # words before good news; after more, the sentence is about something else
SHORTEST, LONGEST_NEWS = 4, 22  # words; bad news may take twice as many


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
    """How much a sentence tells: it names topics, has figures and a move, and is no fragment, ramble or musing."""
    named = min(line.topics.total(), 3) + 2 * (topic in line.topics)
    has_move = any(term.is_move for term in line.terms)
    length = len(line.words)
    leans_back = line.words[0] in ("this", "that", "it", "these", "those", "they")
    is_musing = not MUSING.isdisjoint(line.words)
    return (
        named
        + 2 * (line.has_amount - is_musing)
        + has_move
        - max(0, 8 - length) / 2
        - max(0, length - 30) / 10
        - leans_back
    )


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
    per_share.sort(key=lambda figure: not figure.key[1])  # the adjusted one is what analysts forecast
    profit = per_share[:2] or [figure for figure in latest if figure.measure == "net_income" and figure.value][:1]
    sales = sorted((f for f in latest if f.measure == "revenue"), key=lambda f: (f.value is None, bool(f.basis)))
    return [*profit, *sales[:1], *[figure for figure in latest if figure.measure == "comparable_sales"][:1]]


def _guidance(figures: Sequence[Stated]) -> list[Stated]:
    ahead = [figure for figure in figures if figure.status == "forecast"]
    per_share = [figure for figure in ahead if figure.measure in PER_SHARE and figure.value is not None]
    sales = [figure for figure in ahead if figure.measure == "revenue"]
    rest = [figure for figure in ahead if figure.measure in ("ebitda", "net_income", "operating_income")]
    firsts = (
        next((f for f in ahead if f.measure == measure), None) for measure in ("comparable_sales", "free_cash_flow")
    )
    return [*(per_share[:3] or rest[:1]), *sales[:2], *filter(None, firsts)]


def telegraphed(line: Line, needed: Sequence[str] = ()) -> Statement:
    """As a wire would put it: no articles, and no closing aside unless it holds a condition or `needed` words."""
    text = shortened(line).text
    for aside in ASIDE.finditer(text):
        kept, rest = text[: aside.start()], text[aside.end() :].lower()
        if len(kept.split()) >= SHORTEST and not CONDITION.search(rest) and all(w in kept.lower() for w in needed):
            text = f"{kept}."
            break
    text = NEEDLESS.sub("", text)
    return Statement(text[:1].upper() + text[1:], line.quote)


def _news(matches: Sequence[Match], has_guidance: bool) -> list[Statement]:
    """A line for each piece of news, the bad first. Other news needs an amount or an agreement, and must lead."""
    best: dict[str, tuple[tuple[bool, bool, int], Statement]] = {}
    for match in (match for match in matches if match.scenario.news):
        is_told = has_guidance and match.scenario.topic == "guidance"
        is_firm = match.line.has_amount or match.scenario.topic == "guidance" or "agree" in match.line.lowered
        said = telegraphed(match.line, match.words)
        is_its_point = len(said.text.lower().partition(match.words[0])[0].split()) <= LONGEST_LEAD
        if match.scenario.price == "down" or (is_firm and is_its_point and not is_told):
            rank = (match.scenario.price != "down", not match.line.has_amount, len(said.text.split()))
            if rank[2] <= LONGEST_NEWS * (2 - rank[0]) and rank < best.get(match.scenario.name, [(True, True, 999)])[0]:
                best[match.scenario.name] = rank, said
    return [said for _, said in sorted(best.values(), key=lambda pair: pair[0])]


def summarise_call(lines: Sequence[Line], figures: Sequence[Stated], matches: Sequence[Match]) -> list[Statement]:
    """Results, then guidance, then news such as a deal. A call with none of those gets its weightiest sentences."""
    guidance = _guidance(figures)
    summary = [Statement(figure.text, figure.quote) for figure in (*_results(figures), *guidance)]
    quoted = {statement.quote for statement in summary}
    news = {said.quote: said for said in _news(matches, bool(guidance)) if said.quote not in quoted}
    summary += list(news.values())[:MOST_NEWS]
    untold = (Statement(figure.text, figure.quote) for figure in figures)
    summary += [said for said in untold if said not in summary][: max(0, FEWEST - len(summary))]
    if not summary:
        best = sorted((line for line in lines if line.is_claim), key=lambda line: -weight(line, "guidance"))
        summary += map(telegraphed, best[:FEWEST])
    return summary
