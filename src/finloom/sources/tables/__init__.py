"""Tables, one file a kind. Each reader turns a `Sheet` into the rows that the store keeps."""

from collections.abc import Callable, Iterator

from finloom.schema.inputs import Table
from finloom.sources.tables.actions import read_dividends, read_splits
from finloom.sources.tables.companies import read_companies, read_membership, read_renames
from finloom.sources.tables.earnings import read_earnings
from finloom.sources.tables.facts import read_facts
from finloom.sources.tables.fundamentals import read_fundamentals
from finloom.sources.tables.macro import read_macro
from finloom.sources.tables.prices import read_prices
from finloom.sources.tables.sheet import Sheet

READERS: dict[str, Callable[[Sheet], Iterator[Table]]] = {
    "prices": read_prices,
    "fundamentals": read_fundamentals,
    "earnings": read_earnings,
    "dividends": read_dividends,
    "splits": read_splits,
    "macro": read_macro,
    "companies": read_companies,
    "renames": read_renames,
    "membership": read_membership,
    "facts": read_facts,
}

__all__ = ["READERS", "Sheet"]
