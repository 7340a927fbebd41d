-- The store as it was known at one instant. Every assumed date is worked out here.
-- Variables: as_of, zone (the market's), with_backdated, and dated_links (see `linked`).
-- Tables given by view.py: listings, and closes (each day with bars, and its closing instant).

CREATE MACRO market_day(instant) AS timezone(getvariable('zone'), instant)::DATE;
CREATE MACRO end_of_day(day, zone) AS
    timezone(coalesce(zone, getvariable('zone')), day::DATE + INTERVAL 1 DAY) - INTERVAL 1 MICROSECOND;
CREATE MACRO as_utc(stated_at) AS make_timestamptz(epoch_us(stated_at));
CREATE MACRO published(stated_at, in_utc, date_only, zone) AS CASE
    WHEN date_only THEN end_of_day(stated_at, zone)
    WHEN in_utc OR zone = 'UTC' THEN as_utc(stated_at)
    WHEN zone IS NOT NULL THEN timezone(zone, stated_at)
    WHEN stated_at IS NOT NULL THEN greatest(as_utc(stated_at), timezone(getvariable('zone'), stated_at))
END;
CREATE MACRO time_assumption(in_utc, date_only, zone) AS CASE
    WHEN date_only THEN 'no time of day' WHEN NOT in_utc AND zone IS NULL THEN 'no zone'
END;
CREATE MACRO undated_assumption(backdated_to) AS if(backdated_to IS NULL, 'no date', 'backdated');

CREATE VIEW datings AS
SELECT row_id, arg_max(zone, recorded_at) AS zone,
    arg_max(backdated_to, recorded_at) FILTER (getvariable('with_backdated')) AS backdated_to
FROM stored.datings GROUP BY row_id;

CREATE VIEW sightings AS FROM (
    SELECT text_id, ticker, issuer, source, id, title, url, author, label, genre,
        coalesce(published(stated_at, in_utc, date_only, coalesce(zone, source_zone)), backdated_to, ingested_at) AS known_at,
        CASE WHEN stated_at IS NULL THEN undated_assumption(backdated_to) WHEN dated_by_path THEN 'path'
            ELSE time_assumption(in_utc, date_only, coalesce(zone, source_zone))
        END AS assumption
    FROM stored.sightings LEFT JOIN datings USING (row_id)
) WHERE known_at <= getvariable('as_of');

-- A document is a text at a time, however many tickers it was filed under.
CREATE VIEW appearances AS
SELECT text_id, known_at, min(source) AS source, min(id) AS id, min(url) AS url
FROM sightings GROUP BY text_id, known_at;

CREATE VIEW documents AS
SELECT known_at, id, tickers, source, genre, title, text, url, author, label, text_id
FROM (
    SELECT text_id, known_at, min(COLUMNS('^(id|source|genre|title|url|author|label)$')),
        list_sort(list_distinct(list(ticker))) AS tickers
    FROM sightings GROUP BY text_id, known_at
) JOIN stored.texts USING (text_id);

CREATE VIEW companies AS FROM (
    SELECT ticker, name, cik, sector, industry, fiscal_year_end, valid_from, valid_to, company,
        coalesce(end_of_day(saved_on, NULL), backdated_to, ingested_at) AS known_at,
        if(saved_on IS NULL, undated_assumption(backdated_to), 'path') AS assumption
    FROM stored.companies JOIN (SELECT row_id, company FROM listings) USING (row_id) LEFT JOIN datings USING (row_id)
) WHERE known_at <= getvariable('as_of');

CREATE VIEW fundamentals AS SELECT DISTINCT * FROM (
    SELECT ticker, period_end, concept, value,
        coalesce(published(stated_at, in_utc, date_only, zone), end_of_day(period_end + 90, NULL)) AS known_at,
        if(stated_at IS NULL, 'no publication date', time_assumption(in_utc, date_only, zone)) AS assumption
    FROM stored.fundamentals LEFT JOIN datings USING (row_id)
) WHERE known_at <= getvariable('as_of');

-- Who held each ticker, and each listed name, from each day on which that changed. Where two companies claim one, neither does.
CREATE MACRO holders(claims) AS TABLE
WITH claim AS (FROM query_table(claims)),
    change AS (SELECT term, valid_from AS day FROM claim UNION SELECT term, valid_to + 1 FROM claim WHERE year(valid_to) < 9999)
SELECT change.term, day,
    if(count(DISTINCT company) = 1, min(ticker), NULL) AS ticker,
    if(count(DISTINCT company) = 1, min(company), NULL) AS company,
    if(count(DISTINCT company) = 1, min(name), NULL) AS name
FROM change LEFT JOIN claim ON claim.term = change.term AND day BETWEEN valid_from AND valid_to
GROUP BY change.term, day;
CREATE VIEW ticker_claims AS SELECT ticker AS term, * FROM listings;
CREATE VIEW name_claims AS
SELECT key AS term, * FROM listings WHERE key IS NOT NULL
UNION ALL SELECT short_key, * FROM listings WHERE short_key NOT IN (SELECT key FROM listings WHERE key IS NOT NULL);
CREATE VIEW listed_tickers AS FROM holders('ticker_claims');
CREATE VIEW listed_names AS FROM holders('name_claims');

-- Two downloads may be adjusted differently, so a return is taken within one. Where none spans two days, the closes are
-- compared only if they are too near for a split to lie between them.
CREATE VIEW prices AS
WITH bar AS (
    FROM stored.prices JOIN closes USING (date) WHERE known_at <= getvariable('as_of')
    QUALIFY row_number() OVER (
        PARTITION BY ticker, date ORDER BY prior_date DESC NULLS LAST, adj_close IS NULL, close DESC, row_id
    ) = 1
), with_return AS (
    SELECT *, CASE
        WHEN prior_date = lag(date) OVER earlier THEN coalesce(adj_close / prior_adj_close, close / prior_close) - 1
        WHEN close / lag(close) OVER earlier BETWEEN 0.82 AND 1.22 THEN close / lag(close) OVER earlier - 1
    END AS return
    FROM bar WINDOW earlier AS (PARTITION BY ticker ORDER BY date)
)
SELECT bar.ticker, date, known_at, open, high, low, close, adj_close, volume, return,
    coalesce(company, 'ticker:' || bar.ticker) AS company
FROM with_return AS bar ASOF LEFT JOIN listed_tickers AS listed ON bar.ticker = listed.term AND date >= listed.day;

-- What texts say of tickers, as in "Apple (AAPL)". Letters that may be a mere acronym count only from the time that
-- they are known as a ticker from elsewhere.
CREATE VIEW aliases AS
WITH said AS (
    SELECT name, key, ticker, certain, known_at
    FROM stored.aliases JOIN (SELECT text_id, min(known_at) AS known_at FROM sightings GROUP BY text_id) USING (text_id)
), known_ticker AS (
    SELECT ticker, min(known_at) AS since FROM (
        SELECT ticker, known_at FROM said WHERE certain
        UNION ALL SELECT ticker, known_at FROM sightings
        UNION ALL SELECT ticker, end_of_day(min(date), NULL) FROM stored.prices GROUP BY ticker
        UNION ALL SELECT ticker, TIMESTAMPTZ '0001-01-01' FROM listings
    ) GROUP BY ticker
)
SELECT name, key, ticker, greatest(known_at, since) AS known_at FROM said JOIN known_ticker USING (ticker)
WHERE since <= getvariable('as_of');

-- A name's ticker from each instant on: the one that most texts so far have given, if that is more than half of them.
CREATE VIEW voted_names AS
WITH tally AS (
    SELECT key, ticker, known_at,
        count(*) OVER (PARTITION BY key, ticker ORDER BY known_at) AS votes,
        count(*) OVER (PARTITION BY key ORDER BY known_at) AS total
    FROM aliases
)
SELECT DISTINCT key, known_at AS since, if(2 * max(votes) OVER so_far > total, arg_max(ticker, votes) OVER so_far, NULL) AS ticker
FROM tally WINDOW so_far AS (PARTITION BY key ORDER BY known_at);

CREATE VIEW corrected_names AS
FROM (FROM stored.link_corrections QUALIFY recorded_at = max(recorded_at) OVER (PARTITION BY key)) WHERE in_force;
CREATE VIEW rejected AS SELECT fact_id FROM stored.rejections GROUP BY fact_id HAVING arg_max(in_force, recorded_at);

-- Adds entity, linked_ticker and listed_name to rows with a type, key, ticker, known_at and day. A user's correction
-- comes first, then the text's own ticker, then the lists, then other texts: all those in the view or, with dated_links,
-- only those known with the row.
CREATE MACRO linked(parties) AS TABLE
WITH party AS (
    SELECT *, if(type = 'organization', key, NULL) AS company_key,
        if(getvariable('dated_links'), known_at, getvariable('as_of')) AS linked_at
    FROM query_table(parties)
), with_ticker AS (
    SELECT party.*,
        if(corrected.in_force, corrected.ticker, coalesce(party.ticker, listed.ticker, voted.ticker)) AS linked_ticker
    FROM party
    LEFT JOIN corrected_names AS corrected ON company_key = corrected.key
    ASOF LEFT JOIN listed_names AS listed ON company_key = listed.term AND party.day >= listed.day
    ASOF LEFT JOIN voted_names AS voted ON company_key = voted.key AND linked_at >= voted.since
)
SELECT party.*, listed.name AS listed_name, coalesce(company, 'ticker:' || linked_ticker, type || ':' || key) AS entity
FROM with_ticker AS party ASOF LEFT JOIN listed_tickers AS listed ON linked_ticker = listed.term AND party.day >= listed.day;

CREATE VIEW dated_mentions AS
SELECT *, market_day(known_at) AS day FROM stored.mentions JOIN appearances USING (text_id);
CREATE VIEW mentions AS
SELECT known_at, name, type, linked_ticker AS ticker, entity, sentiment, key, text_id, start, "end"
FROM linked('dated_mentions');

-- A search for one entity narrows this (lookup.py).
CREATE VIEW candidate_facts AS FROM stored.facts;

-- A fact's id comes from its text and what it claims, so it is the same after the text is read again.
CREATE VIEW stated_facts AS
SELECT *, left(md5(concat_ws(chr(31), text_id, start, subject_key, relation, object_key)), 12) AS fact_id
FROM candidate_facts;

-- A fact about "we" is one fact for each company that issued the text.
CREATE VIEW dated_facts AS
SELECT fact.*, market_day(fact.known_at) AS day, coalesce(issuer, '') AS issuer
FROM (FROM stated_facts ANTI JOIN rejected USING (fact_id) JOIN appearances USING (text_id)) AS fact
LEFT JOIN (SELECT DISTINCT text_id, known_at, issuer FROM sightings WHERE issuer IS NOT NULL) AS issued
    ON issued.text_id = if(subject_issuer_first OR object_issuer_first, fact.text_id, NULL)
    AND issued.known_at = fact.known_at;
CREATE VIEW fact_ends AS
SELECT text_id, number, known_at, issuer, day, side, type,
    if(is_issuer, NULL, name) AS name, if(is_issuer, NULL, key) AS key, if(is_issuer, issuer, ticker) AS ticker
FROM (
    SELECT text_id, number, known_at, day, issuer, 'subject' AS side, subject_type AS type, subject_name AS name,
        subject_key AS key, subject_ticker AS ticker, subject_issuer_first AND issuer != '' AS is_issuer
    FROM dated_facts
    UNION ALL
    SELECT text_id, number, known_at, day, issuer, 'object', object_type, object_name,
        object_key, object_ticker, object_issuer_first AND issuer != ''
    FROM dated_facts
);

-- A fact with an end that nothing names, or whose ends turn out to be one company, stays out of the graph.
CREATE VIEW edges AS
WITH ends AS MATERIALIZED (
    SELECT text_id, number, known_at, issuer, side, linked_ticker, entity,
        coalesce(name, listed_name, linked_ticker) AS name
    FROM linked('fact_ends')
)
SELECT known_at, one.name AS subject, relation, other.name AS object, status, confidence, figures, period, day, predicate,
    source, id AS document_id, url,
    subject_type, one.linked_ticker AS subject_ticker, one.entity AS subject_id,
    object_type, other.linked_ticker AS object_ticker, other.entity AS object_id,
    fact_id, text_id, number, start, "end", coalesce(year_end, 12) AS year_end
FROM dated_facts
JOIN (FROM ends WHERE side = 'subject') AS one USING (text_id, number, known_at, issuer)
JOIN (FROM ends WHERE side = 'object') AS other USING (text_id, number, known_at, issuer)
LEFT JOIN (
    SELECT company, min(fiscal_year_end) AS year_end FROM stored.companies JOIN listings USING (row_id)
    GROUP BY company HAVING count(DISTINCT fiscal_year_end) = 1
) ON company = one.entity
WHERE one.entity != other.entity;

CREATE VIEW entities AS
SELECT entity, min(type) AS type, arg_max(name, (uses, name)) AS name, min(ticker) AS ticker, min(known_at) AS known_at,
    sum(uses)::BIGINT AS mentions
FROM (SELECT entity, type, name, ticker, min(known_at) AS known_at, count(*) AS uses FROM mentions GROUP BY ALL)
GROUP BY entity;

CREATE VIEW assumptions AS
SELECT kind, assumption, count(*) AS rows FROM (
    SELECT 'documents' AS kind, assumption FROM (SELECT DISTINCT text_id, known_at, assumption FROM sightings)
    UNION ALL SELECT 'fundamentals', assumption FROM fundamentals
    UNION ALL SELECT 'sectors', assumption FROM companies WHERE sector IS NOT NULL
) WHERE assumption IS NOT NULL GROUP BY ALL ORDER BY ALL;
