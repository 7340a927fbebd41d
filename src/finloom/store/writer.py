"""Add a batch of source rows and readings to the store in one transaction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from finloom.schema.inputs import Document, Table
from finloom.schema.names import name_key
from finloom.schema.records import Mention, Readings
from finloom.store.database import Connection, Database

Rows = list[tuple[Any, ...]]
# The source rows whose time a user's --tz or --known-at can settle.
DATED_BY = {
    "zone": {"sightings": "NOT in_utc", "fundamentals": "NOT in_utc"},
    "backdated_to": {"sightings": "stated_at IS NULL", "companies": "saved_on IS NULL"},
}


@dataclass
class Batch:
    """`readings` holds, by text id, the texts that the store did not have."""

    documents: list[Document] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    readings: Readings = field(default_factory=dict)


def _party(mention: Mention) -> tuple[Any, ...]:
    key = mention.name and name_key(mention.name, mention.type)
    return mention.start, mention.end, mention.type, mention.name, key, mention.ticker


def _reading_rows(readings: Readings, reader: str) -> dict[str, Rows]:
    """Rows in the column order of `tables.sql`. Texts come last, as the others are added only for a new text."""
    rows: dict[str, Rows] = {"mentions": [], "aliases": [], "unmapped": [], "facts": [], "texts": []}
    for text_id, (text, reading) in readings.items():
        rows["texts"].append((text_id, text, reader, reading.is_english))
        rows["mentions"] += [(text_id, *_party(mention), mention.sentiment) for mention in reading.mentions]
        rows["aliases"] += [(text_id, a.name, name_key(a.name), a.ticker, a.certain) for a in reading.aliases]
        rows["unmapped"] += [
            (text_id, f.start, f.end, f.subject.name, f.predicate, f.object.name) for f in reading.unmapped
        ]
        for number, fact in enumerate(reading.facts):
            rows["facts"].append(
                (
                    *(text_id, number, fact.start, fact.end),
                    *(fact.relation, fact.status, fact.confidence, fact.predicate, fact.period),
                    *(*_party(fact.subject), fact.subject.issuer_first, *_party(fact.object), fact.object.issuer_first),
                    [(f.role, f.value, f.unit, f.low, f.high, f.start, f.end) for f in fact.figures],
                )
            )
    return rows


def _sighting_rows(documents: list[Document]) -> Rows:
    rows: Rows = []
    for d in documents:
        stated = d.published.columns() if d.published else (None, None, None)
        details = (d.issuer, d.source, d.id, d.title, d.url, d.author, d.label, d.genre)
        rows += [(d.text_id, *stated, d.zone, bool(d.dated_by), ticker, *details) for ticker in d.tickers or [None]]
    return rows


def _schema(connection: Connection, table: str) -> pa.Schema:
    schema = connection.sql(f"FROM stored.{table} LIMIT 0").to_arrow_table().schema
    return pa.schema([column for column in schema if column.name not in ("row_id", "ingested_at")])


def _as_table(rows: Rows, schema: pa.Schema) -> pa.Table:
    columns = zip(zip(*rows, strict=True), schema.types, strict=True)
    return pa.table([pa.array(values, kind) for values, kind in columns], schema=schema)


def _ids(text_ids: Iterable[int]) -> pa.Table:
    return pa.table({"text_id": pa.array(list(text_ids), pa.int64())})


class Writer:
    """Writes one ingest's batches, with what its user said about their times. `added` counts new rows by table."""

    def __init__(
        self, database: Database, *, reader: str, zone: str | None = None, known_at: datetime | None = None
    ) -> None:
        self._database, self._reader = database, reader
        self._said = {"zone": zone, "backdated_to": known_at}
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
        readings, sightings = _reading_rows(batch.readings, self._reader), _sighting_rows(batch.documents)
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
            if sightings:
                added["sightings"] = self._add(
                    connection, "sightings", _as_table(sightings, _schema(connection, "sightings"))
                )
            for kind in sorted({table.kind for table in batch.tables}):
                parts = [_schema(connection, kind).empty_table(), *(t.rows for t in batch.tables if t.kind == kind)]
                added[kind] = self._add(connection, kind, pa.concat_tables(parts, promote_options="permissive"))
        self.added += added

    def _add(self, connection: Connection, table: str, rows: pa.Table) -> int:
        connection.register("incoming", rows)
        content = ", ".join(f"coalesce(\"{name}\"::VARCHAR, '')" for name in rows.column_names)
        connection.execute(
            "CREATE OR REPLACE TEMP TABLE hashed AS "
            f"SELECT DISTINCT ON (row_id) md5_number_lower(concat_ws(chr(31), {content})) AS row_id, * FROM incoming"
        )
        for column, value in self._said.items():
            if value is not None and table in DATED_BY[column]:
                connection.execute(
                    f"INSERT INTO stored.datings (row_id, recorded_at, {column}) SELECT row_id, $now, $value "
                    f"FROM hashed LEFT JOIN (SELECT row_id, arg_max({column}, recorded_at) AS said "
                    f"FROM stored.datings GROUP BY row_id) USING (row_id) "
                    f"WHERE {DATED_BY[column][table]} AND said IS DISTINCT FROM $value",
                    {"now": self._started, "value": value},
                )
        query = (
            f"INSERT INTO stored.{table} BY NAME SELECT *, $now AS ingested_at "
            f"FROM hashed ANTI JOIN stored.{table} USING (row_id)"
        )
        return int(connection.execute(query, {"now": self._started}).fetchall()[0][0])
