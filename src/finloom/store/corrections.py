"""What a user says of names, facts and the reader. It is kept apart from readings, so it outlives them."""

from datetime import UTC, datetime

from finloom.schema.errors import InputError
from finloom.schema.names import name_key, ticker_key
from finloom.schema.records import ReaderSettings
from finloom.store.database import Database
from finloom.store.view import View


def _record(database: Database, table: str, *values: object) -> None:
    with database.connect(write=True) as connection:
        connection.execute(f"INSERT INTO stored.{table} VALUES (?{', ?' * len(values)})", [datetime.now(UTC), *values])


def link(database: Database, name: str, ticker: str | None, *, undo: bool) -> None:
    if not name.strip() or (ticker is not None and not ticker_key(ticker)):
        raise InputError("A name and its ticker cannot be empty.")
    _record(database, "link_corrections", name_key(name), ticker and ticker_key(ticker), not undo)


def reject(database: Database, fact_id: str, *, undo: bool) -> None:
    if not View(database).has_fact(fact_id):
        raise InputError(f"No fact has the id {fact_id!r}. `finloom facts` shows each fact's id.")
    _record(database, "rejections", fact_id, not undo)


def set_reader_settings(database: Database, settings: ReaderSettings) -> None:
    if settings != View(database).reader_settings():
        _record(database, "reader_settings", *settings)
