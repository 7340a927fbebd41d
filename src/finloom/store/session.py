"""A connection on which the views of `sql/` are made as they are asked for, since making them all is slow.

One that is small or used several times is a table there, worked out once, which also keeps queries quick to plan.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import pyarrow as pa

from finloom.schema.clock import Market
from finloom.store.frames import with_periods
from finloom.store.listings import listings
from finloom.store.merges import merged
from finloom.store.workspace import Definition, Workspace, definitions, uses

SCRIPTS = ("time", "identity", "texts", "names", "markets", "statements", "derived", "graph", "checks")
# The parts of the graph, each with the tables that it needs a row in. Planning a part costs time even if it is empty.
TABLE_FACTS = {
    "trends": ["fundamentals", "series"],
    "surprises": ["earnings"],
    "payouts": ["actions"],
    "sector_changes": ["companies WHERE coalesce(sector, industry) IS NOT NULL"],
    "index_spells": ["memberships"],
}
DERIVED = ("trends", "surprises", "payouts")
EDGES = {
    "text_edges": ["facts"],
    "given_edges": ["given_facts"],
    "table_edges": [table for tables in TABLE_FACTS.values() for table in tables],
}
USES = {
    "mention_uses": ["mentions"],
    "concept_uses": ["facts"],
    "issuer_uses": ["sightings WHERE issuer_key IS NOT NULL"],
    "given_uses": ["given_facts"],
}
# Small tables that nearly every query needs, and that take a pass over the whole store.
KEPT, MOST_KEPT = ("known_tickers", "voted_names"), 16
RETWEETS = "texts WHERE starts_with(text, 'RT @')"
SYMBOLS = """
    SELECT NULL::DATE AS period_from, NULL::DATE AS period_to, *
    FROM (SELECT DISTINCT period, day, status FROM dated_facts WHERE period IS NOT NULL),
        (SELECT year_end FROM year_ends UNION SELECT 12)
