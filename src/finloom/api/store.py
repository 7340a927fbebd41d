"""Open a store, add files to it and forecast from it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finloom.api.view import View
from finloom.cluster.connection import connect
from finloom.schema.clock import When
from finloom.store import corrections
from finloom.store.database import Database
from finloom.store.forget import forget
from finloom.store.writer import Said

if TYPE_CHECKING:
    from pandas import DataFrame

    from finloom.ingest.ingest import IngestSummary
    from finloom.ingest.pull.pull import PullSummary
    from finloom.sources.walk import Input

AnyPath = str | os.PathLike[str]


class Store(View):
    """A view of all that is stored, to which files can be added. It holds no connection between calls."""

    def ingest(
        self,
        *paths: "Input",
        kind: str | None = None,
        columns: Mapping[str, str] | None = None,
        tz: str | None = None,
        known_at: When | None = None,
        ticker: str | None = None,
        tickers_as_of: When | None = None,
        scale: str | None = None,
        date_format: str | None = None,
        encoding: str | None = None,
        ontology: AnyPath | None = None,
        entity_model: str | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        progress: Callable[[float, int], None] | None = None,
    ) -> "IngestSummary":
        """Add files, folders, archives and DataFrames. Rows that cannot be read are logged and listed in the summary.

        `columns` maps Finloom's name for a column to the file's. `tz` is the zone of times that have none, and
        `known_at` the time of rows that have none. `ticker` is for rows that name none, `tickers_as_of` the
        day on which a vendor's tables were saved, and `scale` the unit of statements that give none,
        such as "millions". `progress` is called with the share done and the documents so far.
        `ontology` and `entity_model` are as in `reread`. `cluster` is the address of a Ray cluster to read on.
        """
        from finloom.ingest.ingest import ingest
        from finloom.sources.options import SourceOptions
        from finloom.sources.walk import Walk

        options = SourceOptions(kind, columns or {}, date_format, encoding, self.market.zone, ticker, scale)
        said = Said.of(self.market, tz, known_at, tickers_as_of)
        walk = Walk(paths)
        with connect(cluster) as joined:
            self._set_reader(ontology, entity_model)
            return ingest(self.database, walk, options, said=said, workers=workers, cluster=joined, progress=progress)

    def pull(
        self,
        kind: str,
        *names: str,
        contact: str | None = None,
        since: When | None = None,
        forms: Sequence[str] = (),
        folder: AnyPath | None = None,
        base_url: str | None = None,
        workers: int | None = None,
        progress: Callable[[float, int], None] | None = None,
        on_fetch: Callable[[str], None] | None = None,
    ) -> "PullSummary":
        """Fetch and ingest the new `companies`, `filings`, `fundamentals`, `prices` or `feeds`.

        `names` are tickers, CIKs or addresses; with none, those pulled before. The SEC requires a `contact`: your name
        and e-mail address. Files are kept in `folder`, by default beside the store, and `on_fetch` is told of each.
        """
        from finloom.ingest.pull.pull import Request, pull

        day = None if since is None else self.market.day(since)
        request = Request(kind, names, contact, day, [forms] if isinstance(forms, str) else forms, base_url)
        path = Path(folder).expanduser() if folder else self.database.path.with_suffix(".downloads")
        return pull(self, request, path, lambda new: self.ingest(*new, workers=workers, progress=progress), on_fetch)

    def _set_reader(self, ontology: AnyPath | None, entity_model: str | None) -> None:
        from finloom.api.reading import reader_settings

        corrections.set_reader_settings(self.database, reader_settings(self.reader_settings(), ontology, entity_model))

    def reread(
        self,
        *,
        ontology: AnyPath | None = None,
        entity_model: str | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        progress: Callable[[float, int], None] | None = None,
    ) -> int:
        """Read again the texts that another reader or ontology read, and return how many. Corrections stay.

        `ontology` is a TOML file of additions, and `entity_model` a Hugging Face name or folder. The store keeps both
        for later texts; "" clears one.
        """
        from finloom.ingest.reread import reread

        with connect(cluster) as joined:
            self._set_reader(ontology, entity_model)
            return reread(self.database, workers=workers, cluster=joined, progress=progress)

    def forget(self, source: AnyPath, *, dry_run: bool = False) -> dict[str, int]:
        """Remove what came from a file, a folder or an archive, or from a source by its name, and count the rows.

        A row that another file also gave stays. Saved fits go too, as they may have learned from it.
        """
        from finloom.forecast.fits import saved_folder

        removed = forget(self.database, os.fspath(source), dry_run=dry_run)
        if not dry_run and saved_folder(self).exists():
            shutil.rmtree(saved_folder(self))
        return removed

    def link(self, name: str, ticker: str | None, *, undo: bool = False) -> None:
        """Say which ticker a name means at every date or, with None, that it means none."""
        corrections.link(self.database, name, ticker, undo=undo)

    def merge(self, entity: str, into: str | None = None, *, undo: bool = False) -> dict[str, str]:
        """Make an entity that has no ticker part of another at every date, and return the ids of both."""
        return corrections.merge(self, entity, into, undo=undo)

    def reject(self, fact_id: str, *, undo: bool = False) -> None:
        """Keep a fact, by the `fact_id` that `facts` gives, out of every view."""
        corrections.reject(self, fact_id, undo=undo)

    def forecast(
        self,
        task: str,
        *about: str,
        as_of: When | None = None,
        model: object = "auto",
        features: Sequence[str] = (),
        without: Sequence[str] = (),
        window: int | None = None,
        reasons: bool = True,
        progress: Callable[[str], None] | None = None,
        **options: Any,
    ) -> "DataFrame":
        """Forecast from what was known at `as_of`, by default now. `about` narrows it, as to some tickers.

        `reasons` adds columns that say why. For the rest, see `finloom.evaluate`.
        """
        from finloom.api.tasks import task_named
        from finloom.forecast.live import forecast
        from finloom.forecast.plan import Plan

        view = self.as_of(datetime.now(UTC) if as_of is None else as_of)
        plan = Plan.of(task_named(task, options), model, features, without, window, progress)
        return forecast(view, plan, about, reasons)


def open(path: AnyPath = "market.finloom", *, market: str | None = None, create: bool = True) -> Store:
    """Open a store, creating it if need be. `market` is an ISO 10383 code, XNYS unless given when it is created."""
    return Store(Database(path, market=market, create=create))
