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
from finloom.schema.errors import check_choice
from finloom.schema.names import ticker_key
from finloom.schema.ontology import STATUSES, ontology
from finloom.schema.periods import resolve_period
from finloom.store import sandbox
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
    "backdated": "have no date of their own, and are backdated by --known-at",
    "no publication date": "have no publication date, and are known 90 days after their period's end",
}
FACTS = """
    SELECT known_at, subject, relation, object, status, confidence,
        regexp_replace(text[start + 1:"end"], '\\s+', ' ', 'g') AS evidence, source, document_id, url,
        figures, period, day, predicate, subject_type, subject_ticker, subject_id,
        object_type, object_ticker, object_id, text_id, start, "end"
    FROM edges JOIN stored.texts USING (text_id) WHERE {} ORDER BY known_at, text_id, number, subject_id, object_id
"""
DOCUMENTS = "FROM documents WHERE {} ORDER BY known_at, text_id"
# What `sql` shows, beside the facts.
TABLES = {
    "documents": DOCUMENTS.format("true"),
    "mentions": "SELECT * EXCLUDE (key) FROM mentions ORDER BY known_at, text_id, start",
    "entities": "FROM entities ORDER BY entity",
    "aliases": "SELECT name, ticker, min(known_at) AS known_at, count(*) AS texts FROM aliases GROUP BY ALL"
    " ORDER BY ALL",
    "companies": "SELECT * EXCLUDE (assumption) FROM companies ORDER BY ALL",
    "prices": "FROM prices ORDER BY ticker, date",
    "fundamentals": "SELECT * EXCLUDE (assumption) FROM fundamentals ORDER BY ticker, period_end, concept, known_at",
}
# The rows about the entities that `find_entities` has put in `wanted`.
ABOUT = {
    "facts": "(subject_id IN (FROM wanted) OR object_id IN (FROM wanted))",
    "documents": """(text_id IN (SELECT text_id FROM mentions WHERE entity IN (FROM wanted))
        OR text_id IN (SELECT text_id FROM sightings WHERE ticker IN (FROM wanted_tickers)))""",
}
COUNTS = {
    "entities": "SELECT count(DISTINCT entity) FROM mentions",
    "companies": "SELECT count(DISTINCT company) FROM listings",
    "texts": "SELECT count(DISTINCT text_id) FROM sightings",
    "texts_not_english": "SELECT count(*) FROM stored.texts SEMI JOIN sightings USING (text_id) WHERE NOT is_english",
}


def _with_periods(facts: pa.Table) -> pa.Table:
    symbols, days, statuses = (facts[name].to_pylist() for name in ("period", "day", "status"))
    periods = [s and resolve_period(s, day, status) for s, day, status in zip(symbols, days, statuses, strict=True)]
    for name, new_name, side in (("period", "period_from", 0), ("day", "period_to", 1)):
        column = pa.array([period[side] if period else None for period in periods], pa.date32())
        facts = facts.set_column(facts.column_names.index(name), new_name, column)
    return facts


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
            return connection.sql(query, params=values).to_arrow_table()

    def _search(
        self, what: str, query: str, entity: str | None, since: When | None, tests: list[tuple[str, Any]]
    ) -> pa.Table:
        """Run a query under tests that each take one value. An empty answer says why it is empty."""
        if since is not None:
            tests = [*tests, ("known_at >= ?", self.market.instant(since, start_of_day=True))]

        def run(view: View) -> tuple[pa.Table, bool]:
            with view._connect() as connection:
                is_known = entity is None or find_entities(connection, entity)
                clause = " AND ".join(["true" if entity is None else ABOUT[what], *(test for test, _ in tests)])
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
        for column, value, choices in (("relation", relation, ontology().relations), ("status", status, STATUSES)):
            if value is not None:
                check_choice(column, value, choices)
                tests.append((f"{column} = ?", value))
        return _frame(_with_periods(self._search("facts", FACTS, entity, since, tests)))

    def documents(
        self, entity: str | None = None, *, search: str | None = None, since: When | None = None
    ) -> "DataFrame":
        """Documents that mention `entity` or are tagged with it, and that hold every word of `search`, in any case."""
        tests = [("contains(lower(text), lower(?))", word) for word in (search or "").split()]
        return _frame(self._search("documents", DOCUMENTS, entity, since, tests))

    def prices(self, ticker: str | None = None) -> "DataFrame":
        """Daily bars, each with its `return` since the bar before."""
        query = "FROM prices WHERE ticker = coalesce(?, ticker) ORDER BY ticker, date"
        return _frame(self._fetch(query, [ticker and ticker_key(ticker)]))

    def edges(self) -> "DataFrame":
        """The facts as a graph between entity ids, without their evidence."""
        query = "SELECT DISTINCT known_at, subject_id, relation, object_id, status FROM edges ORDER BY ALL"
        return _frame(self._fetch(query))

    def tone(self) -> "DataFrame":
        """Each text's mean sentiment toward each company that it names, from -1 to 1, at its first appearance."""
        query = """
            SELECT min(known_at) AS known_at, entity AS company, arg_min(sentiment, known_at) AS sentiment FROM (
                SELECT text_id, known_at, entity, round(avg(sentiment::DECIMAL(3, 2)), 4) AS sentiment
                FROM mentions WHERE ticker IS NOT NULL GROUP BY ALL
            ) GROUP BY text_id, entity ORDER BY ALL
        """
        return _frame(self._fetch(query))

    def companies(self) -> "DataFrame":
        """The rows of company lists. Names and tickers link at any date; a sector is known only from `known_at`."""
        return _frame(self._fetch(TABLES["companies"]))

    def sql(self, query: str) -> "DataFrame":
        """Run one SELECT over copies of this view's tables; nothing else can be reached from it."""
        sandbox.check(query)
        names = [name for name in ("facts", *TABLES) if re.search(rf"\b{name}\b", query, re.IGNORECASE)]
        tables = {
            name: self._fetch(TABLES[name]) if name in TABLES else _with_periods(self._fetch(FACTS.format("true")))
            for name in names or ("facts", *TABLES)
        }
        return _frame(sandbox.run(query, tables, ["facts", *TABLES]))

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
        spans = {"documents": "appearances", "facts": "edges", "prices": "prices", "fundamentals": "fundamentals"}
        with self._connect(with_prices=True) as connection:
            found = {
                kind: connection.sql(
                    f"SELECT count(*) AS rows, min(known_at) AS first, max(known_at) AS last FROM {table}"
                )
                .to_arrow_table()
                .to_pylist()[0]
                for kind, table in spans.items()
            }
            counts = {kind: row.pop("rows") for kind, row in found.items()}
            for kind, query in COUNTS.items():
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
