"""Find the entities that a user's words name."""

from finloom.schema.names import name_key, ticker_key
from finloom.store.session import Session

# Linking each distinct name once, at its first and last day, is far quicker than linking every mention.
SPELLINGS = """
    WITH used AS (
        SELECT type, key, ticker, own_id, min(known_at) AS first, max(known_at) AS last FROM (
            SELECT type, key, named.ticker, type || ':' || key AS own_id, known_at FROM (
                SELECT text_id, type, key, ticker FROM stored.mentions
                UNION ALL SELECT text_id, object_type, object_key, NULL FROM stored.facts
                    WHERE object_type IN ('concept', 'sector')
            ) AS named JOIN sightings USING (text_id)
            UNION ALL SELECT 'organization', issuer_key, issuer, 'organization:' || issuer_key, known_at
                FROM sightings WHERE issuer_key IS NOT NULL
            {}
        ) GROUP BY ALL
    )
    SELECT *, market_day(known_at) AS day
    FROM (SELECT * EXCLUDE (first, last), unnest([first, last]) AS known_at FROM used)
"""
GIVEN = "UNION ALL SELECT type, key, ticker, own_id, known_at FROM given_ends"
NAMES = """
    SELECT entity, linked_ticker AS ticker, key FROM linked('spellings')
    UNION SELECT company, ticker, unnest([key, short_key, 'cik:' || cik]) FROM listings
    UNION SELECT 'ticker:' || ticker, ticker, NULL FROM (
        SELECT ticker FROM sightings UNION SELECT ticker FROM stored.prices UNION SELECT ticker FROM stored.fundamentals
        UNION SELECT ticker FROM stored.earnings UNION SELECT ticker FROM stored.actions
        UNION SELECT ticker FROM stored.memberships
    ) WHERE ticker IS NOT NULL
    UNION SELECT 'concept:' || concept, NULL, concept
        FROM (SELECT concept FROM stored.fundamentals UNION SELECT concept FROM stored.series)
    UNION SELECT 'concept:' || concept, NULL, lower(name) FROM stored.series
    UNION SELECT 'place:economy', NULL, 'economy' FROM stored.series
    UNION SELECT sector_id(name), NULL, sector_id(name)[8:]
        FROM (SELECT DISTINCT unnest([sector, industry]) AS name FROM stored.companies) WHERE name IS NOT NULL
    UNION SELECT 'index:' || lower(index), NULL, lower(index) FROM stored.memberships
"""
# A ticker that has passed between companies means its latest holder in the view.
BY_TICKER = """
    WITH holder AS (
        SELECT company FROM listed_tickers WHERE term = $1 AND day <= market_day(getvariable('as_of'))
        ORDER BY day DESC LIMIT 1
    )
    SELECT DISTINCT entity FROM names
    WHERE ticker = $1 AND (entity = 'ticker:' || $1 OR entity = coalesce((FROM holder), entity)) OR entity = $2
"""
BY_NAME = "SELECT DISTINCT entity FROM names WHERE list_contains(?, key)"
BY_FIRST_WORDS = "SELECT min(entity) FROM names WHERE starts_with(key, ?) HAVING count(DISTINCT entity) = 1"
# Every row that could link to a wanted entity, so that the others need not be linked at all.
NARROWED = {
    "wanted_tickers": "SELECT DISTINCT ticker FROM names SEMI JOIN wanted USING (entity) WHERE ticker IS NOT NULL",
    "wanted_keys": """
        SELECT key FROM names WHERE key IS NOT NULL AND (entity IN (FROM wanted) OR ticker IN (FROM wanted_tickers))
        UNION SELECT key FROM voted_names SEMI JOIN wanted_tickers USING (ticker)
        UNION SELECT key FROM corrected_names SEMI JOIN wanted_tickers USING (ticker)
    """,
    "candidate_facts": """
        FROM stored.facts WHERE subject_key IN (FROM wanted_keys) OR subject_ticker IN (FROM wanted_tickers)
            OR object_key IN (FROM wanted_keys) OR object_ticker IN (FROM wanted_tickers)
            OR text_id IN (
                SELECT text_id FROM stored.sightings
                WHERE issuer IN (FROM wanted_tickers) OR issuer_key IN (FROM wanted_keys)
            )
    """,
    "candidate_figures": """
        SELECT *, period_end AS date FROM stored.fundamentals
        WHERE ticker IN (FROM wanted_tickers) OR concept IN (FROM wanted_keys)
            OR cik IN (SELECT try_cast(key[5:] AS BIGINT) FROM wanted_keys WHERE starts_with(key, 'cik:'))
    """,
}


def find_entities(session: Session, words: str) -> list[str]:
    """The ids of the entities that the words name. They fill the table `wanted`, and narrow the session to them.

    The words are tried as a ticker, a name, and the first words of one name. Capitals try the ticker first, so `ON`
    is a security and `Gap` a name.
    """
    session.define("spellings", SPELLINGS.format(GIVEN if session.has_rows("given_facts") else ""))
    session.define("names", NAMES, keep=True)
    keys = [name_key(words), name_key(words, "person"), words.strip().casefold()]
    ways: list[tuple[str, list[object]]] = [(BY_TICKER, [ticker_key(words), words]), (BY_NAME, [keys])]
    if words != words.upper() and not words.startswith("$"):
        ways.reverse()
    ways.append((BY_FIRST_WORDS, [keys[0] + " "]))
    for query, values in ways:
        if entities := session.column(query, values):
            break
    session.define("wanted", "SELECT unnest(?::VARCHAR[]) AS entity", [entities], keep=True)
    for name, query in NARROWED.items():
        session.define(name, query, keep=True)
    return entities


def nearest_names(session: Session, words: str) -> str:
    query = """
        SELECT min(name) FROM (
            SELECT name, key FROM stored.mentions SEMI JOIN sightings USING (text_id)
            UNION ALL SELECT name, key FROM listings
            UNION ALL SELECT unnest([subject, object]), unnest([subject_key, object_key]) FROM given_facts
        ) WHERE jaro_winkler_similarity(key, $1) > 0.8
        GROUP BY key ORDER BY round(jaro_winkler_similarity(key, $1), 1) DESC, count(*) DESC, key LIMIT 5
    """
    return "; ".join(session.column(query, [name_key(words)]))
