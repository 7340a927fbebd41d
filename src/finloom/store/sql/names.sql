-- The names that a view holds, and the entities that they mean.

-- session.py joins these as `name_uses`. Concepts and issuers can be asked for, but have no `basis` and are not counted.
CREATE VIEW no_uses AS SELECT type, key, ticker, name, '' AS own_id, '' AS basis, now() AS known_at FROM stored.mentions LIMIT 0;
CREATE VIEW candidate_concepts AS
SELECT text_id, object_type AS type, object_key AS key, NULL::VARCHAR AS ticker FROM stored.facts WHERE type IN ('concept', 'sector');
CREATE VIEW mention_uses AS SELECT type, key, ticker, name, NULL::VARCHAR AS own_id, 'text' AS basis, known_at FROM dated_mentions;
CREATE VIEW concept_uses AS SELECT type, key, known_at FROM candidate_concepts JOIN appearances_of('candidate_concepts') USING (text_id);
CREATE VIEW issuer_uses AS
SELECT 'organization' AS type, issuer_key AS key, issuer AS ticker, known_at FROM sightings WHERE issuer_key IS NOT NULL;
CREATE VIEW given_uses AS
SELECT subject_type AS type, subject_key AS key, subject_ticker AS ticker, subject AS name, subject_id AS own_id, 'table' AS basis, known_at
FROM given_facts
UNION ALL SELECT object_type, object_key, object_ticker, object, object_id, 'table', known_at FROM given_facts;

-- Linking each spelling once is far quicker than linking every use. Uses are kept apart only by what may link them apart.
CREATE VIEW spellings AS
SELECT type, key, ticker, name, coalesce(own_id, type || ':' || key) AS own_id, basis, min(known_at) AS known_at,
    market_day(min(known_at)) AS day, count(*) AS uses, list(known_at) AS times
FROM name_uses GROUP BY type, key, ticker, name, name_uses.own_id, basis, if(getvariable('dated_links'), name_uses.known_at, NULL),
    if((SELECT bool_or(year(valid_from) > 1 OR year(valid_to) < 9999) FROM listings), market_day(name_uses.known_at), NULL);
-- Like a fact, a spelling has one version within a view, and in a replica one for each way in which it comes to link.
CREATE VIEW spelling_versions AS FROM spellings;
CREATE VIEW ticker_spellings AS
SELECT own.* REPLACE (coalesce(own.ticker, known.ticker) AS ticker)
FROM spelling_versions AS own LEFT JOIN known_tickers AS known ON is_ticker(if(basis = 'table', name, NULL), type, known_at, known);
CREATE VIEW linked_spellings AS FROM linked('ticker_spellings');
CREATE VIEW counted_spellings AS SELECT *, hash(entity) AS entity_hash FROM linked_spellings WHERE basis IS NOT NULL;

CREATE MACRO entities_of(spelling_rows) AS TABLE
SELECT entity, min(type) AS type, arg_max(name, (uses, name)) AS name, min(ticker) AS ticker, min(known_at) AS known_at,
    sum(uses)::BIGINT AS mentions
FROM (
    SELECT entity, type, name, linked_ticker AS ticker, min(known_at) AS known_at, sum(uses) AS uses
    FROM query_table(spelling_rows) WHERE basis IS NOT NULL GROUP BY entity, type, name, linked_ticker
) GROUP BY entity;
CREATE VIEW entities AS FROM entities_of('linked_spellings');

-- An entity as it is shown: a listed company under its latest name and ticker, and one that no text names by its id.
CREATE MACRO described(entity_rows) AS TABLE
SELECT entity, coalesce(listed.name, own.name, listed.ticker, trim(entity[instr(entity, ':') + 1:], '"')) AS name,
    coalesce(type, CASE WHEN starts_with(entity, 'ticker:') OR starts_with(entity, 'cik:') THEN 'organization'
        WHEN starts_with(entity, 'index:') THEN 'sector' ELSE nullif(split_part(entity, ':', 1), 'name')
    END) AS type,
    coalesce(listed.ticker, own.ticker, nullif(regexp_extract(entity, '^ticker:([^@]+)', 1), '')) AS ticker,
    known_at, coalesce(mentions, 0) AS mentions
FROM query_table(entity_rows) AS own LEFT JOIN (
    SELECT company, unnest(arg_min({ticker: term, name: name}, (-epoch(until), term)))
    FROM listed_tickers WHERE day <= market_day(getvariable('as_of')) GROUP BY company
) AS listed ON entity = company;

-- What lists and tables name. A search offers a ticker from `since` on.
CREATE VIEW table_names AS
SELECT company AS entity, ticker, unnest([key, short_key, 'cik:' || cik]) AS key, end_of_day(valid_from, NULL) AS since FROM listings
UNION ALL SELECT 'ticker:' || ticker, ticker, NULL, end_of_day(min(date), NULL) FROM (
    SELECT ticker, date FROM stored.prices UNION ALL SELECT ticker, period_end + 90 FROM stored.fundamentals
    UNION ALL SELECT ticker, date FROM stored.earnings UNION ALL SELECT ticker, date FROM stored.actions
    UNION ALL SELECT ticker, start_date FROM stored.memberships
) WHERE ticker IS NOT NULL GROUP BY ticker
UNION ALL SELECT 'concept:' || concept, NULL, concept, NULL FROM (SELECT concept FROM stored.fundamentals UNION SELECT concept FROM stored.series)
UNION ALL SELECT DISTINCT 'concept:' || concept, NULL, lower(name), NULL FROM stored.series
UNION ALL SELECT DISTINCT 'place:economy', NULL, 'economy', NULL FROM stored.series
UNION ALL SELECT sector_id(name), NULL, sector_id(name)[8:], NULL
    FROM (SELECT DISTINCT unnest([sector, industry]) AS name FROM stored.companies) WHERE name IS NOT NULL
UNION ALL SELECT DISTINCT 'index:' || lower(index), NULL, lower(index), NULL FROM stored.memberships;
CREATE VIEW tickers AS
SELECT entity, ticker, key, since FROM table_names WHERE ticker IS NOT NULL
UNION ALL SELECT 'ticker:' || ticker, ticker, NULL, since FROM known_tickers;
CREATE VIEW names AS
SELECT entity, linked_ticker AS ticker, key FROM linked_spellings UNION ALL SELECT entity, ticker, key FROM table_names;
