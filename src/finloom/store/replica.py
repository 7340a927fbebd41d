"""A private copy of a store, on which queries are quick and hold up no writer."""

import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from finloom.schema.errors import StoreError
from finloom.store.database import Connection, Database, literal, scratch_connection
from finloom.store.moment import Moment
from finloom.store.session import Session
from finloom.store.source import SUFFIXES, stamp
from finloom.store.workspace import Definition, Workspace, definitions
from finloom.store.writer import SOURCE_TABLES

ROW_GROUP = 8192  # DuckDB passes over a whole group of rows or none of it
# Each table after those that it is made from, with the order that lets a query pass over most of it. `prepared.sql`
# says how to read those that grow with time.
PREPARED = {
    **dict.fromkeys(["listings", "listed_tickers", "listed_names", "listed_securities", "listed_companies"], "ALL"),
    **dict.fromkeys(["year_ends", "closes", "link_corrections", "merged", "companies"], "ALL"),
    **dict.fromkeys(["sightings", "known_tickers", "voted_names", "prices"], "ticker"),
    **dict.fromkeys(["document_details", "first_sightings", "tagged_days", "assumed_documents"], "known_at"),
    **dict.fromkeys(["dated_mentions", "spellings"], "key"),
    **dict.fromkeys(["sector_changes", "table_names", "no_edges", "periods", "large_moves", "unequal_bars"], "ALL"),
    "counted_spellings": "basis, type",
    "filed_edges": "is_filed_again, object_type = 'concept', filed_under",
}
VERSIONED = ("counted_spellings", "filed_edges")  # each version is linked as of its own date
# These are derived for each date, unless the stored table of that name is empty: planning them takes time even then.
UNLESS_EMPTY = ("actions", "earnings", "fundamentals", "series")
# Rejections are the one thing that a replica can take in, so that they need no new one.
OWN = {"rejections": Definition("VIEW", "FROM memory.all_rejections")}
# What tells apart the rows of every other table. Readings change only with their text's reader.
CONTENTS = {
    **dict.fromkeys(SOURCE_TABLES, "row_id, ingested_at"),
    **dict.fromkeys(["datings", "link_corrections", "reader_settings"], "recorded_at"),
    "texts": "text_id, reader",
    "origins": "row_id, path",
}


def _same_contents(one: Connection, other: Connection) -> bool:
    counts = [f"SELECT count(*) FROM stored.{table}" for table in CONTENTS]
    digests = [f"SELECT sum(hash({columns})) FROM stored.{table}" for table, columns in CONTENTS.items()]
    return all(one.execute(query).fetchall() == other.execute(query).fetchall() for query in counts + digests)


class Replica:
    """Many threads can read it at once, and quickly when `prepare` has ended."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock, self._filled = database, threading.Lock(), dict[str, bool]()
        self._kept: dict[Hashable, pa.Table] = {}
        self._idle: deque[Workspace] = deque(maxlen=8)
        self._prepared, self._is_outdated = OWN, False
        with self._failing_clearly():
            self._folder = Path(tempfile.mkdtemp(prefix="finloom-"))
            self.remove_files = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            self._root = scratch_connection(str(self._folder / "spill"))
            with database.connect() as connection:
                self._take_rejections(connection)
                for suffix in SUFFIXES:
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{database.path}{suffix}", self._folder / f"copy{suffix}")
            self._root.execute(f"ATTACH {literal(self._folder / 'copy')} AS stored (TYPE duckdb, READ_ONLY)")
        self._unlink("copy")

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except (OSError, duckdb.OperationalError, duckdb.FatalException) as error:
            raise StoreError(f"{self._database.name}: its copy in {tempfile.gettempdir()} failed ({error}).") from None

    def _unlink(self, name: str) -> None:
        """An open file needs no name, except on Windows, and without one it goes even if the process is killed."""
        for suffix in SUFFIXES:
            with suppress(OSError):
                (self._folder / f"{name}{suffix}").unlink()

    def _cursor(self) -> Connection:
        return self._root.cursor().execute("SET TimeZone = 'UTC'")

    def _take_rejections(self, store: Connection) -> None:
        with self._cursor() as cursor:
            cursor.register("given", store.sql("FROM stored.rejections").to_arrow_table())
            cursor.execute("CREATE OR REPLACE TABLE memory.all_rejections AS FROM given")
        self._stamp = stamp(self._database)

    def catch_up(self) -> bool:
        """Whether it now answers as the store does."""
        with self._lock:
            if not self._is_outdated and self._stamp != stamp(self._database):
                with self._database.connect() as store, self._cursor() as copy:
                    self._is_outdated = not _same_contents(store, copy)
                    self._take_rejections(store)
            return not self._is_outdated

    @property
    def is_prepared(self) -> bool:
        return self._prepared is not OWN

    @contextmanager
    def lend(self, *, prepared: bool) -> Iterator[Workspace]:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self._cursor(), filled=self._filled, kept=self._kept)
        workspace.prepared = self._prepared if prepared else OWN
        with self._failing_clearly():
            yield workspace
        self._idle.append(workspace)

    def prepare(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Run the store's own scripts over all time, for as long as it `is_wanted`."""
        moment = Moment(self._database)
        with (
            self._failing_clearly(),
            self._cursor() as cursor,
            closing(Session(Workspace(cursor, definitions("versions")), moment.market, moment.variables)) as session,
        ):
            path = literal(self._folder / "prepared")
            cursor.execute(f"ATTACH IF NOT EXISTS {path} AS prepared (TYPE duckdb, ROW_GROUP_SIZE {ROW_GROUP})")
            session.set(with_history=True)
            session.keep("dated_facts")
            tables = {name: "ALL" for name in UNLESS_EMPTY if not session.has_rows(name)} | PREPARED
            for name, order in tables.items():
                if not is_wanted():
                    return
                session.set(dated_links=name in VERSIONED)
                session.rows(f"CREATE OR REPLACE TABLE prepared.{name} AS FROM {name} ORDER BY {order}")
                session.define(name, f"FROM prepared.{name}")
                if name == "document_details":  # they need not be grouped again
                    session.define("appearances", definitions("prepared")["appearances"].body)
            cursor.execute("CHECKPOINT prepared")
        self._unlink("prepared")
        as_they_are = {name: Definition("VIEW", f"FROM prepared.{name}") for name in tables}
        self._prepared = OWN | as_they_are | definitions("prepared")
