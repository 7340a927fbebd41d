"""The queries behind a network."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from finloom.store import queries
from finloom.store.frames import with_periods
from finloom.store.lookup import find_entities
from finloom.store.moment import END_OF_TIME
from finloom.store.queries import NO_CONCEPT
from finloom.store.session import Session
from finloom.store.view import View

# A fact's own dates say when a spell starts or an event happened; those of a concept are only what it measures.
FACTS = f"""
    SELECT known_at, subject, relation, object, status, predicate, basis, holds_until, fact_id, {queries.PERIOD},
        subject_type, subject_ticker, subject_id, object_type, object_ticker, object_id,
        evidence, source, url, hash(fact_id) AS tiebreak,
        if(text_id IS NULL, hash(source, url, known_at), hash(text_id)) AS origin,
        hash(coalesce(evidence, fact_id)) AS sentence,
        if(holds = 'interval' AND basis = 'table', on_market_clock(period_from, TIME '00:00'), NULL) AS starts_at,
        holds = 'instant' AND status = 'actual' AND object_type IS DISTINCT FROM 'concept' AS is_event, {{}}
    FROM with_evidence('edges', 'candidate_facts', 'table_facts') WHERE {{}}
"""
# Each ticker's latest holder, with its name. A company's present ticker comes first.
LISTED = """
    SELECT term AS ticker, company, name FROM listed_tickers WHERE day <= market_day(getvariable('as_of'))
    QUALIFY day = max(day) OVER (PARTITION BY term) ORDER BY until DESC, term
"""


def _condition(*, concepts: bool, copies: bool, tables: bool = False) -> str:
    wanted = f"({NO_CONCEPT} OR basis = 'table')" if tables else NO_CONCEPT
    return " AND ".join(["true", *[wanted] * (not concepts), *["NOT is_copy"] * (not copies)])


@contextmanager
def _session(view: View, *, concepts: bool) -> Iterator[Session]:
    with replace(view, with_derived=view.with_derived and concepts).session() as session:
        if not concepts:
            # Most facts are about concepts, and these need then be neither linked nor derived.
            session.narrow(candidate_facts=["object_type != 'concept'"])
        yield session


def _facts(session: Session, columns: str, condition: str) -> pa.Table:
    facts = with_periods(session.table(FACTS.format(columns, condition)))
    ends = pc.if_else(facts["is_event"], facts["period_to"], None).cast(pa.timestamp("us", "UTC"))
    return facts.append_column("happened_at", pc.add(ends, pa.scalar(86_400, pa.duration("s"))))


def network_facts(view: View, *, concepts: bool, whole: bool, tables: bool = False) -> tuple[pa.Table, pa.Table]:
    """The facts, in no order, and the listed companies. Unless `whole`, copies and figures are left out.

    With `tables`, the rows of tables are kept even if they are about concepts.
    """
    condition = _condition(concepts=concepts, copies=whole, tables=tables)
    with _session(view, concepts=concepts) as session:
        return _facts(session, "confidence, figures, is_copy" * whole, condition), session.table(LISTED)


def all_versions(view: View) -> pa.Table:
    """The facts without concepts of a prepared replica, each in every `version`, and rejected or not."""
    with _session(view.whole(), concepts=False) as session:
        session.define("text_edges", "FROM every_version")
        session.define("edges", "FROM all_edges")
        return _facts(session, "version", _condition(concepts=False, copies=False))


def versions_held(view: View) -> tuple[pa.Table, pa.Table]:
    """As `network_facts` without concepts, but only each fact's `version` and `holds_until`, which that leaves out."""
    with _session(view, concepts=False) as session:
        query = f"SELECT version, holds_until FROM edges WHERE {_condition(concepts=False, copies=False)}"
        return session.table(query), session.table(LISTED)


def entities_called(view: View, words: str) -> list[str]:
    with view.session() as session:
        return find_entities(session, words)


def facts_known_later(view: View, words: str | None) -> int:
    """How many facts, about the entity if one is named, the store has and the view lacks."""
    if view.instant == END_OF_TIME:
        return 0
    with view.whole().session() as session:
        if words is not None:
            find_entities(session, words)
        about = "true" if words is None else queries.ABOUT["facts"]
        return int(session.column(f"SELECT count(*) FROM edges WHERE known_at > ? AND {about}", [view.instant])[0])
