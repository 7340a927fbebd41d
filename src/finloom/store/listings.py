"""Work out from the company lists which tickers and names are one company."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import combinations, pairwise

import pyarrow as pa

from finloom.schema.names import short_key
from finloom.store.database import Connection

COLUMNS = pa.schema(
    {
        "row_id": pa.uint64(),
        "cik": pa.int64(),
        **dict.fromkeys(["company", "security", "ticker", "name", "key", "short_key"], pa.string()),
        **dict.fromkeys(["valid_from", "valid_to", "saved_on"], pa.date32()),
    }
)
DAY = timedelta(days=1)
HANDOVER = timedelta(days=7)  # the longest gap between a security's old ticker and its new one
_LATEST: dict[tuple[int, int], pa.Table] = {}  # by the rows that it came from, since each query needs it


@dataclass
class _Listing:
    ticker: str | None
    name: str | None = None
    key: str | None = None
    cik: int | None = None
    valid_from: date = date.min
    valid_to: date = date.max
    row_id: int | None = None
    saved_on: date | None = None
    chain: int | None = None  # the same for the tickers that a table of renames joins

    def overlaps(self, other: "_Listing") -> bool:
        return self.valid_from <= other.valid_to and other.valid_from <= self.valid_to

    @property
    def is_undated(self) -> bool:
        return (self.valid_from, self.valid_to) == (date.min, date.max)


def _chains(renames: list[tuple[str, str, date]]) -> list[list[_Listing]]:
    """For each renamed security, its tickers in turn. No ticker is anyone's from before another gave it up."""
    chains: list[list[_Listing]] = []
    holder: dict[str, list[_Listing]] = {}
    given_up: dict[str, date] = {}
    for old, new, day in renames:
        if not (chain := holder.pop(old, None)):
            chain = [_Listing(old, valid_from=given_up.get(old, date.min), chain=len(chains))]
            chains.append(chain)
        chain[-1].valid_to, given_up[old] = day - DAY, day
        chain.append(_Listing(new, valid_from=day, chain=chain[0].chain))
        holder[new] = chain
    return chains


def _renamed(rows: list[_Listing], chains: list[list[_Listing]]) -> list[_Listing]:
    """An undated row for a renamed security names it under each of its tickers, on that ticker's dates.

    A list saved when the ticker was not the security's is about another holder, who has it on that side of the change.
    So is a row whose CIK is not that of the security's latest ticker.
    """
    spells = defaultdict(list)
    for spell in (spell for chain in chains for spell in chain):
        spells[spell.ticker].append(spell)
    ciks = defaultdict[str | None, set[int | None]](set)
    for row in rows:
        ciks[row.ticker] |= {row.cik} - {None}
    result = [spell for chain in chains for spell in chain]
    for row in rows:
        if not (row.is_undated and row.ticker in spells):
            result.append(row)
            continue
        own, saved = spells[row.ticker], row.saved_on
        latest = chains[own[-1].chain or 0][-1]
        if (
            not saved
            and row.cik
            and row.ticker != latest.ticker
            and ciks[latest.ticker]
            and row.cik not in ciks[latest.ticker]
        ):
            saved = latest.valid_from
        if held := [spell for spell in own if not saved or spell.valid_from <= saved <= spell.valid_to]:
            chain = chains[max(held, key=lambda spell: spell.valid_to).chain or 0]
            result += [replace(spell, name=row.name, key=row.key, cik=row.cik, row_id=row.row_id) for spell in chain]
        elif saved:
            first = max((spell.valid_to + DAY for spell in own if spell.valid_to < saved), default=date.min)
            last = min((spell.valid_from - DAY for spell in own if spell.valid_from > saved), default=date.max)
            result.append(replace(row, valid_from=first, valid_to=last))
    return result


def _groups(rows: list[_Listing]) -> list[list[_Listing]]:
    """Rows are one company if they share a CIK or, unless their CIKs differ, a name or a ticker at one time.

    One that reorganises gets a new CIK, but keeps both its name and its ticker.
    """
    group_of = {id(row): [row] for row in rows}
    for field in ("cik", "chain", "ticker", "key"):
        sharing = defaultdict(list)
        for row in rows:
            if (value := getattr(row, field)) is not None:
                sharing[value].append(row)
        for one, other in (pair for alike in sharing.values() for pair in combinations(alike, 2)):
            first, second = group_of[id(one)], group_of[id(other)]
            if first is second or (field == "ticker" and not one.overlaps(other)):
                continue
            is_alike = one.key and (one.key, one.ticker) == (other.key, other.ticker) and one.ticker
            if is_alike or field == "cik" or not (any(row.cik for row in first) and any(row.cik for row in second)):
                first += second
                group_of.update((id(row), first) for row in second)
    return list({id(group): group for group in group_of.values()}.values())


def _label(row: _Listing) -> str:
    return f"{row.ticker}" if row.is_undated else f"{row.ticker}@{row.valid_from}"


def _securities(group: list[_Listing]) -> dict[str | None, str]:
    """Each of a company's tickers with its security. A ticker that starts as another ends carries it on."""
    spans: dict[str | None, _Listing] = {}
    for row in group:
        if row.ticker:
            span = spans.setdefault(row.ticker, replace(row))
            span.valid_from, span.valid_to = min(span.valid_from, row.valid_from), max(span.valid_to, row.valid_to)
    securities = {ticker: _label(span) for ticker, span in spans.items()}
    spells = sorted(
        {(row.valid_from, row.valid_to, row.ticker or "", row.chain) for row in group if row.chain is not None}
    )
    for chain in {spell[3] for spell in spells}:
        for old, new in pairwise(spell[2] for spell in spells if spell[3] == chain):
            securities[new] = securities[old]
    for span in sorted(spans.values(), key=lambda span: span.valid_from):
        before = [other for other in spans.values() if timedelta() < span.valid_from - other.valid_to <= HANDOVER]
        if len(before) == 1:
            securities[span.ticker] = securities[before[0].ticker]
    return securities


def listings(connection: Connection) -> pa.Table:
    """Each listed ticker and name with its company's id: `cik:N`, or else `ticker:` and its first ticker."""
    ids = "SELECT row_id FROM stored.companies UNION ALL SELECT row_id FROM stored.renames"
    [content] = connection.execute(f"SELECT count(*), bit_xor(row_id) FROM ({ids})").fetchall()
    if (found := _LATEST.get(content)) is None:
        _LATEST.clear()
        found = _LATEST[content] = _worked_out(connection)
    return found


def _worked_out(connection: Connection) -> pa.Table:
    found = connection.execute(
        "SELECT ticker, name, key, cik, coalesce(valid_from, DATE '0001-01-01'), "
        "coalesce(valid_to, DATE '9999-12-31'), row_id, saved_on FROM stored.companies ORDER BY ALL"
    ).fetchall()
    renames = connection.execute("SELECT old_ticker, new_ticker, date FROM stored.renames ORDER BY 3, 1, 2").fetchall()
    rows = []
    for group in _groups(_renamed([_Listing(*row) for row in found], _chains(renames))):
        cik = max(row.cik or 0 for row in group)
        first = min(group, key=lambda row: (row.valid_from, row.ticker or "", row.valid_to))
        company, securities = f"cik:{cik}" if cik else f"ticker:{_label(first)}", _securities(group)
        for row in group:
            ids = {"company": company, "security": securities.get(row.ticker)}
            rows.append(vars(row) | ids | {"short_key": row.key and short_key(row.key)})
    return pa.Table.from_pylist(rows, COLUMNS)
