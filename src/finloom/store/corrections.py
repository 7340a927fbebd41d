"""What a user says of names, facts and the reader. It is kept apart from readings, so it outlives them."""

from datetime import UTC, datetime

from finloom.schema.errors import InputError, NotFound, UsageError
from finloom.schema.names import name_key, ticker_key
from finloom.schema.records import ReaderSettings
from finloom.store import browsing
from finloom.store.database import Database
from finloom.store.merges import key_of
from finloom.store.view import View


def _record(database: Database, table: str, *values: object) -> None:
    with database.connect(write=True) as connection:
        connection.execute(f"INSERT INTO stored.{table} VALUES (?{', ?' * len(values)})", [datetime.now(UTC), *values])


def link(database: Database, name: str, ticker: str | None, *, undo: bool) -> None:
    if not name.strip() or (ticker is not None and not ticker_key(ticker)):
        raise InputError("A name and its ticker cannot be empty.")
    _record(database, "link_corrections", name_key(name), ticker and ticker_key(ticker), not undo)


def _unmerge(view: View, entity: str) -> dict[str, str]:
    with view.session() as session:
        merges = session.table("FROM merges ORDER BY recorded_at DESC").to_pylist()
    for row in merges:
        if entity == row["merged_id"] or key_of(row["merged_id"]) in (name_key(entity), name_key(entity, "person")):
            _record(view.database, "link_corrections", f"= {row['merged_id']}", None, False)
            return {"entity": row["merged_id"], "into": row["into_id"]}
    raise NotFound(f"{entity!r} is not merged into anything. The SQL table corrections lists the merges.")


def merge(view: View, entity: str, into: str | None, *, undo: bool) -> dict[str, str]:
    if undo:
        return _unmerge(view, entity)
    if into is None:
        raise UsageError(f"Say what {entity!r} is to be merged into, or undo its merge.")
    one, other = (browsing.entity(view, words, alone=True) for words in (entity, into))
    kinds = {one["type"], other["type"]} - {None}
    if one["entity"] == other["entity"]:
        raise InputError(f"{entity!r} and {into!r} are one entity already: {one['entity']}.")
    if one["ticker"] or one["entity"].startswith("cik:"):
        remedy = "`finloom link` corrects a name's ticker" if other["ticker"] else "Merge the other into it"
        raise InputError(f"{entity!r} is the company {one['entity']}, whose prices and figures cannot move. {remedy}.")
    if len(kinds) > 1 or kinds & {"concept", "sector"}:
        raise InputError(
            f"{entity!r} ({one['type']}) and {into!r} ({other['type']}) cannot be merged. Both must be organizations, "
            "people, products or places."
        )
    _record(view.database, "link_corrections", f"= {one['entity']}", other["entity"], True)
    return {"entity": one["entity"], "into": other["entity"]}


def reject(view: View, fact_id: str, *, undo: bool) -> None:
    if not view.has_fact(fact_id):
        raise NotFound(f"No fact has the id {fact_id!r}. `finloom facts` shows each fact's id.")
    _record(view.database, "rejections", fact_id, not undo)


def set_reader_settings(database: Database, settings: ReaderSettings) -> None:
    if settings != View(database).reader_settings():
        _record(database, "reader_settings", *settings)
