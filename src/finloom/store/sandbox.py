"""Run a user's SQL where it can see only the tables that it is given.

A read-only connection to the store would not do: it can still write files, and a qualified name gets around a view.
"""

import re

import duckdb
import pyarrow as pa

from finloom.schema.errors import InputError
from finloom.store.database import scratch_connection


def check(query: str) -> None:
    try:
        with scratch_connection() as connection:
            connection.execute("SET enable_external_access = false")
            statements = connection.extract_statements(query)
    except duckdb.Error as error:
        raise InputError(str(error)) from None
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise InputError("The store is read-only here: give exactly one SELECT, SHOW or DESCRIBE statement.")


def needs_no_rows(query: str, named: list[str]) -> bool:
    """Whether it asks only which tables and columns there are. `query_table` can reach a table without naming it."""
    return bool(re.fullmatch(r"\s*(show|describe)[\s\w]*;?\s*", query, re.IGNORECASE)) or not (
        named or "query" in query.lower()
    )


def run(query: str, tables: dict[str, pa.Table], all_names: list[str]) -> pa.Table:
    with scratch_connection() as connection:
        for name, table in tables.items():
            connection.register(name, table)
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        try:
            answer = connection.sql(query).to_arrow_table()
        except duckdb.CatalogException as error:
            raise InputError(f"{str(error).splitlines()[0]} The tables are: {', '.join(all_names)}.") from None
        except duckdb.Error as error:
            raise InputError(str(error)) from None
    names = answer.column_names
    return answer.rename_columns([name + f"_{i}" * (name in names[:i]) for i, name in enumerate(names)])
