"""A store as the server holds it: quick views of any date, and slow answers worked out once."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from pandas import DataFrame

from finloom.api.plain import as_json, rows_of
from finloom.api.store import Store
from finloom.api.tasks import TASKS
from finloom.api.view import View
from finloom.graph.archive import Archive
from finloom.graph.entities import Entities
from finloom.graph.facts import Facts
from finloom.graph.network import Network
from finloom.graph.standing import read_facts
from finloom.schema.errors import InputError, NotEnoughData, NotFound, StoreError, check_choice
from finloom.schema.names import ticker_key
from finloom.store.mirror import Mirror, pinned
from finloom.store.questions import no_such_name
from finloom.store.replica import Replica
from finloom.store.source import stamp
from finloom.store.view import View as StoreView
from finloom.web.forecaster import Forecaster
from finloom.web.jobs import Jobs
from finloom.web.reports import saved_reports

T = TypeVar("T")
LONGEST_PASTE = 100_000


def check_named(view: View, entity: str) -> None:
    """`NotFound` if the store never names it, at the view's date or later."""
    if not view.whole().identify(entity)[0]:
        raise NotFound(no_such_name(view, entity))


def ticker_of(view: View, entity: str) -> str | None:
    """A ticker is itself, as GOOGL is not GOOG, and a name has that of its day. `NotFound` if it is never named."""
    ids, ticker = view.identify(entity)
    if not ids:
        check_named(view, entity)
    return ticker if ticker in (None, ticker_key(entity)) else view.entity(entity)["ticker"]


class Explorer:
    """`reports` is the folder of saved reports, by default that of the store."""

    def __init__(self, store: Store, reports: Path | None = None) -> None:
        self._archives = WeakKeyDictionary[Replica, Archive]()

        def archive(replica: Replica) -> None:
            self._archives[replica] = Archive(pinned(store, replica))

        self.mirror, self._reports = Mirror(store.database, archive), reports or store.database.path.parent
        self.store = replace(store, source=self.mirror.source)
        self._overviews, self._networks = Jobs(kept=64), Jobs(kept=2)
        # Links take minutes to fit on a large store, which must not keep the next company's risk waiting.
        self._forecaster, self._linker = Forecaster(store.database.path), Forecaster(store.database.path)

    def close(self) -> None:
        for part in (self.mirror, self._forecaster, self._linker):
            part.close()

    def view(self, as_of: str | None = None) -> View:
        return self.store.as_of(as_of) if as_of else self.store

    def _slowly(self, jobs: Jobs, question: Hashable, view: View, work: Callable[[], T]) -> T:
        """A correction makes it another question, so that no answer from before it is ever given."""
        taken = stamp(self.store.database)
        return jobs.answer((question, view.instant, as_json(list(rows_of(view.corrections())))), taken, work)

    def _copy(self) -> Replica | None:
        """A long query on the store itself would hold up an ingest, and every request behind that."""
        try:
            return self.mirror.copied()
        except StoreError:
            return None

    def info(self, as_of: str | None = None) -> dict[str, Any]:
        view = self.view(as_of)
        return self._slowly(self._overviews, "info", view, lambda: pinned(view, self._copy()).info())

    def _read(self, view: StoreView, concepts: bool) -> tuple[Facts, Entities]:
        archive = (replica := self._copy()) and self._archives.get(replica)
        return (archive.read if archive else read_facts)(pinned(view, replica), concepts)

    def network(self, as_of: str | None = None, *, planned: bool = False, through: Sequence[str] = ()) -> Network:
        """As `View.network`. Only its facts are read from a copy, so keeping it keeps no copy alive."""
        return Network(self.view(as_of), planned=planned, through=through, read=self._read)

    def paths(
        self,
        one: str,
        other: str,
        as_of: str | None = None,
        *,
        hops: int = 4,
        count: int = 10,
        planned: bool = False,
        through: Sequence[str] = (),
    ) -> DataFrame:
        work = partial(self.network, as_of, planned=planned, through=through)
        network = self._slowly(self._networks, (planned, *through), self.view(as_of), work)
        return network.paths(one, other, hops=hops, count=count)

    def _apart(self, forecaster: Forecaster, question: Hashable, view: View, work: Callable[[Store], T]) -> T:
        return self._slowly(forecaster.jobs, question, view, partial(forecaster.run, work))

    def forecast(self, task: str, about: str | None = None, as_of: str | None = None) -> DataFrame:
        check_choice("task", task, TASKS)
        view = self.view(as_of)
        if about:
            # A stance can be on any asset, such as BTC-USD, and not only on an entity.
            with suppress(NotFound) if task == "stance" else nullcontext():
                about = ticker_of(view, about) or about
        # One stock's place takes a ranking of all, which then serves every stock.
        asked = (about,) if about and task != "ranking" else ()

        def work(store: Store) -> DataFrame:
            if task == "stance":  # its arguments are files, which a request must never name
                return store.forecast(task, as_of=as_of or None, asset=about)
            return store.forecast(task, *asked, as_of=as_of or None)

        frame = self._apart(self._linker if task == "links" else self._forecaster, (task, asked), view, work)
        if about and not asked and (frame := frame[frame["ticker"] == about]).empty:
            raise NotEnoughData(f"{about} is not among the stocks that were ranked then.")
        return frame

    def call(self, entity: str, text_id: int | None = None, as_of: str | None = None) -> dict[str, Any]:
        """The analysis of a company's latest call, or of the one with that id, with its risk forecast."""
        check_named(self.view(as_of), entity)

        def work(store: Store) -> dict[str, Any]:
            return (store.as_of(as_of) if as_of else store).call(entity, text_id=text_id).to_dict()

        return self._apart(self._forecaster, ("call", entity, text_id), self.view(as_of), work)

    def read(self, text: str, published_at: str | None = None) -> dict[str, Any]:
        """As `finloom.read`, with the store's own ontology and entity model."""
        from finloom.api.reading import read_with

        if len(text) > LONGEST_PASTE:
            raise InputError(f"The text is over {LONGEST_PASTE:,} characters. `finloom extract` reads longer ones.")
        return read_with(self.view().reader_settings(), text, published_at or None)

    def reports(self) -> list[dict[str, Any]]:
        return list(saved_reports(self._reports).values())

    def report(self, report_id: str) -> bytes:
        for path, report in saved_reports(self._reports).items():
            if report["id"] == report_id:
                return path.read_bytes()
        raise NotFound(f"No saved report has the id {report_id!r}. /api/reports lists them.")
