"""Find a call's transcript, and that of the call before it, in a file or in a view."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from finloom.calls.analysis import Transcript
from finloom.schema.clock import Market
from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Table, Turn
from finloom.schema.names import name_key, ticker_key
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.text.dating import instant_of
from finloom.sources.text.turns import find_turns
from finloom.sources.walk import Walk
from finloom.store.view import View

# Two transcripts closer than this are of one call, or of one quarter's results.
LEAST_GAP = timedelta(days=21)
MOST_DOCUMENTS = 10_000


def _usable(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """In a layout whose speakers were not told apart, all seems to be the operator's."""
    return () if all(turn.role == "operator" for turn in turns) else turns


def _transcript(document: Document, place: str, market: Market) -> Transcript:
    held_at = document.published and market.instant(instant_of(document.published, market.zone, document.zone))
    ticker = document.tickers[0] if len(document.tickers) == 1 else None
    turns = document.turns or find_turns(document.text)
    return Transcript(place, document.text, _usable(turns), document.title, ticker, document.company, held_at)


def read_transcripts(path: str | os.PathLike[str], market: Market, encoding: str | None) -> list[Transcript]:
    """Every text in a file, a folder or an archive."""
    found = []
    for item in Walk([path]).read(
        partial(read_file, options=SourceOptions(encoding=encoding, market_zone=market.zone))
    ):
        if isinstance(item, Problem):
            raise InputError(str(item))
        if not isinstance(item, Table):
            found.append(_transcript(item, os.fspath(path), market))
        if len(found) > MOST_DOCUMENTS:
            raise InputError(f"{path}: it has over {MOST_DOCUMENTS:,} texts. Ingest it, and name a ticker instead.")
    if not found:
        raise InputError(f"{path}: it holds no transcript.")
    return found


def latest_two(
    calls: Sequence[Transcript], ticker: str | None, until: datetime | None
) -> tuple[Transcript, Transcript | None]:
    """The one call of a file; or, of several, one company's latest and the one before it, or None."""
    place, ticker = calls[0].place, ticker and ticker_key(ticker)
    if len(calls) == 1:
        calls = [replace(calls[0], ticker=ticker or calls[0].ticker)]
    calls = [call for call in calls if ticker in (None, call.ticker)]
    issuers = {call.ticker or name_key(call.company or "") for call in calls}
    if len(calls) > 1 and (len(issuers) > 1 or not all(issuers) or not all(call.held_at for call in calls)):
        raise InputError(
            f"{place}: it holds {len(calls):,} texts that are not one company's dated calls. "
            "Name one call's file, or choose a company with --ticker."
        )
    dated = [(call.held_at, call) for call in calls if call.held_at and not (until and call.held_at > until)]
    if not dated and (not calls or calls[0].held_at):
        raise InputError(f"{place}: it has no call{f' of {ticker}' * bool(ticker)}{' held by then' * bool(calls)}.")
    if not dated:
        return calls[0], None
    dated.sort(key=lambda pair: pair[0])
    held_at, latest = dated[-1]
    return latest, next((call for at, call in reversed(dated) if at <= held_at - LEAST_GAP), None)


def _stored(view: View, row: Any) -> Transcript:
    text, turns = view.transcript(int(row.text_id))
    title, ticker, name = (words if isinstance(words, str) else None for words in (row.title, row.ticker, row.name))
    held_at = row.started_at.to_pydatetime() if row.is_dated else None
    return Transcript(ticker or row.company, text, _usable(turns), title, ticker, name, held_at)


def stored_call(
    view: View, entity: str, *, text_id: int | None = None, before: datetime | None = None
) -> Transcript | None:
    """A company's latest call in the view, a dated one if it has any; or its last dated one well `before` a time."""
    calls = view.calls(entity).sort_values(["is_dated", "known_at", "text_id"])
    if text_id is not None:
        calls = calls[calls["text_id"] == text_id]
    if before is not None:
        calls = calls[calls["is_dated"] & (calls["known_at"] <= before - LEAST_GAP)]
    return next((_stored(view, row) for row in calls.tail(1).itertuples()), None)
