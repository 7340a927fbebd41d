"""Work out from the company lists which tickers and names are one company."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import combinations

import pyarrow as pa

from finloom.schema.names import short_key
from finloom.store.database import Connection

COLUMNS = pa.schema(
    {
        "row_id": pa.uint64(),
        **dict.fromkeys(["company", "ticker", "name", "key", "short_key"], pa.string()),
        **dict.fromkeys(["valid_from", "valid_to"], pa.date32()),
    }
)


@dataclass
class _Listing:
    ticker: str
    name: str | None
    key: str | None
    cik: int | None
    valid_from: date
    valid_to: date
    row_id: int

    def overlaps(self, other: "_Listing") -> bool:
        return self.valid_from <= other.valid_to and other.valid_from <= self.valid_to


def _groups(rows: list[_Listing]) -> list[list[_Listing]]:
    """Rows are one company if they share a CIK or, unless their CIKs differ, a name or a ticker at one time."""
    group_of = {id(row): [row] for row in rows}
    for field in ("cik", "ticker", "key"):
        sharing = defaultdict(list)
        for row in rows:
            if value := getattr(row, field):
                sharing[value].append(row)
        for one, other in (pair for alike in sharing.values() for pair in combinations(alike, 2)):
            first, second = group_of[id(one)], group_of[id(other)]
            if first is second or (field == "ticker" and not one.overlaps(other)):
                continue
            if len({row.cik for row in first + second if row.cik}) <= 1:
                first += second
                group_of.update((id(row), first) for row in second)
    return list({id(group): group for group in group_of.values()}.values())


def listings(connection: Connection) -> pa.Table:
    """Each listed ticker and name with its company's id: `cik:N`, or else `ticker:` and its first ticker."""
    found = connection.execute(
        "SELECT ticker, name, key, cik, coalesce(valid_from, DATE '0001-01-01'), "
        "coalesce(valid_to, DATE '9999-12-31'), row_id FROM stored.companies ORDER BY ALL"
    ).fetchall()
    rows = []
    for group in _groups([_Listing(*row) for row in found]):
        cik = next((row.cik for row in group if row.cik), None)
        first = min(group, key=lambda row: (row.valid_from, row.ticker, row.valid_to))
        dates = "" if (first.valid_from, first.valid_to) == (date.min, date.max) else f"@{first.valid_from}"
        company = f"cik:{cik}" if cik else f"ticker:{first.ticker}{dates}"
        rows += [vars(row) | {"company": company, "short_key": row.key and short_key(row.key)} for row in group]
    return pa.Table.from_pylist(rows, COLUMNS)
