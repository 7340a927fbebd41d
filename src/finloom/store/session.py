"""A connection on which the views of `sql/` are made as they are asked for, since making them all is slow.

One that is small or used several times is a table there, worked out once, which also keeps queries quick to plan.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

import pyarrow as pa

from finloom.schema.clock import Market
from finloom.store.database import Connection, script
from finloom.store.frames import with_periods
from finloom.store.listings import listings
from finloom.store.merges import merged

SCRIPTS = ("time", "identity", "texts", "markets", "statements", "derived", "graph", "checks")
# A name that is read from or called, but not one of `stored`.
USE = re.compile(r"(?:FROM|JOIN|UNPIVOT) (\w+)\b(?!\.)|\('(\w+)'\)|\b(\w+)(?=\()")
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
SYMBOLS = """
    SELECT DISTINCT NULL::DATE AS period_from, NULL::DATE AS period_to, period, day, status, year_end
    FROM edges WHERE period IS NOT NULL
"""
CHECKS = {
    "jumps": ["prices"],
    "bar_conflicts": ["prices"],
    "result_conflicts": ["earnings"],
    "figure_conflicts": ["fundamentals"],
    "unjoined": ["prices", "fundamentals", "earnings", "actions", "companies", "renames"],
}


@cache
def _definitions() -> dict[str, str]:
    text = re.sub(r"(?m)^--.*", "", "".join(script(f"{name}.sql") for name in SCRIPTS))
    return {found[1]: found[0] for found in re.finditer(r"CREATE (?:VIEW|TABLE|MACRO) (\w+)[^;]*", text)}


class Session:
    """`variables` are those that the scripts name in their first lines."""

    def __init__(
        self, connection: Connection, market: Market, variables: dict[str, Any], *, with_derived: bool = True
    ) -> None:
        facts = {name: tables for name, tables in TABLE_FACTS.items() if with_derived or name not in DERIVED}
        self._connection, self._market = connection, market
        self._made: set[str] = set()
        self._heeded: Collection[str] | None = None
        self._filled: dict[str, bool] = {}
        self._makers: dict[str, Callable[[], object]] = {
            "listings": lambda: connection.register("listings", listings(connection)),
            "merged": lambda: connection.register(
                "merged", merged(self.table("FROM merges"), self.table("FROM listings"))
            ),
            "closes": self._closes,
            "periods": self._periods,
            "all_edges": lambda: self._union("all_edges", "no_edges", EDGES),
            "findings": lambda: self._union("findings", "no_findings", CHECKS),
            "table_facts": lambda: self._union("table_facts", "no_table_facts", facts),
        }
        connection.execute(";".join(f"SET VARIABLE {name} = {value}" for name, value in variables.items()))

    def has_rows(self, *tables: str) -> bool:
        """Whether any of the stored tables has a row, at whatever time."""
        tables = tuple(table for table in tables if self._heeded is None or table.split()[0] in self._heeded)
        for table in tables:
            if table not in self._filled:
                self._filled[table] = bool(self._connection.execute(f"FROM stored.{table} LIMIT 1").fetchall())
        return any(self._filled[table] for table in tables)

    def heed_only(self, tables: Collection[str] | None) -> None:
        """Leave out the checks and the parts of the graph that rest on none of these stored tables."""
        self._heeded = tables

    def _closes(self) -> None:
        days = self._connection.sql("SELECT DISTINCT date FROM stored.prices").to_arrow_table()
        closes = pa.array(self._market.closes(days["date"].to_pylist()), pa.timestamp("us", "UTC"))
        self._connection.register("closes", days.append_column("known_at", closes))

    def _periods(self) -> None:
        symbols = self.table(SYMBOLS)
        days = with_periods(symbols)
        self._connection.register("periods", pa.table([*days.columns[:2], *symbols.columns[2:]], symbols.column_names))

    def _union(self, name: str, empty: str, parts: dict[str, list[str]]) -> None:
        chosen = [empty, *(part for part, tables in parts.items() if self.has_rows(*tables))]
        self.define(name, " UNION ALL BY NAME ".join(f"FROM {part}" for part in chosen))

    def _prepare(self, query: str) -> None:
        for name in dict.fromkeys(name for found in USE.findall(query) for name in found):
            if name not in self._made and (name in self._makers or name in _definitions()):
                self._made.add(name)
                if name in self._makers:
                    self._makers[name]()
                else:
                    self._prepare(_definitions()[name])
                    self._connection.execute(_definitions()[name])

    def define(self, name: str, query: str, values: Sequence[Any] = (), *, keep: bool = False) -> None:
        """Name a query, in place of any view of that name. With `keep`, it is run now and once."""
        self._prepare(query)
        self._made.add(name)
        self._connection.execute(f"CREATE OR REPLACE {'TABLE' if keep else 'VIEW'} {name} AS {query}", values)

    def table(self, query: str, values: Sequence[Any] | dict[str, Any] = ()) -> pa.Table:
        self._prepare(query)
        return self._connection.sql(query, params=values or None).to_arrow_table()

    def column(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        self._prepare(query)
        return [row[0] for row in self._connection.execute(query, values).fetchall()]
