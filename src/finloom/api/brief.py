"""One page on a company before its next release, from what a view knows."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import pandas as pd

from finloom.api.calls import AnyPath, forecast_risk, records
from finloom.api.notes import collected
from finloom.api.peers import RECENT, Peers
from finloom.api.plain import plain
from finloom.api.transcripts import stored_call
from finloom.calls.analysis import Transcript, as_data
from finloom.calls.bank import default_bank
from finloom.calls.summary import Statement, shortened
from finloom.forecast.risk.releases import past_moves
from finloom.report.brief import Contents, brief_page, briefs_html
from finloom.report.page import save_page
from finloom.schema.errors import FinloomError, InputError, StoreError, UsageError
from finloom.schema.ontology import ontology
from finloom.store.view import View

FACT_COLUMNS = ["known_at", "subject", "relation", "object", "status", "evidence", "source", "url", "fact_id"]
MOVE_COLUMNS = ["company", "ticker", "date", "release_time", "move"]
LASTING = [name for name, each in ontology().relations.items() if each.scenario in ("network", "acquisition")]
NOT_COMPANIES = ("person:", "place:", "product:", "concept:", "sector:", "index:")
WITHOUT_CALL = timedelta(days=90)
MOST_MOVES = 8


class Brief(Contents):
    """The outcome of `View.brief`. `facts`, `peers`, `moves` and `risk` are DataFrames."""

    def __repr__(self) -> str:
        return f"<Brief: {brief_page(self).title}>"

    def summary(self, width: int = 120) -> str:
        return brief_page(self).text(width)

    def to_dict(self) -> dict[str, Any]:
        tables = {"facts": self.facts, "peers": self.peers, "moves": self.moves, "risk": self.risk}
        head: dict[str, Any] = plain({name: getattr(self, name) for name in ("ticker", "name", "as_of", "since")})
        return (
            head
            | {"call": self.call and self.call.about(), "guidance": as_data(self.guidance)}
            | {name: None if rows is None else records(rows) for name, rows in tables.items()}
            | {"lacking": self.lacking, "notes": [*self.risk_notes, *self.notes]}
        )

    def to_html(self, path: AnyPath | None = None) -> str | None:
        """Write the page, one file that needs no network; with no path, return it."""
        return save_page(briefs_html([self]), path)

    def _repr_html_(self) -> str:
        return brief_page(self).display()


def _guidance(call: Transcript) -> list[Statement]:
    """Its figures, and each sentence that raises, cuts, keeps or withdraws it. With no figures, what it expects."""
    try:
        reading = call.read(default_bank())
    except InputError:
        return []
    said = [Statement(figure.text, figure.quote) for figure in reading.figures if figure.status == "forecast"]
    lines = {
        match.scenario.name: match.line for match in reversed(reading.matches) if match.scenario.topic == "guidance"
    }
    others = [shortened(line) for line in lines.values()]
    if not said:
        others += [each for answer in reading.answers() if answer.topic == "guidance" for each in answer.statements]
    quoted = {statement.quote for statement in said}
    return said + [statement for statement in dict.fromkeys(others) if statement.quote not in quoted]


def _facts_since(facts: pd.DataFrame, since: datetime) -> pd.DataFrame:
    """Each claim once, with its latest status, the newest first. An old deal or tie that is told again is not news."""
    is_retold = facts.duplicated(["subject_id", "relation", "object_id", "status"])
    is_retold &= facts.groupby(["subject_id", "relation", "object_id"])["known_at"].transform("min") <= since
    is_retold &= facts["relation"].isin(LASTING)
    recent = facts[(facts["known_at"] > since) & ~facts["is_copy"] & ~is_retold]
    recent = recent[~((recent["basis"] == "derived") & recent["predicate"].str.startswith("over ", na=False))]
    period = recent["period_to"].where(recent["object_type"] == "concept")
    is_repeat = recent.assign(period=period).duplicated(["subject_id", "relation", "object_id", "period"], keep="last")
    return recent.loc[~is_repeat, FACT_COLUMNS].iloc[::-1].reset_index(drop=True)


def _company(view: View, words: str, listed: pd.DataFrame) -> tuple[str, list[str], str | None]:
    """What to ask the view for, the company's ids and its ticker. A listed name's first words will do."""
    ids, ticker = view.identify(words)
    begun = listed["ticker"][listed["name"].fillna("").str.casefold().str.startswith(f"{words.casefold()} ")]
    if ticker is None and len(begun) == 1:
        return _company(view, str(begun.iloc[0]), listed[:0])
    if not (companies := [each for each in ids if not each.startswith(NOT_COMPANIES)]):
        raise InputError(f"The store knows no company {words!r} by then. Give a ticker that it has.")
    return ticker or words, companies, ticker


def _brief(view: View, entity: str, peers: Peers, moves: pd.DataFrame) -> Brief:
    entity, ids, ticker = _company(view, entity, peers.listed)
    with collected():  # the brief itself says what it lacks
        facts = view.facts(entity)
    call, lacking, notes = stored_call(view, entity), {}, []
    since = call.held_at if call and call.held_at else view.instant - WITHOUT_CALL
    if not (guidance := _guidance(call) if call else []):
        lacking["guidance"] = (
            "No guidance was found in the last call." if call else "No call is known by then. Ingest its transcripts."
        )
    if call and not call.held_at:
        notes.append("Its calls have no dates, so the one quoted may not be the last.")
    if (recent := _facts_since(facts, since)).empty:
        lacking["facts"] = (
            f"No fact is known since then; {len(facts):,} are known from before."
            if len(facts)
            else "No fact is known by then. Ingest dated news or filings about it."
        )
    alike, count = peers.of(ids, facts)
    if alike.empty:
        lacking["peers"] = (
            f"No peer, of {count:,} known, has results from the last {RECENT.days} days. Ingest statements or earnings."
            if count
            else "No peer is known by then. Ingest a company list with sectors, with --known-at if it has no date, "
            "or texts that name competitors."
        )
    own = moves[moves["company"].isin(ids)]
    # Of a company's share classes, the one asked for; a ticker that was renamed keeps its earlier moves.
    own = own.assign(asked=own["ticker"] == ticker).sort_values(["date", "asked"]).drop_duplicates("date", keep="last")
    if own.empty:
        lacking["moves"] = "No past release falls among its prices. Ingest prices, and earnings dates or dated calls."
    own = own[MOVE_COLUMNS[2:]].tail(MOST_MOVES).iloc[::-1].reset_index(drop=True)
    name = next(iter(peers.listed.loc[peers.listed.index.isin(ids), "name"].dropna()), ticker or entity)
    head = (ticker, name, view.instant, view.market, call, guidance, since)
    return Brief(*head, recent, alike, own, lacking=lacking, notes=notes)


def _risks(view: View, tickers: Sequence[str], **event: Any) -> Iterator[tuple[str, pd.DataFrame | str]]:
    """Each ticker's forecast, or why it has none. One forecast serves them all, unless one of them spoils it."""
    try:
        risk = forecast_risk(view, *tickers, **event)
    except (StoreError, UsageError):
        raise
    except FinloomError as error:
        alone = (found for ticker in tickers for found in _risks(view, [ticker], **event))
        yield from alone if len(tickers) > 1 else [(tickers[0], f"No forecast: {error}")]
    else:
        yield from ((ticker, risk[risk["ticker"] == ticker].reset_index(drop=True)) for ticker in tickers)


def briefs(view: View, entities: Sequence[str], with_risk: bool, **event: Any) -> list[Brief]:
    if not entities:
        raise UsageError("A brief needs a ticker.")
    if event["event"] and len(entities) > 1:
        raise UsageError("--event is the day of one company's release. Name one ticker.")
    view = view.as_of(datetime.now(UTC))
    moves = past_moves(view) if view.holds("prices") else pd.DataFrame(columns=MOVE_COLUMNS)
    peers = Peers(view, moves)
    asked = (_brief(view, entity, peers, moves) for entity in dict.fromkeys(entities))
    found = list({brief.ticker or brief.name: brief for brief in asked}.values())
    tickers = [brief.ticker for brief in found if brief.ticker]
    risks = dict(_risks(view, tickers, **event)) if with_risk and tickers and view.holds("prices") else {}
    for brief in found:
        risk = risks.get(brief.ticker or "", "No forecast: ingest its prices." if with_risk else "None was asked for.")
        if isinstance(risk, str):
            brief.lacking["risk"] = risk
        else:
            others = tuple(f"{ticker}: " for ticker in tickers if ticker != brief.ticker)
            brief.risk, brief.risk_notes = risk, [note for note in risk.attrs["notes"] if not note.startswith(others)]
    return found