"""
CHECKS = {
    "jumps": ["prices"],
    "bar_conflicts": ["prices"],
    "result_conflicts": ["earnings"],
    "figure_conflicts": ["fundamentals"],
    "unjoined": ["prices", "fundamentals", "earnings", "actions", "companies", "renames"],
}


def _filtered(query: str, conditions: Sequence[str], *, apart: bool) -> str:
    """The rows that meet any condition. DuckDB skips parts of a sorted table only for one that stands `apart`."""
    if not (apart and conditions):
        return f"FROM ({query}) WHERE {' OR '.join(conditions) or 'false'}"
    return " UNION ALL ".join(
        f"FROM ({query}) WHERE ({condition})" + "".join(f" AND ({earlier}) IS NOT TRUE" for earlier in conditions[:at])
        for at, condition in enumerate(conditions)
    )


class Session:
    """`variables` are those that the scripts name in their first lines, in SQL."""

    def __init__(
        self, workspace: Workspace, market: Market, variables: dict[str, Any], *, with_derived: bool = True
    ) -> None:
        facts = {name: tables for name, tables in TABLE_FACTS.items() if with_derived or name not in DERIVED}
        self._workspace, self._connection, self._market = workspace, workspace.connection, market
        self._defined = {**definitions(*SCRIPTS), **workspace.prepared}
        self._conditions: dict[str, Sequence[str]] = {}
        self._current: set[str] = set()
        self._heeded: Collection[str] | None = None
        self._given: dict[str, Callable[[], pa.Table]] = {
            "listings": lambda: listings(self._connection),
            "merged": lambda: merged(self.table("FROM merges"), listings(self._connection)),
            "closes": self._closes,
            "periods": self._periods,
        }
        self._chosen: dict[str, Callable[[], str]] = {
            "all_edges": lambda: self._union("no_edges", EDGES),
            "edges": lambda: "FROM unrejected_edges" if self.rows("FROM rejections LIMIT 1") else "FROM all_edges",
            "findings": lambda: self._union("no_findings", CHECKS),
            "table_facts": lambda: self._union("no_table_facts", facts),
            "name_uses": lambda: self._union("no_uses", USES),
            "mention_appearances": lambda: self._appearances("candidate_mentions"),
            "fact_appearances": lambda: self._appearances("candidate_facts"),
            "text_edges": lambda: "FROM retweeted_edges" if self.has_rows(RETWEETS) else "FROM stated_edges",
        }
        self.set(**variables)

    def close(self) -> None:
        """These refer to the session, and such a cycle would keep its connection, and so a whole replica, for long."""
        self._given.clear()
        self._chosen.clear()

    def set(self, **variables: object) -> None:
        made = self._workspace.made
        if changed := {name: value for name, value in variables.items() if made.get(f"${name}") != value}:
            self._connection.execute(";".join(f"SET VARIABLE {name} = {value}" for name, value in changed.items()))
            made |= {f"${name}": value for name, value in changed.items()}

    def has_rows(self, *tables: str) -> bool:
        """Whether any of the stored tables has a row, at whatever time."""
        tables = tuple(table for table in tables if self._heeded is None or table.split()[0] in self._heeded)
        filled = self._workspace.filled
        for table in tables:
            if table not in filled:
                filled[table] = bool(self._connection.execute(f"SELECT 1 FROM stored.{table} LIMIT 1").fetchall())
        return any(filled[table] for table in tables)

    def heed_only(self, tables: Collection[str] | None) -> None:
        """Leave out the checks and the parts of the graph that rest on none of these stored tables."""
        self._heeded = tables

    def _union(self, empty: str, parts: dict[str, list[str]]) -> str:
        chosen = [empty, *(part for part, tables in parts.items() if self.has_rows(*tables))]
        return " UNION ALL BY NAME ".join(f"FROM {part}" for part in chosen)

    def _appearances(self, rows: str) -> str:
        return f"FROM appearances_of('{rows}')" if rows in self._conditions else "FROM appearances"

    def _closes(self) -> pa.Table:
        days = self._connection.sql("SELECT DISTINCT date FROM stored.prices").to_arrow_table()
        closes = pa.array(self._market.closes(days["date"].to_pylist()), pa.timestamp("us", "UTC"))
        return days.append_column("known_at", closes)

    def _periods(self) -> pa.Table:
        symbols = self.table(SYMBOLS)
        return pa.table([*with_periods(symbols).columns[:2], *symbols.columns[2:]], symbols.column_names)

    def _kept(self, name: str) -> pa.Table:
        kept = self._workspace.kept
        key = name, *(self._workspace.made[f"${variable}"] for variable in ("as_of", "with_backdated", "with_history"))
        if (rows := kept.get(key)) is None:
            if len(kept) >= MOST_KEPT:
                kept.clear()
            rows = kept[key] = self.table(self._defined[name].body)
        return rows

    def _make(self, name: str, values: Sequence[Any] = ()) -> None:
        self._current.add(name)
        is_kept = name in KEPT and self._defined[name].kind == "TABLE"
        if is_kept or (name in self._given and name not in self._defined):
            self._connection.register(f"{name}_rows", self._kept(name) if is_kept else self._given[name]())
            self._defined[name] = Definition("TABLE", f"FROM {name}_rows")
        kind, body, parameters = self._defined.get(name) or Definition("VIEW", self._chosen[name]())
        self.prepare(body)
        if name in self._conditions:
            body = _filtered(body, self._conditions[name], apart=name in self._workspace.prepared)
        # Views and macros are read again at each use, so one that an earlier session made is as good as new.
        before = self._workspace.made.get(name)
        if kind == "TABLE" or before != (kind, body):
            if isinstance(before, tuple) and before[0] != kind:
                self._connection.execute(f"DROP {before[0]} IF EXISTS {name}")
            self._connection.execute(f"CREATE OR REPLACE TEMP {kind} {name}{parameters} AS {body}", values)
            self._workspace.made[name] = kind, body

    def prepare(self, query: str) -> None:
        """Make all that a query uses."""
        for name in uses(query):
            if name not in self._current and (name in self._defined or name in self._given or name in self._chosen):
                self._make(name)

    def define(self, name: str, query: str, values: Sequence[Any] = (), *, keep: bool = False) -> None:
        """Name a query, in place of any view of that name. With `keep`, it is run now and once."""
        self._defined[name] = Definition("TABLE" if keep else "VIEW", query)
        self._make(name, values)

    def narrow(self, **conditions: list[str]) -> None:
        """Keep views, if they come to be used, to the rows that meet any of their conditions, and no earlier ones.

        A condition reads only stored tables: it holds users' words, so it is not searched for the names of views.
        """
        self._conditions |= conditions
        self._current -= {
            name for name in self._current if name not in self._defined or self._defined[name].kind != "TABLE"
        }

    def keep(self, name: str) -> None:
        """Work a view out once, as it will be used several times."""
        self._defined[name] = self._defined[name]._replace(kind="TABLE")

    def table(self, query: str, values: Sequence[Any] | dict[str, Any] = ()) -> pa.Table:
        self.prepare(query)
        return self._connection.sql(query, params=values or None).to_arrow_table()

    def rows(self, query: str, values: Sequence[Any] | dict[str, Any] = ()) -> list[tuple[Any, ...]]:
        self.prepare(query)
        return self._connection.execute(query, values).fetchall()

    def column(self, query: str, values: Sequence[Any] | dict[str, Any] = ()) -> list[Any]:
        return [row[0] for row in self.rows(query, values)]
