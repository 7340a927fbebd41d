"""What a view holds, what had to be assumed, and what a user should look at."""

from collections.abc import Collection
from typing import Any

from finloom.store.session import Session

# Each kind of row with its view, the stored tables behind it, and its column of companies or series.
KINDS = {
    "documents": ("appearances", ["sightings"], None),
    "facts": ("edges", ["meta"], None),
    "prices": ("prices", ["prices"], "security"),
    "fundamentals": ("stated_figures", ["fundamentals"], "company"),
    "earnings": ("earnings", ["earnings"], "company"),
    "actions": ("actions", ["actions"], "company"),
    "series": ("series", ["series"], "name"),
    "membership": ("membership", ["memberships"], "company"),
}
COUNTS = {
    "entities": "SELECT count(DISTINCT entity_hash) FROM counted_spellings",
    "companies": "SELECT count(DISTINCT company) FROM listings",
    "texts": "SELECT count(*) FROM first_sightings",
    "texts_not_english": "SELECT count(*) FROM first_sightings WHERE NOT is_english",
}
ASSUMED = {
    "documents": ("assumed_documents", "sightings"),
    "ready-made facts": ("given_facts", "given_facts"),
    "sectors": ("assumed_sectors", "companies"),
    "figures of statements": ("dated_figures", "fundamentals"),
    "earnings dates": ("earnings", "earnings"),
    "dividends and splits": ("assumed_actions", "actions"),
    "macro figures": ("series", "series"),
}
ASSUMPTIONS = {
    "no time of day": "have no time of day, and are known at the end of their day",
    "no zone": "have no time zone, and are known at the later of their UTC and market-zone readings (--tz sets it)",
    "no date": "have no date, and are known from when they were first ingested (--known-at sets it)",
    "path": "have no date of their own, and are known at the end of the day that their file's path names",
    "dateline": "state no time of publication, and are known at the end of the day in their dateline",
    "backdated": "have no date of their own, and are backdated by --known-at",
    "no publication date": "have no publication date, and are known 90 days after their period's end",
    "earnings date": "have no publication date, and are known at the company's next earnings release",
    "no announcement": "have no date of announcement, and are known 7 days ahead; their results at the release",
    "no declaration": "have no declaration date, and are known on their ex-date",
    "no release date": "have no release date, and are known after a lag by frequency; they may be revised values",
}
FINDINGS = {
    "jump": "moves are the size of a split but have none on record, so they give no return (ingest the splits)",
    "conflicting bars": "bars have different closes in different files (if one corrects another, forget the old one)",
    "conflicting results": "releases have different results in different rows; one is used",
    "conflicting figures": "figures have two values at one time; the larger is used",
    "scale": "figures are hundreds of times the one before, or the reverse, and are not compared (see --scale)",
    "joins nothing": "tickers are in one kind of table only, and join nothing",
    "ticker of another day": "tickers have rows from when no listed company held them (see --tickers-as-of)",
}
EXAMPLES = 5


def coverage(session: Session) -> dict[str, Any]:
    """The `counts` of each kind of row, and what is `known` of each: its first and last time, and its rows by year."""
    counts, known = dict.fromkeys(KINDS, 0), {}
    for kind, (view, tables, owner) in KINDS.items():
        query = f"""
            SELECT year, sum(count)::BIGINT AS rows, min(first) AS first, max(last) AS last,
                count(DISTINCT owner) AS names
            FROM (
                SELECT year(make_timestamp(epoch_us(known_at))) AS year, {owner or "NULL"} AS owner, count(*) AS count,
                    min(known_at) AS first, max(known_at) AS last
                FROM {view} GROUP BY ALL
            ) GROUP BY ROLLUP (year) HAVING rows > 0 ORDER BY year NULLS FIRST
        """
        if session.has_rows(*tables) and (found := session.table(query).to_pylist()):
            total, *years = found
            counts[kind] = total["rows"]
            known[kind] = {"first": total["first"], "last": total["last"], "names": total["names"] or None}
            known[kind]["by_year"] = {str(row["year"]): row["rows"] for row in years}
    return {"counts": counts | {kind: session.column(query)[0] for kind, query in COUNTS.items()}, "known": known}


def assumptions(session: Session) -> list[str]:
    """The dates that had to be assumed, as sentences."""
    sentences = []
    for kind, (view, table) in ASSUMED.items():
        query = f"SELECT assumption, count(*) AS rows FROM {view} WHERE assumption IS NOT NULL GROUP BY 1 ORDER BY 1"
        for row in session.table(query).to_pylist() if session.has_rows(table) else ():
            sentences.append(f"{row['rows']:,} {kind} {ASSUMPTIONS[row['assumption']]}.")
    return sentences


def findings(session: Session) -> list[str]:
    query = f"""
        SELECT kind, count(*) AS rows, min(concat_ws(' ', ticker, date), {EXAMPLES}) AS examples
        FROM findings GROUP BY kind ORDER BY kind
    """
    return [
        f"{row['rows']:,} {FINDINGS[row['kind']]}: {', '.join(row['examples'])}"
        + (" and more, in the SQL table findings." if row["rows"] > EXAMPLES else ".")
        for row in session.table(query).to_pylist()
    ]


def health(session: Session, tables: Collection[str] | None) -> dict[str, Any]:
    query = """
        SELECT sum(if(linked_ticker IS NULL, 0, uses)) / sum(uses)
        FROM counted_spellings WHERE type = 'organization' AND basis = 'text'
    """
    share = session.column(query)[0] if session.has_rows("mentions") else None
    session.heed_only(tables)
    return {"linked_share": share, "assumptions": assumptions(session), "findings": findings(session)}
