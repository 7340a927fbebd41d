"""Fetch each name's files, then ingest those that the store has not had."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from finloom.ingest.ingest import IngestSummary
from finloom.ingest.pull import edgar, feeds
from finloom.ingest.pull.client import Client, Unavailable
from finloom.ingest.pull.folder import Folder
from finloom.ingest.pull.yahoo import Yahoo
from finloom.schema.errors import InputError, UsageError, check_choice
from finloom.schema.inputs import Problem
from finloom.schema.names import ticker_key
from finloom.store.view import View

log = logging.getLogger("finloom")

KINDS = ("companies", "filings", "fundamentals", "prices", "feeds")
USUAL_SPAN = timedelta(days=365)  # of filings


@dataclass(frozen=True)
class Request:
    kind: str
    names: Sequence[str]
    contact: str | None
    since: date | None
    forms: Sequence[str]
    base_url: str | None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, KINDS)
        if self.since and self.kind not in ("filings", "prices"):
            raise UsageError("--since applies only to filings and prices.")
        if self.forms and self.kind != "filings":
            raise UsageError("--form applies only to filings.")
        if self.base_url and feeds.host_name(self.base_url) and self.kind == "feeds":
            raise UsageError("--base-url does not apply to feeds, whose addresses are given whole.")
        self.checked_contact(self.names)

    def checked_contact(self, names: Sequence[str]) -> str | None:
        is_sec = [feeds.is_sec(url) for url in names] if self.kind == "feeds" else [self.kind != "prices"]
        return edgar.checked_contact(self.contact or os.environ.get("FINLOOM_CONTACT")) if any(is_sec) else None


@dataclass(frozen=True)
class PullSummary:
    """`problems` are what could not be fetched. `ingest` is None if there was nothing new to ingest."""

    folder: Path
    fetched: list[Path]
    problems: list[Problem]
    ingest: IngestSummary | None

    def __str__(self) -> str:
        count = f"{len(self.fetched):,} new file{'s' * (len(self.fetched) != 1)}"
        failed = [f"Could not fetch: {len(self.problems):,}."] if self.problems else []
        return "\n".join(
            [f"Fetched {count} into {self.folder}.", *([str(self.ingest)] if self.ingest else []), *failed]
        )


def _stored_days(view: View, tickers: Sequence[str]) -> dict[str, tuple[date, date]]:
    days = view.prices(tickers[0] if len(tickers) == 1 else None).groupby("ticker")["date"].agg(["min", "max"])
    return {
        ticker: (date.fromisoformat(str(first)[:10]), date.fromisoformat(str(last)[:10]))
        for ticker, first, last in days.itertuples()
    }


def _fetcher(
    view: View, request: Request, names: Sequence[str], client: Client, folder: Folder
) -> Callable[[str], object]:
    contact, base_url = request.checked_contact(names), request.base_url and request.base_url.rstrip("/")
    now = datetime.now(UTC)
    if request.kind == "feeds":
        return lambda url: feeds.pull_feed(client, folder, url, contact)
    if request.kind == "prices":
        yahoo, stored = Yahoo(folder, view.market, base_url), _stored_days(view, names)
        return lambda ticker: yahoo.pull(ticker, request.since, stored.get(ticker), now)
    sec = edgar.Edgar(client, folder, contact or "", base_url)
    if request.kind == "companies":
        return lambda name: sec.company(name) if request.names else sec.ciks
    if request.kind == "fundamentals":
        return sec.fundamentals

    def filings(name: str) -> None:
        # A name keeps its first day and forms, so that a later pull leaves no gap and a stopped one goes on.
        asked = folder.record["asked"]["filings"][name]
        asked["since"] = str(request.since or asked.get("since") or now.date() - USUAL_SPAN)
        asked["forms"] = [form.strip().upper() for form in request.forms] or asked.get("forms", edgar.FORMS)
        sec.filings(name, date.fromisoformat(asked["since"]), asked["forms"])

    return filings


def _fetch(view: View, request: Request, folder: Folder) -> None:
    asked = folder.record["asked"].setdefault(request.kind, {})
    names = [name.strip() if request.kind == "feeds" else ticker_key(name) for name in request.names if name.strip()]
    names = list(dict.fromkeys(names)) or (["the company list"] if request.kind == "companies" else list(asked))
    if not names:
        wanted = "addresses" if request.kind == "feeds" else "tickers"
        raise UsageError(f"Name the {wanted} whose {request.kind} to pull. After that, naming none pulls them again.")
    is_new = {name: name not in asked for name in names}
    asked |= {name: asked.get(name, {}) for name in names}
    with closing(Client()) as client:
        fetch = _fetcher(view, request, names, client, folder)
        for number, name in enumerate(names, 1):
            try:
                fetch(name)
            except InputError as error:
                is_down = isinstance(error, Unavailable) and request.kind != "feeds"
                left = f" {len(names) - number:,} more were not tried." if is_down and number < len(names) else ""
                folder.problems.append(Problem(name, None, f"{error}{left}"))
                if is_down:
                    return
                if is_new[name]:  # a mistyped name must not fail every later pull
                    del asked[name]


def pull(
    view: View,
    request: Request,
    path: Path,
    ingest: Callable[[list[Path]], IngestSummary],
    progress: Callable[[str], None] | None,
) -> PullSummary:
    folder = Folder(path, datetime.now(ZoneInfo(view.market.zone)).date(), progress)
    with folder.opened():
        _fetch(view, request, folder)
        for problem in folder.problems:
            log.warning(str(problem))
        # The record says which files were ingested to their end, and the store which of those it still has.
        done, held = set(folder.record["ingested"]), set(view.sources()["path"])
        names = {file: file.relative_to(path).as_posix() for file in folder.wanted}
        new = [file for file, name in names.items() if name not in done or os.path.abspath(file) not in held]
        summary = ingest(new) if new else None
        folder.record["ingested"] = sorted(done.union(names.values()))
    return PullSummary(path, folder.fetched, folder.problems, summary)
