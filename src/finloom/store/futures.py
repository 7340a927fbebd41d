"""Copies of a store in which all that is known after an instant is removed or scrambled."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from finloom.store.database import STAND_IN, Database
from finloom.store.forget import ORPHANS
from finloom.store.view import View

# The rows of each table that a view holds.
KNOWN = {
    "sightings": "FROM sightings",
    "given_facts": "FROM given_facts",
    "prices": "FROM stored.prices JOIN closes USING (date) WHERE known_at <= getvariable('as_of')",
    "fundamentals": "FROM dated_figures",
    "earnings": "FROM with_company('stored.earnings') SEMI JOIN earnings USING (company, date)",
    "actions": "FROM with_company('stored.actions') SEMI JOIN actions USING (security, date)",
    "series": "FROM series",
    "memberships": "FROM membership",
}
# Rows that stay, with columns that become known later. A company's names and tickers link at every date.
PARTLY_KNOWN = {
    "companies": "FROM companies",
    "results": """FROM with_company('stored.earnings') SEMI JOIN (
        SELECT company, date FROM earnings WHERE released_at <= getvariable('as_of')) USING (company, date)""",
    "departures": "FROM membership WHERE left_at IS NOT NULL",
}


def _later(rows: str) -> str:
    return f"row_id NOT IN (SELECT row_id FROM known_{rows})"


def _noise(salt: str, size: float) -> str:
    """A factor near 1 that is the same for the same row and salt."""
    return f"exp({size} * (hash(row_id, '{salt}') % 2001 / 1000 - 1))"


def _shuffle(table: str, columns: list[str]) -> str:
    """Deal these columns out again among the later rows."""
    numbered = (
        f"SELECT *, row_number() OVER (ORDER BY hash(row_id, '{{}}')) AS n FROM stored.{table} WHERE {_later(table)}"
    )
    return f"""
        UPDATE stored.{table} AS own SET {", ".join(f"{column} = dealt.{column}" for column in columns)} FROM (
            SELECT one.row_id, {", ".join(f"other.{column}" for column in columns)}
            FROM ({numbered.format("to")}) AS one JOIN ({numbered.format(columns[0])}) AS other USING (n)
        ) AS dealt WHERE own.row_id = dealt.row_id
    """


FUTURES = {
    "removed": [
        *(f"DELETE FROM stored.{table} WHERE {_later(table)}" for table in KNOWN),
        *(f"DELETE FROM stored.{table} WHERE {test}" for table, test in ORPHANS.items() if "text_id" in test),
        f"UPDATE stored.companies SET sector = NULL, industry = NULL WHERE {_later('companies')}",
        f"UPDATE stored.earnings SET eps = NULL, eps_estimate = NULL WHERE {_later('results')}",
        f"UPDATE stored.memberships SET end_date = NULL WHERE {_later('departures')}",
    ],
    "scrambled": [
        _shuffle("sightings", ["text_id"]),
        _shuffle("sightings", ["label"]),
        _shuffle("given_facts", ["object", "object_type", "object_key", "object_id", "object_ticker"]),
        _shuffle("given_facts", ["relation"]),
        _shuffle("companies", ["sector", "industry"]),
        _shuffle("memberships", ["ticker"]),
        f"""UPDATE stored.prices SET close = close * {_noise("close", 0.05)}, open = open * {_noise("open", 0.05)},
            adj_close = adj_close * {_noise("close", 0.05)}, high = high * 1.06, low = low * 0.94,
            volume = volume * {_noise("volume", 1)} WHERE {_later("prices")}""",
        *(
            f"UPDATE stored.{t} SET value = value * {_noise('', 0.7)} WHERE {_later(t)}"
            for t in ("fundamentals", "series")
        ),
        f"UPDATE stored.actions SET dividend = dividend * {_noise('', 0.7)} WHERE {_later('actions')}",
        f"""UPDATE stored.earnings SET eps = eps * {_noise("eps", 0.7)},
            eps_estimate = eps_estimate * {_noise("estimate", 0.7)} WHERE {_later("results")}""",
        f"UPDATE stored.memberships SET end_date = end_date + (row_id % 90)::INTEGER WHERE {_later('departures')}",
    ],
}


@contextmanager
def other_future(view: View, cut: datetime, future: str) -> Iterator[None]:
    """While this lasts, whatever opens the view's store in this thread gets an altered copy. The store is only read."""
    source = view.database.path
    with TemporaryDirectory(prefix="finloom-audit-") as folder:
        path = Path(folder, source.name)
        with replace(view, instant=cut).session() as session:
            known = {name: session.table(f"SELECT row_id {rows}") for name, rows in (KNOWN | PARTLY_KNOWN).items()}
            for suffix in (".wal", ""):
                if Path(f"{source}{suffix}").exists():
                    shutil.copyfile(f"{source}{suffix}", f"{path}{suffix}")
        with Database(path).connect(write=True) as connection:
            for name, rows in known.items():
                connection.register(f"known_{name}", rows)
            for statement in FUTURES[future]:
                connection.execute(statement)
        token = STAND_IN.set((source, path))
        try:
            yield
        finally:
            STAND_IN.reset(token)
