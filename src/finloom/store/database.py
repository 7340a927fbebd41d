"""Create and open the store's file. Connections are short, because DuckDB allows one writer or many readers."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import astuple
from importlib.resources import files
from pathlib import Path

import duckdb
from filelock import FileLock

from finloom.schema.clock import DEFAULT_MARKET, Market
from finloom.schema.errors import StoreError

Connection = duckdb.DuckDBPyConnection

FORMAT_VERSION = 1
STORAGE_VERSION = "v1.4.0"
WRITER_MEMORY, READER_MEMORY = "1GB", "4GB"  # beyond these, DuckDB spills to disk what it can
PATIENCE = 600  # seconds to wait for other programs
FAILURES = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, duckdb.OutOfMemoryException)
# File locks belong to a process, so its own threads must take turns.
_THREAD_TURNS: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
# A store and the copy that is read in its place during an audit (futures.py).
STAND_IN: ContextVar[tuple[Path, Path] | None] = ContextVar("stand_in", default=None)


def script(name: str) -> str:
    return files("finloom.store").joinpath("sql", name).read_text(encoding="utf-8")


def literal(text: object) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def scratch_connection(temp_directory: str = "", memory: str = READER_MEMORY) -> Connection:
    """An empty database in memory that works in UTC and downloads nothing."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": memory,
            "temp_directory": temp_directory,
        }
    )
    # In Jupyter without ipywidgets the bar is off, and DuckDB refuses to set it at all.
    if connection.execute("SET TimeZone = 'UTC'; SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")
    return connection


class Database:
    """The store's file, attached as `stored` to each connection."""

    def __init__(self, path: str | os.PathLike[str], *, market: str | None = None, create: bool = True) -> None:
        self.name, self.path = os.fspath(path), Path(path).expanduser().resolve()
        if not self.path.exists():
            if not create:
                raise StoreError(f"{self.name}: there is no store here. Run `finloom ingest`, or pass --store.")
            self._create(Market.named(market or DEFAULT_MARKET))
        self.market = self._read_market()
        if market and market.upper() != self.market.code:
            raise StoreError(f"{self.name}: its market is {self.market.code}. Use another store for {market}.")

    def _turnstile(self) -> FileLock:
        return FileLock(f"{self.path}.lock")

    def _create(self, market: Market) -> None:
        """Build the file under another name, so that a store is never seen half made."""
        draft = Path(f"{self.path}.new")
        try:
            with self._turnstile():
                if self.path.exists():
                    return
                for leftover in (draft, Path(f"{draft}.wal")):
                    leftover.unlink(missing_ok=True)
                with scratch_connection() as connection:
                    connection.execute(f"ATTACH {literal(draft)} AS stored (STORAGE_VERSION '{STORAGE_VERSION}')")
                    connection.execute("USE stored;" + script("tables.sql"))
                    connection.execute("INSERT INTO meta VALUES (?, ?, ?, ?, ?)", [FORMAT_VERSION, *astuple(market)])
                    connection.execute("CHECKPOINT stored")  # closing does this too, but is silent if the disk is full
                draft.replace(self.path)
        except (OSError, *FAILURES) as error:
            raise StoreError(f"{self.name}: the store cannot be created ({error}).") from None

    def _read_market(self) -> Market:
        try:
            with self.connect() as connection:
                [(version,)] = connection.execute("SELECT format_version FROM stored.meta").fetchall()
                if version > FORMAT_VERSION:
                    raise StoreError(
                        f"{self.name}: a newer Finloom wrote this store (format {version}; this one reads up to "
                        f"{FORMAT_VERSION}). Upgrade Finloom."
                    )
                [market] = connection.execute("SELECT market, zone, opens_at, closes_at FROM stored.meta").fetchall()
        except (duckdb.CatalogException, duckdb.BinderException, ValueError):
            raise StoreError(f"{self.name}: this is a database, but not a Finloom store.") from None
        return Market(*market)

    def _attach(self, connection: Connection, write: bool) -> None:
        deadline, stand_in = time.monotonic() + PATIENCE, STAND_IN.get()
        path = stand_in[1] if stand_in and stand_in[0] == self.path and not write else self.path
        while True:
            try:
                connection.execute(f"ATTACH {literal(path)} AS stored (TYPE duckdb, READ_ONLY {not write})")
                return
            except duckdb.Error as error:
                is_busy = "Could not set lock" in str(error) or "already open" in str(error)
                if not is_busy:
                    raise StoreError(f"{self.name}: it cannot be opened as a Finloom store ({error}).") from None
                if time.monotonic() > deadline:
                    raise StoreError(f"{self.name}: another program keeps the store open ({error}).") from None
                time.sleep(0.02)

    @contextmanager
    def connect(self, *, write: bool = False) -> Iterator[Connection]:
        """A connection; if it writes, one transaction, committed whole or not at all.

        Everyone passes a turnstile to open the file. A writer waits for readers while holding it, so that new readers
        cannot keep the writer out for ever.
        """
        may_write_beside = os.access(self.path.parent, os.W_OK)
        spill = f"{self.path}.tmp{os.getpid()}" if may_write_beside else ""
        try:
            with (
                _THREAD_TURNS[self.path],
                ExitStack() as turnstile,
                scratch_connection(spill, WRITER_MEMORY if write else READER_MEMORY) as connection,
            ):
                if may_write_beside:
                    turnstile.enter_context(self._turnstile())
                self._attach(connection, write)
                if write:
                    connection.begin()
                    yield connection
                    connection.commit()
                else:
                    turnstile.close()
                    yield connection
        except FAILURES as error:
            raise StoreError(f"{self.name}: {error}. What was stored before is intact.") from None
        except (RuntimeError, duckdb.InvalidInputException) as error:
            # DuckDB passes on a Ctrl-C as one of these: in a query, or while it reads an Arrow table.
            if str(error) == "Query interrupted" or "failed: KeyboardInterrupt" in str(error):
                raise KeyboardInterrupt from None
            raise
