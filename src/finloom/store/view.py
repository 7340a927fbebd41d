"""The store as of an instant. Everything that reads the store reads it through a `View`."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from finloom.schema.clock import Market, When
from finloom.schema.errors import InputError, check_choice
from finloom.schema.names import ticker_key
from finloom.schema.ontology import STATUSES, ontology
from finloom.schema.periods import resolve_period
from finloom.schema.records import ReaderSettings
from finloom.store import queries, sandbox
from finloom.store.database import Connection, Database, literal, script
from finloom.store.listings import listings
from finloom.store.lookup import find_entities, nearest_names

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger("finloom")

END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)
ASSUMPTIONS = {
    "no time of day": "have no time of day, and are known at the end of their day",
    "no zone": "have no time zone, and are known at the later of their UTC and market-zone readings (--tz sets it)",
    "no date": "have no date, and are known from when they were first ingested (--known-at sets it)",
    "path": "have no date of their own, and are known at the end of the day that their file's path names",
    "backdated": "have no date of their own, and are backdated by --known-at",
    "no publication date": "have no publication date, and are known 90 days after their period's end",
}


def _with_periods(rows: pa.Table) -> pa.Table:
    """Replace each period's symbol, and what resolves it, by its first and last day."""
    if "period" not in rows.column_names:
        return rows
    columns = (rows[name].to_pylist() for name in ("period", "day", "status", "year_end"))
    periods = [symbol and resolve_period(symbol, *rest) for symbol, *rest in zip(*columns, strict=True)]
    for name, new_name, side in (("period", "period_from", 0), ("day", "period_to", 1)):
        column = pa.array([period[side] if period else None for period in periods], pa.date32())
        rows = rows.set_column(rows.column_names.index(name), new_name, column)
    return rows.drop_columns("year_end")


def _frame(table: pa.Table) -> "DataFrame":
    frame: DataFrame = table.to_pandas()
    for index, column in enumerate(table.columns):
        if pa.types.is_list(column.type):
            frame.isetitem(index, np.fromiter(column.to_pylist(), object, len(column)))
    return frame


