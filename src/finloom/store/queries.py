"""The queries behind a view's tables, over the views of `sql/`. `{}` stands for a condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Question:
    """`rows` are chosen, and one `page` of them is `shown`, so that only those need their sentences looked up."""

    what: str
    rows: str
    order: str
    shown: str = "FROM page ORDER BY {}"
    is_streamed: bool = False  # so many rows that finding them twice, to page and to count, beats holding them

    def reversed(self, wanted: bool = True) -> "Question":
        return replace(self, order=self.order.replace(",", " DESC,") + " DESC") if wanted else self

    def count(self, conditions: Sequence[str]) -> str:
        return f"SELECT count(*) FROM ({self.rows.format(*conditions)})"

    def query(self, conditions: Sequence[str] = ("true",), limit: int | None = None, offset: int = 0) -> str:
        """A page that is not all the rows has their number in the column `total`."""
        rows, shown = self.rows.format(*conditions), self.shown.format(self.order)
        if limit is None and not offset:
            return f"WITH page AS ({rows}) {shown}"
        part = f"LIMIT {'ALL' if limit is None else limit} OFFSET {offset}"
        return f"""
            WITH chosen AS {"NOT " * self.is_streamed}MATERIALIZED ({rows}),
                page AS MATERIALIZED (FROM chosen ORDER BY {self.order} {part})
            SELECT *, (SELECT count(*) FROM chosen) AS total FROM ({shown})
        """


EVIDENCE = 'text[start + 1:"end"]'
PERIOD = "period_from, period_to, period, day, year_end"
NO_CONCEPT = "'concept' IS DISTINCT FROM subject_type AND 'concept' IS DISTINCT FROM object_type"
FACT_COLUMNS = f"""
    known_at, subject, relation, object, status, confidence, evidence, source, document_id, url,
    coalesce(figures, []) AS figures, {PERIOD}, predicate, subject_type, subject_ticker, subject_id,
    object_type, object_ticker, object_id, basis, holds, holds_until, is_copy, fact_id, text_id, start, "end"
"""
FACTS = Question(
    "facts",
    "FROM edges WHERE {}",
    "known_at, text_id, row_id, number, subject_id, object_id",
    f"SELECT {FACT_COLUMNS} FROM with_evidence('page', 'page', 'page') ORDER BY {{}}",
)
DOCUMENTS = Question(
    "documents",
    "SELECT text_id, known_at FROM appearances WHERE {}",
    "known_at, text_id",
    "FROM as_documents('page') ORDER BY {}",
)
FUNDAMENTALS = Question(
    "fundamentals",
    "SELECT * EXCLUDE (adds_up, assumption, row_id) FROM fundamentals WHERE {}",
    "company, concept, months, period_end, known_at, is_derived",
)
SOME_FIGURES = "SELECT *, period_end AS date FROM stored.fundamentals WHERE list_contains(?, concept)"
# The rows about the entities that the session is narrowed to (lookup.py).
IS_WANTED = "list_contains(getvariable('wanted'), {})".format
ABOUT = {
    "facts": f"({IS_WANTED('subject_id')} OR {IS_WANTED('object_id')})",
    "documents": f"""text_id IN (
        SELECT text_id FROM mentions WHERE {IS_WANTED("entity")} UNION ALL SELECT text_id FROM tagged_sightings
    )""",
    "fundamentals": IS_WANTED("company"),
}
# A ticker's bars are those of its latest holder in the view, under whatever tickers that has had.
BARS = """
    WITH bar AS MATERIALIZED (FROM prices)
    FROM bar WHERE security = (SELECT arg_max(security, date) FROM bar WHERE ticker = ?) ORDER BY date
