"""Where each entity that a user merged ends up."""

import pyarrow as pa

from finloom.schema.names import name_key

COLUMNS = pa.schema(dict.fromkeys(["merged_id", "merged_key", "into_id", "into_key", "into_ticker"], pa.string()))


def key_of(entity: str) -> str:
    """The key of the name that an id was made from. Ready-made facts keep an unusual spelling, in quotes."""
    kind, _, name = entity.partition(":")
    if kind == "ticker" or name.startswith('"'):
        return name_key(
            name.removeprefix('"').removesuffix('"'), "organization" if kind in ("ticker", "name") else kind
        )
    return entity if kind == "cik" else name


def merged(merges: pa.Table, listings: pa.Table) -> pa.Table:
    """Each merged id with the last of its chain, and the key or the ticker by which that one links."""
    into = dict(zip(merges["merged_id"].to_pylist(), merges["into_id"].to_pylist(), strict=True))
    listed = sorted(listings.to_pylist() if into else (), key=lambda row: (row["valid_to"], row["ticker"] or ""))
    tickers = {row["company"]: row["ticker"] for row in listed if row["ticker"]}
    rows = []
    for first in into:
        chain = [first]
        while chain[-1] in into and into[chain[-1]] not in chain:
            chain.append(into[chain[-1]])
        last = chain[-1]
        ticker = tickers.get(last) or (last.removeprefix("ticker:") if last.startswith("ticker:") else None)
        rows.append((first, key_of(first), last, None if ticker else key_of(last), ticker))
    return pa.Table.from_pylist([dict(zip(COLUMNS.names, row, strict=True)) for row in rows], COLUMNS)