@dataclass(frozen=True)
class View:
    """The rows with `known_at <= instant`. Tables come as pandas DataFrames, with times in UTC.

    With `dated_links`, each row is linked to companies using only the texts known with it, so that one view can serve
    every earlier origin of a forecast.
    """

    database: Database
    instant: datetime = END_OF_TIME
    with_backdated: bool = True
    dated_links: bool = False

    @property
    def market(self) -> Market:
        return self.database.market

    def as_of(self, when: When) -> "View":
        """An earlier view. A view never widens."""
        return replace(self, instant=min(self.instant, self.market.instant(when)))

    @contextmanager
    def _connect(self, *, with_prices: bool = False) -> Iterator[Connection]:
        with self.database.connect() as connection:
            days = connection.sql(f"SELECT DISTINCT date FROM stored.prices WHERE {with_prices}").to_arrow_table()
            closes = pa.array(self.market.closes(days["date"].to_pylist()), pa.timestamp("us", "UTC"))
            connection.register("closes", days.append_column("known_at", closes))
            connection.register("listings", listings(connection))
            connection.execute(
                f"SET VARIABLE as_of = TIMESTAMPTZ {literal(self.instant)};"
                f"SET VARIABLE zone = {literal(self.market.zone)};"
                f"SET VARIABLE with_backdated = {self.with_backdated}; SET VARIABLE dated_links = {self.dated_links};"
                + script("view.sql")
            )
            yield connection

    def _fetch(self, query: str, values: list[Any] | None = None) -> pa.Table:
        with self._connect(with_prices="FROM prices" in query) as connection:
            rows = connection.sql(query, params=values).to_arrow_table()
        return _with_periods(rows)

    def _search(
        self, what: str, query: str, entity: str | None, since: When | None, tests: list[tuple[str, Any]]
    ) -> pa.Table:
        """Run a query under tests that each take one value. An empty answer says why it is empty."""
        if since is not None:
            tests = [*tests, ("known_at >= ?", self.market.instant(since, start_of_day=True))]

        def run(view: View) -> tuple[pa.Table, bool]:
            with view._connect() as connection:
                is_known = entity is None or find_entities(connection, entity)
                clause = " AND ".join(["true" if entity is None else queries.ABOUT[what], *(test for test, _ in tests)])
                return connection.sql(
                    query.format(clause), params=[value for _, value in tests]
                ).to_arrow_table(), is_known

        rows, is_known = run(self)
        if not len(rows):
            everything = replace(self, instant=END_OF_TIME)
            later, is_known = run(everything) if self.instant < END_OF_TIME else (rows, is_known)
            if len(later):
                log.warning(
                    f"No {what} were known by {self.instant:%Y-%m-%d %H:%M} UTC; {len(later):,} are known only later."
                )
            elif entity is not None and not is_known:
                with everything._connect() as connection:
                    nearest = nearest_names(connection, entity)
                log.warning(
                    f"Nothing in the store is called {entity!r}." + (f" Nearest: {nearest}." if nearest else "")
                )
            else:
                log.warning(f"No {what} match.")
        return rows

    def facts(
        self,
        entity: str | None = None,
        *,
        relation: str | None = None,
        status: str | None = None,
        since: When | None = None,
    ) -> "DataFrame":
        """One row for each time that a fact was stated, oldest first. `entity` is a ticker or a name, at either end."""
        tests = []
        relations = ontology(self.reader_settings().extension if relation else "").relations
        for column, value, choices in (("relation", relation, relations), ("status", status, STATUSES)):
            if value is not None:
                check_choice(column, value, choices)
                tests.append((f"{column} = ?", value))
        return _frame(_with_periods(self._search("facts", queries.FACTS, entity, since, tests)))

    def documents(
        self, entity: str | None = None, *, search: str | None = None, since: When | None = None
    ) -> "DataFrame":
        """Documents that mention `entity` or are tagged with it, and that hold every word of `search`, in any case."""
        tests = [("contains(lower(text), lower(?))", word) for word in (search or "").split()]
        return _frame(self._search("documents", queries.DOCUMENTS, entity, since, tests))

    def prices(self, ticker: str | None = None) -> "DataFrame":
        """Daily bars, each with its `return` since the bar before."""
        query = "FROM prices WHERE ticker = coalesce(?, ticker) ORDER BY ticker, date"
        return _frame(self._fetch(query, [ticker and ticker_key(ticker)]))

    def edges(self) -> "DataFrame":
        """The facts as a graph between entity ids, without their evidence.

        A fact about a concept in a period is also an edge from its subject to that period, with a relation such as
        `increases:revenue` and an object such as `period:2004-01-01/2004-12-31` (FintechKG's type 1b).
        """
        import pandas as pd

        edges = _frame(self._fetch(queries.EDGES))
        dated = edges[edges["period_from"].notna() & edges["object_id"].str.startswith("concept:")].astype(str)
        to_periods = edges.loc[dated.index].assign(
            relation=dated["relation"] + dated["object_id"].str.removeprefix("concept"),
            object_id="period:" + dated["period_from"] + "/" + dated["period_to"],
        )
        graph = pd.concat([edges, to_periods]).drop(columns=["period_from", "period_to"])
        return graph.drop_duplicates().sort_values(list(graph.columns), ignore_index=True)

    def tone(self) -> "DataFrame":
        """Each text's mean sentiment toward each company that it names, from -1 to 1, at its first appearance."""
        return _frame(self._fetch(queries.TONE))

    def unmapped(self) -> "DataFrame":
        """Predicates that fit no relation, the most frequent first, each with an example. They are leads, not facts."""
        return _frame(self._fetch(queries.UNMAPPED))

    def reader_settings(self) -> ReaderSettings:
        """The ontology extension and entity model that the store's texts are read with."""
        with self.database.connect() as connection:
            query = "SELECT extension, entity_model FROM stored.reader_settings ORDER BY recorded_at DESC LIMIT 1"
            return ReaderSettings(*connection.execute(query).fetchone() or ())

    def has_fact(self, fact_id: str) -> bool:
        """Whether the id is that of a stored fact, rejected or not."""
        query = "FROM stated_facts SEMI JOIN sightings USING (text_id) SELECT 1 WHERE fact_id = ?"
        return bool(len(self._fetch(query, [fact_id])))

    def companies(self) -> "DataFrame":
        """The rows of company lists. Names and tickers link at any date; a sector is known only from `known_at`."""
        return _frame(self._fetch(queries.TABLES["companies"]))

    def sql(self, query: str) -> "DataFrame":
        """Run one SELECT over copies of this view's tables; nothing else can be reached from it."""
        sandbox.check(query)
        names = [name for name in queries.TABLES if re.search(rf"\b{name}\b", query, re.IGNORECASE)]
        tables = {name: self._fetch(queries.TABLES[name]) for name in names or queries.TABLES}
        try:
            return _frame(sandbox.run(query, tables, list(queries.TABLES)))
        except (ValueError, OverflowError, pa.ArrowException) as error:
            raise InputError(f"pandas cannot hold a value of the answer ({error}). Cast it to VARCHAR.") from None

    def assumptions(self) -> list[str]:
        """The dates that had to be assumed, as sentences."""
        rows = self._fetch("FROM assumptions").to_pylist()
        return [f"{row['rows']:,} {row['kind']} {ASSUMPTIONS[row['assumption']]}." for row in rows]

    def has_backdated(self) -> bool:
        return "backdated" in self._fetch("FROM assumptions")["assumption"].to_pylist()

    def linked_share(self) -> float | None:
        """The share of mentions of organizations that are linked to a ticker."""
        query = "SELECT avg((ticker IS NOT NULL)::INTEGER) FROM mentions WHERE type = 'organization'"
        share: float | None = self._fetch(query)[0][0].as_py()
        return share

    def info(self) -> dict[str, Any]:
        """What the view holds: counts, the first and last `known_at` of each kind, and the assumptions in force."""
        with self._connect(with_prices=True) as connection:
            found = {
                kind: connection.sql(
                    f"SELECT count(*) AS rows, min(known_at) AS first, max(known_at) AS last FROM {table}"
                )
                .to_arrow_table()
                .to_pylist()[0]
                for kind, table in queries.SPANS.items()
            }
            counts = {kind: row.pop("rows") for kind, row in found.items()}
            for kind, query in queries.COUNTS.items():
                counts[kind] = connection.execute(query).fetchall()[0][0]
        return {
            "store": self.database.name,
            "market": self.market.code,
            "as_of": self.instant if self.instant < END_OF_TIME else None,
            "counts": counts,
            "known": {kind: span for kind, span in found.items() if counts[kind]},
            "linked_share": self.linked_share(),
            "assumptions": self.assumptions(),
        }
