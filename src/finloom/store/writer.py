"""Add a batch of source rows and readings to the store in one transaction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from finloom.schema.clock import Market, When, check_zone
from finloom.schema.copies import copy_key
from finloom.schema.inputs import ISSUER_GENRES, Document, Table
from finloom.schema.names import name_key
from finloom.schema.records import Mention, Readings
from finloom.store.database import Connection, Database
from finloom.store.hashing import row_ids

Rows = list[tuple[Any, ...]]
SOURCE_TABLES = (
    *("sightings", "turns", "prices", "fundamentals", "earnings", "actions", "series"),
    *("companies", "renames", "memberships", "given_facts"),
)
# Texts come last, as the others are added only for a new text.
READ_TABLES = ("mentions", "aliases", "unmapped", "facts", "texts")
# The source rows that a user's --tz, --known-at and --tickers-as-of apply to.
SETTLED_BY = {
    "zone": {
        **dict.fromkeys(["sightings", "fundamentals", "actions", "series", "given_facts"], "NOT in_utc"),
        "earnings": "clock IS NOT NULL OR NOT in_utc",
    },
    "backdated_to": {
        **dict.fromkeys(["sightings", "given_facts"], "stated_at IS NULL"),
        "companies": "saved_on IS NULL",
    },
    "tickers_as_of": dict.fromkeys(["prices", "fundamentals", "earnings", "actions", "memberships"], "true"),
}


class Said(NamedTuple):
    """What a user says of all the rows of one ingest."""

    zone: str | None = None
    backdated_to: datetime | None = None
    tickers_as_of: date | None = None

    @classmethod
    def of(cls, market: Market, tz: str | None, known_at: When | None, tickers_as_of: When | None) -> "Said":
        return cls(
            None if tz is None else check_zone(tz),
            None if known_at is None else market.instant(known_at),
            None if tickers_as_of is None else market.day(tickers_as_of),
        )


@dataclass
class Batch:
    """Documents and tables, each with the path that it came from. `readings` holds the texts that the store lacked."""

    documents: list[tuple[str, Document]] = field(default_factory=list)
    tables: list[tuple[str, Table]] = field(default_factory=list)
    readings: Readings = field(default_factory=dict)


def _party(mention: Mention) -> tuple[Any, ...]:
    key = mention.name and name_key(mention.name, mention.type)
    return mention.start, mention.end, mention.type, mention.name, key, mention.ticker


def _reading_rows(readings: Readings, reader: str) -> dict[str, Rows]:
    """Rows in the column order of `tables.sql`."""
    rows: dict[str, Rows] = {table: [] for table in READ_TABLES}
    for text_id, (text, reading) in readings.items():
        rows["texts"].append((text_id, text, reader, reading.is_english, copy_key(text)))
        rows["mentions"] += [(text_id, *_party(mention), mention.sentiment) for mention in reading.mentions]
        rows["aliases"] += [(text_id, a.name, name_key(a.name), a.ticker, a.certain) for a in reading.aliases]
        rows["unmapped"] += [
            (text_id, f.start, f.end, f.subject.name, f.predicate, f.object.name) for f in reading.unmapped
        ]
        for number, fact in enumerate(reading.facts):
            rows["facts"].append(
                (
                    *(text_id, number, fact.start, fact.end, copy_key(text[fact.start : fact.end])),
                    *(fact.relation, fact.status, fact.confidence, fact.predicate, fact.period),
                    *(*_party(fact.subject), fact.subject.issuer_first, *_party(fact.object), fact.object.issuer_first),
                    [(f.role, f.value, f.unit, f.low, f.high, f.start, f.end) for f in fact.figures],
                )
            )
    return rows


def _document_rows(documents: list[tuple[str, Document]]) -> dict[str, Rows]:
    """Rows in the column order of `tables.sql`, and then their path. A filer's name and CIK make a row of a list."""
    rows: dict[str, Rows] = {"sightings": [], "turns": [], "companies": []}
    for path, d in documents:
        text_id, stated = d.text_id, d.published.columns() if d.published else (None, None, None)
        name, key = (d.company, name_key(d.company)) if d.company and d.genre in ISSUER_GENRES else (None, None)
        details = (
            d.issuer,
            name,
            f"cik:{d.cik}" if d.cik else key,
            d.source,
            d.id,
            d.title,
            d.url,
            d.author,
            d.label,
            d.genre,
        )
        rows["sightings"] += [(text_id, *stated, d.zone, d.dated_by, t, *details, path) for t in d.tickers or [None]]
        rows["turns"] += [(text_id, *turn, path) for turn in d.turns]
        if d.cik:
            rows["companies"].append((None, name, key, d.cik, *[None] * 7, path))
    return rows


def _schema(connection: Connection, table: str) -> pa.Schema:
    schema = connection.sql(f"FROM stored.{table} LIMIT 0").to_arrow_table().schema
    return pa.schema([column for column in schema if column.name not in ("row_id", "ingested_at")])


def _as_table(rows: Rows, schema: pa.Schema) -> pa.Table:
    columns = zip(zip(*rows, strict=True), schema.types, strict=True)
    return pa.table([pa.array(values, kind) for values, kind in columns], schema=schema)


