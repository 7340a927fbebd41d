"""The queries behind a view's tables, over the views of `view.sql`. `{}` stands for a condition."""

EVIDENCE = 'text[start + 1:"end"] AS evidence'
FACTS = f"""
    SELECT known_at, subject, relation, object, status, confidence, {EVIDENCE}, source, document_id, url,
        figures, period, day, year_end, predicate, subject_type, subject_ticker, subject_id,
        object_type, object_ticker, object_id, fact_id, text_id, start, "end"
    FROM edges JOIN stored.texts USING (text_id) WHERE {{}} ORDER BY known_at, text_id, number, subject_id, object_id
"""
DOCUMENTS = "FROM documents WHERE {} ORDER BY known_at, text_id"
# The rows about the entities that `find_entities` has put in `wanted`.
ABOUT = {
    "facts": "(subject_id IN (FROM wanted) OR object_id IN (FROM wanted))",
    "documents": """(text_id IN (SELECT text_id FROM mentions WHERE entity IN (FROM wanted))
        OR text_id IN (SELECT text_id FROM sightings WHERE ticker IN (FROM wanted_tickers)))""",
}
# What `sql` shows. Periods are resolved in those that have one.
TABLES = {
    "facts": FACTS.format("true"),
    "documents": DOCUMENTS.format("true"),
    "mentions": "SELECT * EXCLUDE (key) FROM mentions ORDER BY known_at, text_id, start",
    "entities": "FROM entities ORDER BY entity",
    "aliases": """
        SELECT name, ticker, min(known_at) AS known_at, count(*) AS texts FROM aliases GROUP BY ALL ORDER BY ALL
    """,
    "companies": "SELECT * EXCLUDE (assumption) FROM companies ORDER BY ALL",
    "prices": "FROM prices ORDER BY ticker, date",
    "fundamentals": "SELECT * EXCLUDE (assumption) FROM fundamentals ORDER BY ALL",
    "corrections": """
        SELECT recorded_at, 'link' AS kind, key AS what, ticker FROM corrected_names
        UNION ALL SELECT max(recorded_at), 'reject', fact_id, NULL
        FROM stored.rejections SEMI JOIN rejected USING (fact_id) GROUP BY fact_id ORDER BY ALL
    """,
}
EDGES = (
    "SELECT DISTINCT known_at, subject_id, relation, object_id, status, period, day, year_end FROM edges ORDER BY ALL"
)
TONE = """
    SELECT min(known_at) AS known_at, entity AS company, arg_min(sentiment, known_at) AS sentiment FROM (
        SELECT text_id, known_at, entity, round(avg(sentiment::DECIMAL(3, 2)), 4) AS sentiment
        FROM mentions WHERE ticker IS NOT NULL GROUP BY ALL
    ) GROUP BY text_id, entity ORDER BY ALL
"""
UNMAPPED = f"""
    SELECT predicate, count(DISTINCT text_id) AS texts,
        unnest(min({{subject: subject, object: object, evidence: evidence}}))
    FROM (
        SELECT *, {EVIDENCE} FROM stored.unmapped SEMI JOIN sightings USING (text_id) JOIN stored.texts USING (text_id)
    ) GROUP BY predicate ORDER BY texts DESC, predicate
"""
# For `info`: the tables whose rows have a time, and other counts.
SPANS = {"documents": "appearances", "facts": "edges", "prices": "prices", "fundamentals": "fundamentals"}
COUNTS = {
    "entities": "SELECT count(DISTINCT entity) FROM mentions",
    "companies": "SELECT count(DISTINCT company) FROM listings",
    "texts": "SELECT count(DISTINCT text_id) FROM sightings",
    "texts_not_english": "SELECT count(*) FROM stored.texts SEMI JOIN sightings USING (text_id) WHERE NOT is_english",
}
