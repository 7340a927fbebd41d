"""The tables of a store as of an instant. Everything that reads the store reads it through a `View`."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from finloom.schema.clock import When
from finloom.schema.errors import InputError, check_choice
from finloom.schema.inputs import Turn
from finloom.schema.names import ticker_key
from finloom.schema.ontology import ontology
from finloom.schema.records import ReaderSettings
from finloom.store import overview, queries, sandbox
from finloom.store.database import literal
from finloom.store.frames import as_frame, with_periods
from finloom.store.lookup import cleaned, find_entities, narrow_to_ticker, terms
from finloom.store.moment import END_OF_TIME, Moment
from finloom.store.questions import BASES, Page, Test, ask, fact_tests

if TYPE_CHECKING:
    from pandas import DataFrame


log = logging.getLogger("finloom")


class View(Moment):
    """The rows with `known_at <= instant`. Tables come as pandas DataFrames, with times in UTC."""

    def _fetch(self, query: str, values: Sequence[Any] = ()) -> pa.Table:
        with self.session() as session:
            rows = session.table(query, values)
        return with_periods(rows)

    def relations(self) -> list[str]:
        """Those of the ontology, then those that ready-made facts and indexes have brought."""
        query = "SELECT relation FROM stored.given_facts UNION SELECT 'member_of' FROM stored.memberships ORDER BY 1"
        with self.session() as session:
            others = session.column(query)
        return list(dict.fromkeys([*ontology(self.reader_settings().extension).relations, *others]))

    def facts(
        self,
        entity: str | None = None,
        *,
        relation: str | Collection[str] | None = None,
        status: str | Collection[str] | None = None,
        basis: str | None = None,
        min_confidence: float | None = None,
        since: When | None = None,
        newest_first: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> "DataFrame":
        """One row for each time that a fact was stated, oldest first. `entity` is a ticker or a name, at either end.

        `basis` is `text` (read), `table` (given as a row) or `derived` (worked out from figures). With `limit` or
        `offset`, `attrs["total"]` counts the rows of all pages.
        """
        tests = fact_tests(self, relation=relation, status=status, basis=basis, min_confidence=min_confidence)
        question = replace(queries.FACTS.reversed(newest_first), is_streamed=entity is None)
        return ask(self, question, entity, since, tests, Page(limit, offset))

    def documents(
        self,
        entity: str | None = None,
        *,
        search: str | None = None,
        text_id: int | None = None,
        since: When | None = None,
        newest_first: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> "DataFrame":
        """Documents that mention `entity` or are tagged with it, and that hold every word of `search`, in any case."""
        words = cleaned(search or "").split()
        has_words = " AND ".join(["contains(lower(text), lower(?))"] * len(words))
        tests = [Test(f"text_id IN (SELECT text_id FROM stored.texts WHERE {has_words})", *words)] * bool(words)
        tests += [] if text_id is None else [Test("text_id = ?", int(text_id))]
        return ask(self, queries.DOCUMENTS.reversed(newest_first), entity, since, tests, Page(limit, offset))

    def _table(self, name: str) -> "DataFrame":
        return as_frame(self._fetch(queries.TABLES[name]))

    def prices(self, ticker: str | None = None) -> "DataFrame":
        """Daily bars, each with its `return` since the bar before. A ticker gives all the bars of its latest holder."""
        if ticker is None:
            return self._table("prices")
        with self.session() as session:
            narrow_to_ticker(session, ticker := ticker_key(cleaned(ticker)))
            return as_frame(session.table(queries.BARS, [ticker]))

    def holds(self, table: Literal["prices", "sightings"]) -> bool:
        """Whether any price, or any text, is known."""
        check_choice("table", table, ["prices", "sightings"])
        return bool(len(self._fetch(f"SELECT 1 FROM {table} LIMIT 1")))

    def fundamentals(
        self,
        ticker: str | None = None,
        concepts: Sequence[str] | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> "DataFrame":
        """One row a figure, in units, for the `months` to `period_end`. A restatement is a further row."""
        wanted = [concepts] if isinstance(concepts, str) else concepts
        if ticker is not None or Page(limit, offset) != Page():
            tests = [] if wanted is None else [Test("list_contains(?, concept)", list(wanted))]
            return ask(self, queries.FUNDAMENTALS, ticker, None, tests, Page(limit, offset))
        with self.session() as session:
            if wanted is not None:
                session.define("candidate_figures", queries.SOME_FIGURES, [list(wanted)], keep=True)
            return as_frame(session.table(queries.TABLES["fundamentals"]))

    def earnings(self) -> "DataFrame":
        """Earnings dates, each known from `known_at`. Its results are null until `released_at`."""
        return self._table("earnings")

    def calls(self, entity: str | None = None) -> "DataFrame":
        """Earnings calls whose issuer is known, without their text. An undated one is known from its ingestion.

        One that `started_at` a time when the market was open is known only later.
        """
        with self.session() as session:
            if entity is not None:
                find_entities(session, entity)
            return as_frame(
                session.table(queries.CALLS.format("true" if entity is None else queries.IS_WANTED("entity")))
            )

    def transcript(self, text_id: int) -> tuple[str, tuple[Turn, ...]]:
        """A call's text and its turns."""
        if not (found := self.call_texts([text_id])):
            raise InputError(f"The view has no text with the id {text_id}.")
        return found[text_id]

    def identify(self, entity: str) -> tuple[list[str], str | None]:
        """The ids of what a ticker or a name means, and a ticker of it, if it has one."""
        with self.session() as session:
            ids = find_entities(session, entity)
            tickers = sorted(terms(session, ids)[0])
        return ids, ticker_key(entity) if ticker_key(entity) in tickers else next(iter(tickers), None)

    def call_texts(self, text_ids: Sequence[int]) -> dict[int, tuple[str, tuple[Turn, ...]]]:
        """The text and turns of these calls."""
        rows = self._fetch(queries.CALL_TEXTS, [list(map(int, text_ids))]).to_pylist()
        return {row["text_id"]: (row["text"], tuple(Turn(**turn) for turn in row["turns"] or ())) for row in rows}

    def call_files(self) -> "DataFrame":
        """Each call's `text_id`, the `path` of each file that gave it, its `id`, and whether it `is_alone` there."""
        return as_frame(self._fetch(queries.CALL_FILES))

    def actions(self) -> "DataFrame":
        """Dividends and splits. `date` is the ex-date, and `ratio` the new shares for each old one."""
        return self._table("actions")

    def series(self, name: str | None = None) -> "DataFrame":
        """Macro series and VIX; one of them, by its name or its concept, in any case."""
        rows = self._table("series")
        is_named = rows[["name", "concept"]].apply(lambda words: words.str.casefold() == (name or "").casefold())
        return rows if name is None else rows[is_named.any(axis=1)].reset_index(drop=True)

    def membership(self) -> "DataFrame":
        """Spells in an index, from `known_at` until `left_at`, which is null until it has come."""
        return self._table("membership")

    def companies(self) -> "DataFrame":
        """The rows of company lists. Names and tickers link at any date; a sector is known only from `known_at`."""
        return self._table("companies")

    def corrections(self) -> "DataFrame":
        """The rejections, links and merges in force. They apply at every date."""
        return self._table("corrections")

    def links(self) -> "DataFrame":
        """Pairs of listed companies: `order` 1 if a fact joins them, 2 if both are related to the entity `via`."""
        return self._table("links")

    def edges(self, *, bases: Sequence[str] = BASES, periods: bool = False) -> "DataFrame":
        """The facts as a graph between entity ids, without their evidence and without copies.

        With `periods`, a fact about a concept in a period is also an edge from its subject to that period, with a
        relation such as `increases:revenue` and an object such as `period:2004-01-01/2004-12-31` (FintechKG's type 1b).
        """
        import pandas as pd

        for basis in bases:
            check_choice("basis", basis, BASES)
        edges = as_frame(self._fetch(queries.EDGES.format(f"basis IN ({', '.join(map(literal, bases)) or 'NULL'})")))
        if not periods:
            return edges
        dated = edges[edges["period_from"].notna() & (edges["object_type"] == "concept")]
        to_periods = dated.assign(
            relation=dated["relation"] + dated["object_id"].str.removeprefix("concept"),
            object_id="period:" + dated["period_from"].astype(str) + "/" + dated["period_to"].astype(str),
            object_type="period",
        )
        return pd.concat([edges, to_periods]).sort_index(kind="stable", ignore_index=True)

    def tone(self) -> "DataFrame":
        """Each text's mean sentiment toward each company that it names, from -1 to 1, at its first appearance."""
        return as_frame(self._fetch(queries.TONE))

    def unmapped(self) -> "DataFrame":
        """Predicates that fit no relation, the most frequent first, each with an example. They are leads, not facts."""
        return as_frame(self._fetch(queries.UNMAPPED))

    def reader_settings(self) -> ReaderSettings:
        """The ontology extension and entity model that the store's texts are read with."""
        query = "SELECT extension, entity_model FROM stored.reader_settings ORDER BY recorded_at DESC LIMIT 1"
        with self.session() as session:
            return ReaderSettings(*next(iter(session.rows(query)), ()))

    def has_fact(self, fact_id: str) -> bool:
        """Whether the id is that of a fact in the view, rejected or not."""
        return bool(len(self._fetch("SELECT 1 FROM all_edges WHERE fact_id = ?", [fact_id])))

    def sql(self, query: str) -> "DataFrame":
        """Run one SELECT over copies of this view's tables; nothing else can be reached from it."""
        sandbox.check(query)
        names = [name for name in queries.TABLES if re.search(rf"\b{name}\b", query, re.IGNORECASE)]
        wanted = "FROM ({}) LIMIT 0" if sandbox.needs_no_rows(query, names) else "{}"
        with self.session() as session:
            tables = {name: session.table(wanted.format(queries.TABLES[name])) for name in names or queries.TABLES}
        tables = {name: with_periods(rows) for name, rows in tables.items()}
        try:
            return as_frame(sandbox.run(query, tables, list(queries.TABLES)))
        except (ValueError, OverflowError, pa.ArrowException) as error:
            raise InputError(f"pandas cannot hold a value of the answer ({error}). Cast it to VARCHAR.") from None

    def assumptions(self) -> list[str]:
        """The dates that had to be assumed, as sentences."""
        with self.session() as session:
            return overview.assumptions(session)

    def has_backdated(self) -> bool:
        with self.session() as session:
            return session.has_rows("datings WHERE backdated_to IS NOT NULL") and any(
                "backdated" in sentence for sentence in overview.assumptions(session)
            )

    def health(self, tables: Collection[str] | None = None) -> dict[str, Any]:
        """The share of organizations linked to a ticker, the assumptions in force, and findings to look at.

        The last two can be kept to some of the stored `tables`.
        """
        with self.session() as session:
            return overview.health(session, tables)

    def info(self) -> dict[str, Any]:
        """What the view holds: counts, coverage by kind and year, and its `health`."""
        with self.session() as session:
            held = overview.coverage(session) | overview.health(session, None)
            has_rows = session.has_rows("origins")
        if self.instant < END_OF_TIME and not held["known"] and has_rows:
            log.warning(f"All the rows of the store are known only after {self.instant:%Y-%m-%d %H:%M} UTC.")
        as_of = self.instant if self.instant < END_OF_TIME else None
        return {"store": self.database.name, "market": self.market.code, "as_of": as_of, **held}

    def sources(self) -> "DataFrame":
        """Each file that was ingested, with its number of rows, at whatever time they are known."""
        return as_frame(self._fetch("SELECT path, count(*) AS rows FROM stored.origins GROUP BY path ORDER BY path"))
