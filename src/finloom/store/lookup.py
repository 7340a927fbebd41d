"""Find the entities that a user's words name."""

from finloom.schema.names import name_key, ticker_key
from finloom.store.database import Connection

# Linking each distinct name once, at its first and last day, is far quicker than linking every mention.
NAMES = """
    CREATE VIEW spellings AS
    WITH used AS (
        SELECT type, key, named.ticker, min(known_at) AS first, max(known_at) AS last
        FROM (
            SELECT text_id, type, key, ticker FROM stored.mentions
            UNION ALL SELECT text_id, object_type, object_key, NULL FROM stored.facts
                WHERE object_type IN ('concept', 'sector')
        ) AS named JOIN sightings USING (text_id) GROUP BY ALL
    )
    SELECT *, market_day(known_at) AS day FROM (SELECT type, key, ticker, unnest([first, last]) AS known_at FROM used);
    CREATE TABLE names AS
    SELECT entity, linked_ticker AS ticker, key FROM linked('spellings')
    UNION SELECT company, ticker, unnest([key, short_key]) FROM listings
    UNION SELECT 'ticker:' || ticker, ticker, NULL
        FROM (SELECT ticker FROM sightings UNION SELECT ticker FROM stored.prices) WHERE ticker IS NOT NULL
"""
# A ticker that has passed between companies means its latest holder in the view.
BY_TICKER = """
    WITH holder AS (
        SELECT company FROM listed_tickers
        WHERE term = $1 AND company IS NOT NULL AND day <= market_day(getvariable('as_of')) ORDER BY day DESC LIMIT 1
    )
    SELECT DISTINCT entity FROM names
    WHERE ticker = $1 AND (entity = 'ticker:' || $1 OR entity = coalesce((FROM holder), entity)) OR entity = $2
"""
# Every fact that could link to a wanted entity, so that the others need not be linked at all.
NARROW = """
    CREATE TABLE wanted_tickers AS SELECT ticker FROM names SEMI JOIN wanted USING (entity);
    CREATE TABLE wanted_keys AS
    SELECT key FROM names WHERE key IS NOT NULL AND (entity IN (FROM wanted) OR ticker IN (FROM wanted_tickers))
    UNION SELECT key FROM voted_names SEMI JOIN wanted_tickers USING (ticker)
    UNION SELECT key FROM corrected_names SEMI JOIN wanted_tickers USING (ticker);
    CREATE TABLE wanted_facts AS FROM stored.facts
    WHERE subject_key IN (FROM wanted_keys) OR subject_ticker IN (FROM wanted_tickers)
        OR object_key IN (FROM wanted_keys) OR object_ticker IN (FROM wanted_tickers)
        OR text_id IN (SELECT text_id FROM stored.sightings WHERE issuer IN (FROM wanted_tickers));
    CREATE OR REPLACE VIEW candidate_facts AS FROM wanted_facts;
"""
BY_NAME = "SELECT DISTINCT entity FROM names WHERE list_contains(?, key)"
BY_FIRST_WORDS = "SELECT min(entity) FROM names WHERE starts_with(key, ?) HAVING count(DISTINCT entity) = 1"


def find_entities(connection: Connection, words: str) -> bool:
    """Fill the tables `wanted` (entity ids) and `wanted_tickers`, and say whether the words name anything.

    They are tried as a ticker, a name, and the first words of one name. Capitals try the ticker first, so `ON` is a
    security and `Gap` a name.
    """
    connection.execute(NAMES)
    keys = [name_key(words), name_key(words, "person"), words.strip().casefold()]
    ways: list[tuple[str, list[object]]] = [(BY_TICKER, [ticker_key(words), words]), (BY_NAME, [keys])]
    if words != words.upper() and not words.startswith("$"):
        ways.reverse()
    for query, values in [*ways, (BY_FIRST_WORDS, [keys[0] + " "])]:
        if entities := [entity for (entity,) in connection.execute(query, values).fetchall()]:
            break
    connection.execute("CREATE TABLE wanted AS SELECT unnest(?::VARCHAR[]) AS entity", [entities])
    connection.execute(NARROW)
    return bool(entities)


def nearest_names(connection: Connection, words: str) -> str:
    query = """
        SELECT min(name) FROM (
            SELECT name, key FROM stored.mentions SEMI JOIN sightings USING (text_id)
            UNION ALL SELECT name, key FROM listings
        ) WHERE jaro_winkler_similarity(key, $1) > 0.8
        GROUP BY key ORDER BY round(jaro_winkler_similarity(key, $1), 1) DESC, count(*) DESC, key LIMIT 5
    """
    return "; ".join(name for (name,) in connection.execute(query, [name_key(words)]).fetchall())
