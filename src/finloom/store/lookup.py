"""Find the entities that a user's words name."""

import re
from collections.abc import Collection

from finloom.schema.names import name_key, ticker_key
from finloom.store.database import literal
from finloom.store.merges import key_of
from finloom.store.session import Session

ID = re.compile(r"[a-z]+:\S")
# A ticker that has passed between companies means its latest holder in the view.
BY_TICKER = """
    WITH holder AS (
        SELECT company FROM listed_tickers WHERE term = $1 AND day <= market_day(getvariable('as_of'))
        ORDER BY day DESC LIMIT 1
    )
    SELECT DISTINCT entity FROM {}
    WHERE ticker = $1 AND (entity = 'ticker:' || $1 OR entity = coalesce((FROM holder), entity)) OR entity = $2
"""
BY_NAME = "SELECT DISTINCT entity FROM names WHERE list_contains(?, key)"
BY_FIRST_WORDS = "SELECT min(entity) FROM names WHERE starts_with(key, ?) HAVING count(DISTINCT entity) = 1"
# The tickers and keys of all that could link to some entities, whose own are in $tickers and $keys.
TERMS = """
    WITH listed AS (FROM listings WHERE list_contains($entities, company)),
        held AS (SELECT unnest($tickers::VARCHAR[]) AS ticker UNION SELECT ticker FROM listed WHERE ticker IS NOT NULL),
        named AS (
            SELECT unnest($keys::VARCHAR[]) AS key
            UNION SELECT unnest([key, short_key, 'cik:' || cik]) FROM listings
                WHERE list_contains($entities, company) OR ticker IN (FROM held)
            UNION SELECT key FROM voted_names SEMI JOIN held USING (ticker)
            UNION SELECT key FROM corrected_names SEMI JOIN held USING (ticker)
        )
    SELECT true, ticker FROM held UNION ALL SELECT false, key FROM named WHERE key IS NOT NULL
    UNION ALL SELECT false, merged_key FROM merged WHERE into_key IN (FROM named) OR into_ticker IN (FROM held)
"""
SAME_SECURITY = """
    SELECT DISTINCT unnest([ticker, security]) FROM listings
    WHERE security = $1 OR security IN (SELECT security FROM listings WHERE ticker = $1)
"""


def cleaned(words: str) -> str:
    """Without what SQL cannot hold."""
    return words.encode(errors="replace").decode().replace("\0", " ")


def _among(values: Collection[str], *columns: str) -> list[str]:
    listed = ", ".join(map(literal, sorted(values)))
    return [f"{column} IN ({listed})" for column in columns if values]


def narrow_names(session: Session, conditions: list[str]) -> None:
    """The conditions are on `type`, `key` and `ticker`."""
    views = ["candidate_mentions", "dated_mentions", "candidate_concepts", "given_uses", "spellings"]
    session.narrow(**dict.fromkeys(views, conditions))


def terms(session: Session, entities: Collection[str]) -> tuple[set[str], set[str]]:
    """The tickers and the keys of every row that could link to these entities."""
    tickers = [entity[7:].partition("@")[0] for entity in entities if entity.startswith("ticker:")]
    found = session.rows(TERMS, {"entities": list(entities), "tickers": tickers, "keys": list(map(key_of, entities))})
    held = {term for is_ticker, term in found if is_ticker}
    return held, {term for is_ticker, term in found if not is_ticker} | set(map(name_key, held))


def could_link(tickers: Collection[str], keys: Collection[str]) -> list[str]:
    return _among(keys, "key") + _among(tickers, "ticker")


def narrow_to(session: Session, entities: Collection[str]) -> None:
    """Leave out the rows that cannot be about these entities, so that they need not be dated or linked at all."""
    tickers, keys = terms(session, entities)
    by_ticker, by_issuer = _among(tickers, "ticker"), _among(tickers, "issuer") + _among(keys, "issuer_key")
    ends = _among(keys, "subject_key", "object_key") + _among(tickers, "subject_ticker", "object_ticker")
    has_issuers = session.has_rows("sightings WHERE coalesce(issuer, issuer_key) IS NOT NULL")
    issued = [f"text_id IN (SELECT text_id FROM stored.sightings WHERE {test})" for test in by_issuer if has_issuers]
    session.set(wanted=f"[{', '.join(map(literal, entities))}]::VARCHAR[]")
    narrow_names(session, could_link(tickers, keys))
    session.narrow(
        candidate_facts=ends + issued,
        given_rows=ends,
        tagged_sightings=by_ticker + _among(keys, "issuer_key") * has_issuers,
        candidate_figures=by_ticker + _among(keys, "concept", "'cik:' || cik"),
    )
    if not any(entity.startswith(("concept:", "place:economy")) for entity in entities):
        session.narrow(candidate_actions=by_ticker, candidate_releases=by_ticker, series=[])


def narrow_to_ticker(session: Session, ticker: str) -> None:
    """Keep the bars of each security that has had this ticker."""
    tickers = {ticker, *session.column(SAME_SECURITY, [ticker])} - {None}
    session.narrow(**dict.fromkeys(["candidate_bars", "prices"], _among(tickers, "ticker")))


def _named(session: Session, words: str) -> list[str]:
    keys, ticker = [name_key(words), name_key(words, "person"), words.strip().casefold()], ticker_key(words)
    if ID.match(words) and not words.startswith("ticker:"):
        keys.append(key_of(words))  # the id that a name had before it was linked or merged

    def by_ticker() -> list[str]:
        if found := session.column(BY_TICKER.format("tickers"), [ticker, words]):
            return found
        narrow_names(session, could_link(*terms(session, [f"ticker:{ticker}", words])))
        return session.column(BY_TICKER.format("names"), [ticker, words])

    def by_name() -> list[str]:
        narrow_names(session, _among(keys, "key"))
        return session.column(BY_NAME, [keys])

    def by_first_words() -> list[str]:
        narrow_names(session, [f"starts_with(key, {literal(keys[0] + ' ')})"])
        return session.column(BY_FIRST_WORDS, [keys[0] + " "])

    is_name = words != words.upper() and not words.startswith("$") and not ID.match(words)
    ways = (by_name, by_ticker) if is_name else (by_ticker, by_name)
    return next(filter(None, (way() for way in (*ways, by_first_words))), [])


def find_entities(session: Session, words: str) -> list[str]:
    """The ids of the entities that the words name. The session is narrowed to them.

    The words are tried as a ticker or an id, a name, and the first words of one name. Capitals try the ticker first,
    so `ON` is a security and `Gap` a name.
    """
    entities = sorted(_named(session, cleaned(words)))
    narrow_to(session, entities)
    return entities


def nearest_names(session: Session, words: str) -> str:
    key = literal(name_key(cleaned(words)))
    narrow_names(session, [f"jaro_winkler_similarity(key, {key}) > 0.8"])
    query = f"""
        SELECT min(name) FROM (
            SELECT name, key, uses FROM spellings WHERE name IS NOT NULL
            UNION ALL SELECT name, key, 1 FROM listings
            WHERE jaro_winkler_similarity(key, {key}) > 0.8 AND valid_from <= market_day(getvariable('as_of'))
        ) GROUP BY key ORDER BY round(jaro_winkler_similarity(key, {key}), 1) DESC, sum(uses) DESC, key LIMIT 5
    """
    return "; ".join(session.column(query))