def _stacked(tables: list[tuple[str, pa.Table]], schema: pa.Schema) -> pa.Table:
    """Tables as one, in the columns and types of the schema, whose last column is each table's path."""
    if unknown := {name for _, rows in tables for name in rows.column_names}.difference(schema.names):
        raise ValueError(f"The store has no column {unknown.pop()}.")
    rows = pa.concat_tables(
        [schema.empty_table().drop_columns("path"), *(t for _, t in tables)], promote_options="permissive"
    )
    which = np.arange(len(tables), dtype=np.int32).repeat([len(table) for _, table in tables])
    rows = rows.cast(schema.remove(len(schema) - 1))
    return rows.append_column("path", pa.DictionaryArray.from_arrays(which, [path for path, _ in tables]))


def _ids(text_ids: Iterable[int]) -> pa.Table:
    return pa.table({"text_id": pa.array(list(text_ids), pa.int64())})


class Writer:
    """Writes one ingest's batches, with what its user said about their times.

    `added` counts new rows, and has a key for each table that was given any, new or not.
    """

    def __init__(self, database: Database, *, reader: str, said: Said | None = None) -> None:
        self._database, self._reader, self._said = database, reader, (said or Said())._asdict()
        self._started = datetime.now(UTC)
        self.added: Counter[str] = Counter()

    def unread(self, text_ids: Iterable[int]) -> set[int]:
        """Those of the texts that the store does not have."""
        with self._database.connect() as connection:
            connection.register("asked", _ids(text_ids))
            found = connection.execute("FROM asked ANTI JOIN stored.texts USING (text_id)").fetchall()
        return {text_id for (text_id,) in found}

    def stale(self) -> list[int]:
        """The texts that another version of the reader read."""
        with self._database.connect() as connection:
            found = connection.execute("SELECT text_id FROM stored.texts WHERE reader != ?", [self._reader]).fetchall()
        return [text_id for (text_id,) in found]

    def texts(self, text_ids: list[int]) -> dict[int, str]:
        with self._database.connect() as connection:
            connection.register("asked", _ids(text_ids))
            return dict(
                connection.execute("SELECT text_id, text FROM stored.texts JOIN asked USING (text_id)").fetchall()
            )

    def commit(self, batch: Batch, *, replace_readings: bool = False) -> None:
        readings, documents = _reading_rows(batch.readings, self._reader), _document_rows(batch.documents)
        added: Counter[str] = Counter()
        with self._database.connect(write=True) as connection:
            connection.register("read", _ids(batch.readings))
            for table in readings if replace_readings else ():
                connection.execute(f"DELETE FROM stored.{table} WHERE text_id IN (FROM read)")
            for table, rows in readings.items():
                if rows:
                    connection.register("incoming", _as_table(rows, _schema(connection, table)))
                    # Another ingest may have stored the same text since it was looked up.
                    query = f"INSERT INTO stored.{table} FROM incoming ANTI JOIN stored.texts USING (text_id)"
                    added[table] = connection.execute(query).fetchall()[0][0]
            for table in SOURCE_TABLES:
                parts = [(path, part.rows) for path, part in batch.tables if part.kind == table and len(part.rows)]
                if documents.get(table) or parts:
                    schema = _schema(connection, table).append(pa.field("path", pa.string()))
                    if documents.get(table):
                        added[table] += self._add(connection, table, _as_table(documents[table], schema))
                    if parts:
                        added[table] += self._add(connection, table, _stacked(parts, schema))
        self.added.update(added)

    def _add(self, connection: Connection, table: str, rows: pa.Table) -> int:
        ids = row_ids(table, rows.drop_columns("path"))
        connection.register("incoming", rows.append_column("row_id", pa.array(ids)))
        # DISTINCT is dear, and a table of prices rarely needs it.
        has_repeats = not np.diff(np.sort(ids)).all()
        for column, value in self._said.items():
            if value is not None and table in SETTLED_BY[column]:
                connection.execute(
                    f"INSERT INTO stored.datings (row_id, recorded_at, {column}) SELECT DISTINCT row_id, $now, $value "
                    f"FROM incoming LEFT JOIN (SELECT row_id, arg_max({column}, recorded_at) AS said "
                    f"FROM stored.datings GROUP BY row_id) USING (row_id) "
                    f"WHERE {SETTLED_BY[column][table]} AND said IS DISTINCT FROM $value",
                    {"now": self._started, "value": value},
                )
        connection.execute(
            f"INSERT INTO stored.origins SELECT {'DISTINCT' * has_repeats} row_id, path FROM incoming ANTI JOIN "
            "(FROM stored.origins WHERE path IN (SELECT DISTINCT path FROM incoming)) USING (row_id, path)"
        )
        query = (
            f"INSERT INTO stored.{table} BY NAME SELECT {'DISTINCT ON (row_id)' * has_repeats} * EXCLUDE (path), "
            f"$now AS ingested_at FROM incoming ANTI JOIN stored.{table} USING (row_id)"
        )
        return int(connection.execute(query, {"now": self._started}).fetchall()[0][0])
