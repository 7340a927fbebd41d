-- Documents, and the names and facts in them.

-- A call states its start. One that starts while the market is open may run past the close, above all on a half day.
CREATE MACRO is_in_session(instant) AS
    timezone(getvariable('zone'), instant)::TIME BETWEEN getvariable('opens_at') AND getvariable('closes_at');
CREATE VIEW sightings AS FROM (
    SELECT * REPLACE (CASE
        WHEN genre IS DISTINCT FROM 'call' THEN known_at WHEN is_in_session(known_at) THEN known_at + INTERVAL 90 MINUTE ELSE known_at
    END AS known_at)
    FROM with_known_at('stored.sightings')
) WHERE known_at <= getvariable('as_of');

-- A document is a text at a time, however many tickers it was filed under.
CREATE VIEW appearances AS
SELECT text_id, known_at, min(source) AS source, min(id) AS id, min(url) AS url
FROM sightings GROUP BY text_id, known_at;

-- Retweets and syndicated copies follow within days. The same words months later are news again.
CREATE MACRO follows_closely(known_at, earlier) AS coalesce(epoch(known_at) - epoch(earlier) < 7 * 86400, false);
CREATE VIEW copied_texts AS
SELECT text_id, known_at,
    follows_closely(known_at, lag(known_at) OVER (PARTITION BY copy_key ORDER BY known_at, text_id)) AS is_copy
FROM appearances JOIN stored.texts USING (text_id);

CREATE VIEW documents AS
SELECT known_at, id, tickers, source, genre, title, text, url, author, label, is_copy, text_id
FROM (
    SELECT text_id, known_at, min(COLUMNS('^(id|source|genre|title|url|author|label)$')),
        list_sort(list_distinct(list(ticker))) AS tickers
    FROM sightings GROUP BY text_id, known_at
) JOIN copied_texts USING (text_id, known_at) JOIN stored.texts USING (text_id);

CREATE VIEW turns AS
SELECT known_at, speaker, affiliation, role, section, text[start + 1:"end"] AS text, text_id, start, "end"
FROM stored.turns JOIN appearances USING (text_id) JOIN stored.texts USING (text_id);

CREATE VIEW call_issuers AS
SELECT text_id, known_at, market_day(known_at) AS day, 'organization' AS type, issuer_key AS key, issuer AS ticker,
    'organization:' || issuer_key AS own_id, issuer_name, title, assumption IS DISTINCT FROM 'no date' AS is_dated
FROM sightings WHERE genre = 'call' AND coalesce(issuer, issuer_key) IS NOT NULL;

CREATE VIEW dated_mentions AS
SELECT *, market_day(known_at) AS day, type || ':' || key AS own_id FROM stored.mentions JOIN appearances USING (text_id);
CREATE VIEW mentions AS
SELECT known_at, name, type, linked_ticker AS ticker, entity, sentiment, key, text_id, start, "end"
FROM linked('dated_mentions');

CREATE VIEW entities AS
SELECT entity, min(type) AS type, arg_max(name, (uses, name)) AS name, min(ticker) AS ticker, min(known_at) AS known_at,
    sum(uses)::BIGINT AS mentions
FROM (
    SELECT entity, type, name, ticker, min(known_at) AS known_at, count(*) AS uses FROM (
        SELECT entity, type, name, ticker, known_at FROM mentions
        UNION ALL SELECT entity, type, name, linked_ticker, known_at FROM linked('given_ends')
    ) GROUP BY ALL
) GROUP BY entity;

-- A search for one entity narrows this (lookup.py).
CREATE VIEW candidate_facts AS FROM stored.facts;

-- A fact's id comes from its text and what it claims, so it is the same after the text is read again.
-- An analyst's or an operator's "we" is not the company.
CREATE VIEW stated_facts AS
SELECT *, left(md5(concat_ws(chr(31), text_id, start, subject_key, relation, object_key)), 12) AS fact_id
FROM candidate_facts AS fact ANTI JOIN (FROM stored.turns WHERE role IN ('analyst', 'operator')) AS turn
    ON turn.text_id = if(subject_issuer_first OR object_issuer_first, fact.text_id, NULL)
    AND fact."end" > turn.start AND fact."end" <= turn."end";