"""
# What `sql` shows. Periods are resolved in those that have one.
TABLES = {
    "facts": FACTS.query(),
    "documents": DOCUMENTS.query(),
    "turns": "FROM turns ORDER BY known_at, text_id, start",
    "mentions": "SELECT * EXCLUDE (key) FROM mentions ORDER BY known_at, text_id, start",
    "entities": "FROM entities ORDER BY entity",
    "aliases": """
        SELECT name, ticker, min(known_at) AS known_at, sum(texts)::BIGINT AS texts
        FROM aliases GROUP BY ALL ORDER BY ALL
    """,
    "links": "FROM links ORDER BY ALL",
    "companies": "SELECT * EXCLUDE (assumption, row_id) FROM companies ORDER BY ALL",
    "membership": "SELECT DISTINCT * EXCLUDE (row_id) FROM membership ORDER BY ALL",
    "prices": "FROM prices ORDER BY security, date",
    "fundamentals": FUNDAMENTALS.query(),
    "earnings": "SELECT * EXCLUDE (assumption, row_id) FROM earnings ORDER BY company, date",
    "actions": "SELECT * EXCLUDE (row_id, is_undeclared) FROM actions ORDER BY ALL",
    "series": "SELECT known_at, name, concept, date, value FROM series ORDER BY name, date, known_at",
    "findings": "FROM findings ORDER BY ALL",
    "corrections": """
        SELECT recorded_at, 'link' AS kind, key AS what, ticker FROM corrected_names
        UNION ALL SELECT recorded_at, 'merge', merged_id, into_id FROM merges
        UNION ALL SELECT recorded_at, 'reject', fact_id, NULL FROM rejected ORDER BY ALL
    """,
}
EDGES = f"""
    SELECT known_at, subject_id, relation, object_id, status, subject_type, object_type, predicate, basis, holds,
        holds_until, fact_id, {PERIOD}
    FROM edges WHERE NOT is_copy AND {{}} ORDER BY known_at, subject_id, relation, object_id, status, fact_id
"""
TONE = """
    SELECT min(known_at) AS known_at, entity AS company, arg_min(sentiment, known_at) AS sentiment FROM (
        SELECT text_id, known_at, entity, round(avg(sentiment::DECIMAL(3, 2)), 4) AS sentiment
        FROM mentions SEMI JOIN (FROM copied_texts WHERE NOT is_copy) USING (text_id, known_at)
        WHERE ticker IS NOT NULL GROUP BY ALL
    ) GROUP BY text_id, entity ORDER BY ALL
"""
CALLS = """
    SELECT min(known_at) AS known_at, entity AS company, min(linked_ticker) AS ticker, text_id,
        min(issuer_name) AS name, arg_min(title, (known_at, title)) AS title, bool_or(is_dated) AS is_dated,
        arg_min(started_at, (known_at, started_at)) AS started_at
    FROM linked('call_issuers') WHERE {} GROUP BY entity, text_id ORDER BY ALL
"""
# A later copy of a call must not bring sound to the first.
CALL_FILES = """
    SELECT text_id, path, id, is_alone FROM (
        FROM sightings WHERE genre = 'call' QUALIFY known_at = min(known_at) OVER (PARTITION BY text_id)
    ) JOIN stored.origins USING (row_id) JOIN (
        SELECT path, count(DISTINCT text_id) = 1 AS is_alone
        FROM stored.origins JOIN stored.sightings USING (row_id) GROUP BY path
    ) USING (path) GROUP BY ALL ORDER BY ALL
"""
CALL_TEXTS = """
    SELECT text_id, text, turns FROM stored.texts SEMI JOIN sightings USING (text_id) LEFT JOIN (
        SELECT text_id, list(turn ORDER BY start) AS turns FROM (
            SELECT text_id, start, min(struct_pack(start, "end", speaker, affiliation, role, section)) AS turn
            FROM stored.turns GROUP BY ALL
        ) GROUP BY text_id
    ) USING (text_id) WHERE text_id IN (SELECT unnest(?))
"""
UNMAPPED = f"""
    SELECT predicate, count(DISTINCT text_id) AS texts,
        unnest(min({{subject: subject, object: object, evidence: evidence}}))
    FROM (
        SELECT *, {EVIDENCE} AS evidence
        FROM stored.unmapped SEMI JOIN sightings USING (text_id) JOIN stored.texts USING (text_id)
    ) GROUP BY predicate ORDER BY texts DESC, predicate
"""
