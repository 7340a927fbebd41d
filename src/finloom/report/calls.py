"""The page of a call's analysis."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby

import numpy as np
import pandas as pd

from finloom.calls.analysis import NOT_DISCUSSED, Analysis, Transcript
from finloom.calls.lines import Quote
from finloom.calls.summary import Statement
from finloom.report.cited import Citation, Entry, Page, Section
from finloom.schema.clock import Market
from finloom.schema.inputs import Turn

EFFECTS = "The effects are the bank's rules of thumb, not forecasts."


def citation(quote: Quote, *, is_last: bool = False, by: str = "rules") -> Citation:
    speaker = f"{quote.speaker or 'speaker not named'}{', analyst' * (quote.role == 'analyst')}"
    credit = f"{'last call: ' * is_last}{speaker}, {quote.start}-{quote.end}{', llm' * (by == 'llm')}"
    return Citation(quote.evidence, credit, None if is_last else quote.start)


def entry_of(said: Statement, heading: str = "") -> Entry:
    """A statement that only shortens its sentence is not shown beside it."""
    is_repeat = " ".join(said.quote.evidence.replace("’", "'").split()).lower().endswith(said.text.lower())
    return Entry("" if is_repeat else said.text, [citation(said.quote, by=said.by)], heading)


def _headed(heading: str, statements: Sequence[Statement]) -> list[Entry]:
    return [entry_of(said, "" if number else heading) for number, said in enumerate(statements)]


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def risk_section(risk: pd.DataFrame | None, remarks: Sequence[str]) -> Section:
    if risk is None:
        return Section("Risk", remarks=remarks)
    rows = [
        {"trading day": f"{own['var_day'].iloc[0]}{' (reacts)' * bool(own['reacts'].iloc[0])}"}
        | {"95% VaR": f"{own['var_95'].iloc[0]:.1%}", "expected shortfall": f"{own['es_95'].iloc[0]:.1%}"}
        | {f"{days}-day vol": f"{np.exp(vol):.2%}" for days, vol in zip(own["horizon"], own["log_vol"], strict=True)}
        for _, own in risk.groupby("origin")
    ]
    unit = "VaR and shortfall are that day's loss; vol is the daily standard deviation over the days from it on."
    return Section("Risk", table=pd.DataFrame(rows), remarks=[unit, *remarks])


def _answers(analysis: Analysis) -> Iterator[Entry]:
    for topic, answers in groupby(analysis.answers, key=lambda answer: answer.topic):
        for answer in answers:
            heading = f"{_words(topic)}: {answer.question}"
            yield from _headed(heading, answer.statements) or [Entry(NOT_DISCUSSED, heading=heading)]


def _scenarios(analysis: Analysis) -> Iterator[Entry]:
    for found in analysis.scenarios:
        count = f", in {len(found.statements)} sentences" * (len(found.statements) > 1)
        name = _words(found.scenario) + " (expected)" * (found.status == "forecast")
        text = f"{name}{count}: price {found.price}, volatility {found.volatility}."
        yield Entry(text, [citation(found.statements[0].quote)])


def _changes(analysis: Analysis) -> Iterator[Entry]:
    for change in analysis.changes:
        quotes = ((change.quote, False), (change.before, True))
        yield Entry(change.text, [citation(quote, is_last=is_last) for quote, is_last in quotes if quote])


def _exchanges(analysis: Analysis) -> Iterator[Entry]:
    for exchange in analysis.exchanges:
        heading = f"{exchange.asked.speaker or 'An analyst'}{f' on {exchange.topic}' * bool(exchange.topic)}"
        yield Entry("", [citation(exchange.asked), *(citation(said.quote) for said in exchange.reply)], heading)


def _segments(analysis: Analysis) -> Iterator[Entry]:
    for number, segment in enumerate(analysis.segments, 1):
        heading = f"{number}. {_words(segment.topic)} ({segment.section}, {segment.start}-{segment.end})"
        yield from _headed(heading, segment.summary) or [Entry("The company said nothing in it.", heading=heading)]


def call_name(call: Transcript, market: Market) -> str:
    day = f"held {market.day(call.held_at)}" if call.held_at else "no date"
    title = call.title or call.company or call.place
    if call.company and call.company.split()[0].casefold() not in title.casefold():
        title = f"{call.company}: {title}"
    return f"{title} ({', '.join(filter(None, [call.ticker, day]))})"


def call_page(analysis: Analysis, market: Market, risk: Section, no_previous: str) -> Page:
    def section(title: str, entries: Iterable[Entry], if_none: str, *remarks: str) -> Section:
        found = list(entries)
        return Section(title, found, remarks=remarks if found else [if_none])

    last = analysis.previous and call_name(analysis.previous, market)
    unchanged = f"No change was found from {last}." if last else no_previous
    sections = [
        Section("Summary", [entry_of(bullet) for bullet in analysis.bullets]),
        section("Since the last call", _changes(analysis), unchanged, f"The last call: {last}."),
        risk,
        section("Scenarios", _scenarios(analysis), "None of the bank's scenarios was described.", EFFECTS),
        section("Questions", _answers(analysis), "The bank has no questions."),
        section("Analysts' questions, and the replies", _exchanges(analysis), "No analyst's question was found."),
        Section("Segments", list(_segments(analysis))),
    ]
    tone = "Tone {tone:+.2f}, from -1 to 1; {uncertainty:.1f} words of uncertainty in 1,000.".format(**analysis.tone)
    subtitle = f"{tone} After each quotation come its speaker and its offsets in the call's text."
    return Page(call_name(analysis.transcript, market), subtitle, sections, analysis.notes)


def transcript_html(analysis: Analysis) -> str:
    """The call itself, with a mark at each sentence that is quoted."""
    text, parts = analysis.text, ["<h2>Transcript</h2>"]
    spans = sorted({(row["start"], row["end"]) for row in analysis.rows() if row["evidence"] and row["call"] == "this"})
    for turn in analysis.transcript.turns or [Turn(0, len(text), None, None, None, "presentation")]:
        role = f" <small>{turn.role}</small>" * (turn.role in ("executive", "analyst"))
        parts.append(f"<h3>{escape(turn.speaker)}{role}</h3>" if turn.speaker else "")
        parts.append('<p class="spoken">')
        at = turn.start
        for start, end in (span for span in spans if turn.start <= span[0] < turn.end):
            parts.append(f'{escape(text[at:start])}<span id="at-{start}">{escape(text[start:end])}</span>')
            at = end
        parts.append(f"{escape(text[at : turn.end])}</p>")
    return "".join(parts)