-- A fact about "we" is one fact for each company that issued the text.
CREATE VIEW dated_facts AS
SELECT fact.*, market_day(fact.known_at) AS day, coalesce(issuer, issuer_key, '') AS speaker, issuer, issuer_name, issuer_key
FROM (FROM stated_facts JOIN appearances USING (text_id)) AS fact
LEFT JOIN (
    SELECT text_id, known_at, min(issuer) AS issuer, min(issuer_name) AS issuer_name, min(issuer_key) AS issuer_key
    FROM sightings WHERE coalesce(issuer, issuer_key) IS NOT NULL GROUP BY text_id, known_at, coalesce(issuer, issuer_key)
) AS issued ON issued.text_id = if(subject_issuer_first OR object_issuer_first, fact.text_id, NULL)
    AND issued.known_at = fact.known_at;
CREATE VIEW fact_ends AS
SELECT text_id, number, known_at, speaker, day, side, type, if(is_issuer, issuer_name, name) AS name,
    if(is_issuer, issuer_key, named.key) AS key, if(is_issuer, issuer, ticker) AS ticker,
    type || ':' || if(is_issuer, issuer_key, named.key) AS own_id
FROM (
    SELECT text_id, number, known_at, day, speaker, issuer, issuer_name, issuer_key, 'subject' AS side,
        subject_type AS type, subject_name AS name, subject_key AS key, subject_ticker AS ticker,
        subject_issuer_first AND speaker != '' AS is_issuer
    FROM dated_facts
    UNION ALL
    SELECT text_id, number, known_at, day, speaker, issuer, issuer_name, issuer_key, 'object',
        object_type, object_name, object_key, object_ticker, object_issuer_first AND speaker != ''
    FROM dated_facts
) AS named;

-- A fact with an end that nothing names, or whose ends turn out to be one company, stays out of the graph.
-- A retweet of a claim that is already known is a copy, however it was cut short.
CREATE VIEW text_edges AS
WITH ends AS MATERIALIZED (
    SELECT text_id, number, known_at, speaker, side, linked_ticker, entity,
        coalesce(name, listed_name, linked_ticker) AS name
    FROM linked('fact_ends')
)
SELECT known_at, one.name AS subject, relation, other.name AS object, status, confidence, figures, predicate,
    period, day, coalesce(year_end, 12) AS year_end, source, id AS document_id, url,
    subject_type, one.linked_ticker AS subject_ticker, one.entity AS subject_id,
    object_type, other.linked_ticker AS object_ticker, other.entity AS object_id,
    subject_start, subject_end, object_start, object_end,
    fact_id, text_id, number, start, "end", 'text' AS basis, lasting(relation) AS holds,
    follows_closely(known_at, lag(known_at) OVER (
        PARTITION BY copy_key, one.entity, relation, other.entity, status ORDER BY known_at, text_id, number
    )) OR (
        text_id IN (SELECT text_id FROM stored.texts WHERE starts_with(text, 'RT @'))
        AND row_number() OVER (PARTITION BY one.entity, relation, other.entity ORDER BY known_at, text_id, number) > 1
    ) AS is_copy
FROM dated_facts
JOIN (FROM ends WHERE side = 'subject') AS one USING (text_id, number, known_at, speaker)
JOIN (FROM ends WHERE side = 'object') AS other USING (text_id, number, known_at, speaker)
LEFT JOIN (
    SELECT company, min(fiscal_year_end) AS year_end FROM stored.companies JOIN listings USING (row_id)
    GROUP BY company HAVING count(DISTINCT fiscal_year_end) = 1
) ON company = one.entity
WHERE one.entity != other.entity;
