-- Documents, and the names and facts in them.

-- A call states its start. One that starts while the market is open may run past the close, above all on a half day.
CREATE MACRO is_in_session(instant) AS
    timezone(getvariable('zone'), instant)::TIME BETWEEN getvariable('opens_at') AND getvariable('closes_at');
CREATE VIEW sightings AS FROM (
    SELECT * REPLACE (CASE
        WHEN genre IS DISTINCT FROM 'call' THEN known_at WHEN is_in_session(known_at) THEN known_at + INTERVAL 90 MINUTE ELSE known_at
    END AS known_at), if(genre = 'call', known_at, NULL) AS started_at
    FROM with_known_at('stored.sightings')
) WHERE known_at <= getvariable('as_of');

-- A document is a text at a time, however many tickers it was filed under.
CREATE MACRO appearances_in(sighting_rows) AS TABLE
SELECT text_id, known_at, min(source) AS source, min(id) AS id, min(url) AS url
FROM query_table(sighting_rows) GROUP BY text_id, known_at;
CREATE VIEW appearances AS FROM appearances_in('sightings');
-- Those of the texts that some rows come from, which is much quicker than grouping all.
CREATE MACRO appearances_of(text_rows) AS TABLE
WITH sighted AS NOT MATERIALIZED (FROM sightings SEMI JOIN query_table(text_rows) USING (text_id))
FROM appearances_in('sighted');

-- Retweets and syndicated copies follow within days. The same words months later are news again.
CREATE MACRO follows_closely(known_at, earlier) AS coalesce(epoch(known_at) - epoch(earlier) < 7 * 86400, false);
CREATE MACRO copies_among(text_rows) AS TABLE
SELECT text_id, known_at,
    follows_closely(known_at, lag(known_at) OVER (PARTITION BY copy_key ORDER BY known_at, text_id)) AS is_copy
FROM appearances_of(text_rows) JOIN query_table(text_rows) USING (text_id);
CREATE VIEW copied_texts AS FROM copies_among('stored.texts');

CREATE VIEW tagged_sightings AS FROM sightings;

-- Makes documents of some appearances.
CREATE MACRO details_of(appearance_rows) AS TABLE
WITH own AS (SELECT copy_key FROM stored.texts SEMI JOIN query_table(appearance_rows) USING (text_id)),
    alike AS MATERIALIZED (SELECT text_id, copy_key FROM stored.texts SEMI JOIN own USING (copy_key))
FROM (
    SELECT text_id, known_at, min(COLUMNS('^(id|source|genre|title|url|author|label)$')),
        list_sort(list_distinct(list(ticker))) AS tickers
    FROM sightings SEMI JOIN query_table(appearance_rows) USING (text_id) GROUP BY text_id, known_at
) JOIN query_table(appearance_rows) USING (text_id, known_at) JOIN copies_among('alike') USING (text_id, known_at);
CREATE MACRO as_documents(appearance_rows) AS TABLE
SELECT known_at, id, tickers, source, genre, title, text, url, author, label, is_copy, text_id
FROM details_of(appearance_rows) JOIN (SELECT text_id, text FROM stored.texts SEMI JOIN query_table(appearance_rows) USING (text_id)) USING (text_id);

CREATE VIEW turns AS
SELECT known_at, speaker, affiliation, role, section, text[start + 1:"end"] AS text, text_id, start, "end"
FROM stored.turns JOIN appearances_of('stored.turns') USING (text_id) JOIN stored.texts USING (text_id);

CREATE VIEW call_issuers AS
SELECT text_id, known_at, market_day(known_at) AS day, 'organization' AS type, issuer_key AS key, issuer AS ticker,
    'organization:' || issuer_key AS own_id, issuer_name, title, assumption IS DISTINCT FROM 'no date' AS is_dated, started_at
FROM sightings WHERE genre = 'call' AND coalesce(issuer, issuer_key) IS NOT NULL;

