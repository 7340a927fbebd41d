"""Analyse an earnings call from a file or from a view."""

import os
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from finloom.api.plain import Row, plain, rows_of
from finloom.api.recording import checked_sound, with_recording
from finloom.api.store import Store
from finloom.api.transcripts import latest_two, read_transcripts, stored_call
from finloom.calls.analysis import COLUMNS, Analysis, Transcript, analyse
from finloom.calls.bank import load_bank
from finloom.calls.endpoint import LanguageModel
from finloom.calls.rewriting import Rewriter
from finloom.forecast.risk.releases import SAME_RELEASE
from finloom.report.calls import call_page, risk_section, transcript_html
from finloom.report.cited import Page
from finloom.report.page import save_page
from finloom.schema.clock import DEFAULT_MARKET, Market, When
from finloom.schema.errors import FinloomError, InputError, StoreError, UsageError
from finloom.store.moment import END_OF_TIME
from finloom.store.view import View

if TYPE_CHECKING:
    from pandas import DataFrame

AnyPath = str | os.PathLike[str]
STALE = 7  # days: prices that end longer before a call say little of its risk


def records(frame: "DataFrame") -> list[Row]:
    """Rows as JSON holds them."""
    return [plain(row) for row in rows_of(frame)]


@dataclass(repr=False, kw_only=True)
class Call(Analysis):
    """The outcome of `finloom.analyse_call`. See `summary()`, `to_dict()` and `statements`.

    `risk` is the forecast at the end of the call's day, or None, and `risk_notes` has its assumptions or the reason.
    """

    market: Market
    risk: "DataFrame | None" = None
    risk_notes: list[str] = field(default_factory=list)
    no_previous: str = ""

    def __repr__(self) -> str:
        return f"<Call: {self._page().title}>"

    @property
    def statements(self) -> "DataFrame":
        """A row for each statement, with its `evidence`, offsets and speaker."""
        return pd.DataFrame(self.rows(), columns=COLUMNS).astype({"start": "Int64", "end": "Int64"})

    @property
    def all_notes(self) -> list[str]:
        return [*filter(None, [self.no_previous]), *self.risk_notes, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"risk": None if self.risk is None else records(self.risk), "notes": self.all_notes}

    def _page(self) -> Page:
        return call_page(self, self.market, risk_section(self.risk, self.risk_notes), self.no_previous)

    def summary(self, width: int = 120) -> str:
        return self._page().text(width)

    def to_html(self, path: AnyPath | None = None) -> str | None:
        """Write the report, one file that needs no network; with no path, return it."""
        return save_page(self._page().html(transcript_html(self)), path)

    def _repr_html_(self) -> str:
        return self._page().display()


def forecast_risk(view: View, *tickers: str, **options: Any) -> "DataFrame":
    return Store(**vars(view)).forecast("risk", *tickers, **options)


def _risk(call: Transcript, view: View | None, sound: Path | None) -> tuple["DataFrame | None", list[str]]:
    if not call.held_at:
        return None, ["No risk forecast: the transcript has no date, so its prices cannot be told. Pass --date."]
    if view is None:
        return None, ["No risk forecast: it needs a store with the company's prices. Ingest them, and pass --store."]
    entity = call.ticker or call.company
    if not (ticker := call.ticker or (entity and view.identify(entity)[1])):
        return None, ["No risk forecast: the transcript names no ticker. Pass --ticker."]
    day = view.market.day(call.held_at)
    view = view.as_of(day)
    bars = view.prices(ticker)
    if bars.empty or (day - pd.Timestamp(bars["date"].max()).date()).days > STALE:
        return None, [f"No risk forecast: the store has no prices of {ticker} in the week to {day}. Ingest them."]
    known = f"on what was known at the end of {day}."
    if sound:
        with with_recording(view, call, ticker, sound) as hearing:
            risk = forecast_risk(hearing, ticker, model="risklabs")
        return risk, [*risk.attrs["notes"], f"The model is risklabs, {known}"]
    is_stored = (view.calls(ticker)["known_at"].map(view.market.day) == day).any()
    # A call on a day after its release is no second release.
    dates = view.earnings().merge(bars[["company"]].tail(1))["date"]
    since = (pd.Timestamp(day) - pd.to_datetime(dates)).dt.days
    is_told = is_stored or since.between(1, SAME_RELEASE).any()
    try:
        risk = forecast_risk(view, ticker, event=None if is_told else call.held_at)
    except StoreError:
        raise
    except FinloomError as error:
        return None, [f"No risk forecast: {error}"]
    notes = [note.replace("(from --event)", "(this call)") for note in risk.attrs["notes"]]
    unseen = " The call is not in the store, so the model saw its date but not its words." * (not is_stored)
    return risk, [*notes, f"The model is {risk.attrs['model']}, {known}{unseen}"]