-- A search for one entity narrows the candidates (lookup.py), and session.py then dates only their texts.
CREATE VIEW candidate_mentions AS FROM stored.mentions;
CREATE VIEW dated_mentions AS
SELECT mention.*, known_at, day, type || ':' || key AS own_id FROM candidate_mentions AS mention
JOIN (SELECT text_id, known_at, market_day(known_at) AS day FROM mention_appearances) USING (text_id);
CREATE VIEW mentions AS
SELECT known_at, name, type, linked_ticker AS ticker, entity, sentiment, key, text_id, start, "end"
FROM linked('dated_mentions');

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
SELECT *, subject_type || ':' || subject_key AS subject_id, object_type || ':' || object_key AS object_id FROM (
    SELECT fact.* EXCLUDE (subject_issuer_first, object_issuer_first) REPLACE (
        if(subject_issuer_first AND has_issuer, issuer_name, subject_name) AS subject_name,
        if(subject_issuer_first AND has_issuer, issuer_key, subject_key) AS subject_key,
        if(subject_issuer_first AND has_issuer, issuer, subject_ticker) AS subject_ticker,
        if(object_issuer_first AND has_issuer, issuer_name, object_name) AS object_name,
        if(object_issuer_first AND has_issuer, issuer_key, object_key) AS object_key,
        if(object_issuer_first AND has_issuer, issuer, object_ticker) AS object_ticker
    ), market_day(fact.known_at) AS day
    FROM (FROM stated_facts JOIN fact_appearances USING (text_id)) AS fact
    LEFT JOIN (
        SELECT text_id, known_at, true AS has_issuer, min(COLUMNS('^issuer(_name|_key)?$'))
        FROM sightings WHERE coalesce(issuer, issuer_key) IS NOT NULL GROUP BY text_id, known_at, coalesce(issuer, issuer_key)
    ) AS issued ON issued.text_id = if(subject_issuer_first OR object_issuer_first, fact.text_id, NULL)
        AND issued.known_at = fact.known_at
);
-- A fact and the dates of the views in which it links one way. Within a view it has one version; a replica has all.
CREATE VIEW fact_versions AS
SELECT *, known_at AS stated_at, NULL::TIMESTAMPTZ AS linked_from, NULL::TIMESTAMPTZ AS linked_until FROM dated_facts;
CREATE VIEW year_ends AS
SELECT company, min(fiscal_year_end) AS year_end FROM stored.companies JOIN listings USING (row_id)
GROUP BY company HAVING count(DISTINCT fiscal_year_end) = 1;

-- A fact with an end that nothing names, or whose ends turn out to be one company, stays out of the graph.
CREATE VIEW stated_edges AS
SELECT stated_at AS known_at, coalesce(subject_name, subject_listed_name, subject_ticker) AS subject, relation,
    coalesce(object_name, object_listed_name, object_ticker) AS object, status, confidence, figures, predicate,
    period, day, coalesce(year_end, 12) AS year_end, source, id AS document_id, url,
    subject_type, subject_ticker, subject_id, object_type, object_ticker, object_id,
    subject_start, subject_end, object_start, object_end,
    fact_id, text_id, number, start, "end", 'text' AS basis, lasting(relation) AS holds,
    hash((text_id, number, stated_at, subject, subject_id, subject_ticker, object, object_id, object_ticker)) AS version,
    linked_from, linked_until, follows_closely(stated_at, lag(stated_at) OVER (
        PARTITION BY copy_key, subject_id, relation, object_id, status, linked_from ORDER BY stated_at, text_id, number
    )) AS is_copy
FROM both_linked('fact_versions') LEFT JOIN year_ends ON company = subject_id
WHERE subject_id != object_id;

-- A retweet of a claim that is already known is a copy, however it was cut short.
-- session.py takes this as `text_edges` if the store has a retweet, and otherwise the view above.
CREATE VIEW retweeted_edges AS
SELECT * REPLACE (is_copy OR text_id IN (SELECT text_id FROM stored.texts WHERE starts_with(text, 'RT @'))
    AND row_number() OVER (PARTITION BY subject_id, relation, object_id ORDER BY known_at, text_id, number) > 1 AS is_copy)
FROM stated_edges;