def _previous(call: Transcript, view: View | None) -> tuple[Transcript | None, str]:
    entity = call.ticker or call.company or ""
    if view is not None and entity and call.held_at and (found := stored_call(view, entity, before=call.held_at)):
        return found, ""
    why = "the store has no earlier dated call of this company"
    why = "there is no store" if view is None else why if call.held_at else "the transcript has no date"
    return None, f"No comparison with the last call: {why}. Pass --previous FILE."


def _analysed(
    call: Transcript,
    previous: Transcript | None,
    view: View | None,
    market: Market,
    *,
    bank: AnyPath | None = None,
    llm: str | LanguageModel | None = None,
    risk: bool = True,
    audio: AnyPath | None = None,
) -> Call:
    if audio and not risk:
        raise UsageError("--audio is for the risk forecast, which --no-risk leaves out.")
    sound = checked_sound(audio) if audio else None
    model = LanguageModel(llm) if isinstance(llm, str) else llm
    reading = call.read(load_bank(bank))
    previous, no_previous = (previous, "") if previous else _previous(call, view)
    found = Call(**vars(analyse(call, reading, previous)), market=market, no_previous=no_previous)
    found.risk_notes = ["The risk forecast was not finished." if risk else "No risk forecast was asked for."]
    try:
        if risk:
            found.risk, found.risk_notes = _risk(call, view, sound)
        if model:
            Rewriter(model, reading).rewrite(found)
    except FinloomError as error:
        found.notes.append(f"It stopped early, and the rest is local: {error}")
        vars(error)["analysis"] = found
        raise
    return found


def analyse_call(
    path: AnyPath,
    *,
    store: View | None = None,
    previous: AnyPath | None = None,
    ticker: str | None = None,
    date: When | None = None,
    as_of: When | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Call:
    """Analyse the transcript in a file; of one company's several, the latest held by `as_of`. Nothing is stored.

    The last call is `previous`, or else comes from the `store`, which also gives the risk forecast. `ticker` and `date`
    stand for the transcript's own. The `options` are `bank`, a TOML file of topics, questions and scenarios; `llm`, a
    server's address or a `LanguageModel`; `audio`, a recording or a folder of clips for the model `risklabs`; and
    `risk=False`. An error of the server or of the sound has the finished work in its `analysis`.
    """
    market = store.market if store else Market.named(DEFAULT_MARKET)
    until = min(store.instant if store else END_OF_TIME, END_OF_TIME if as_of is None else market.instant(as_of))
    calls = read_transcripts(path, market, encoding)
    if date is not None and len(calls) == 1:
        calls = [replace(calls[0], held_at=market.instant(date))]
    call, last = latest_two(calls, ticker, until)
    if previous is not None:
        last, _ = latest_two(read_transcripts(previous, market, encoding), None, None)
        if call.ticker and last.ticker and call.ticker != last.ticker and not ticker:
            raise InputError(
                f"{previous}: it is a call of {last.ticker}, not {call.ticker}. If they are one, pass --ticker."
            )
        if call.held_at and last.held_at and last.held_at > call.held_at:
            raise InputError(f"{previous}: it was held after {path}, so it is not the last call. Swap them.")
    return _analysed(call, last, store and store.as_of(min(until, datetime.now(UTC))), market, **options)


def analyse_stored(view: View, entity: str, text_id: int | None, previous: AnyPath | None, **options: Any) -> Call:
    if not (call := stored_call(view, entity, text_id=text_id)):
        later = len(view.whole().calls(entity)) - len(view.calls(entity))
        remedy = f"{later:,} are known only later" if later else "ingest its transcripts"
        raise InputError(f"The store has no {'such ' * (text_id is not None)}call of {entity}; {remedy}.")
    last = None if previous is None else latest_two(read_transcripts(previous, view.market, None), None, None)[0]
    return _analysed(call, last, view, view.market, **options)
