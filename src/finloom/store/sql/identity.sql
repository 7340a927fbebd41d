-- Which company a ticker or a name means. `listings` comes from listings.py.
-- Variables: dated_links (see `linked`), and with_history, without which only the view's own instant is linked at.

CREATE VIEW companies AS FROM (
    SELECT ticker, name, cik, sector, industry, fiscal_year_end, valid_from, valid_to, company,
        coalesce(end_of_day(saved_on, NULL), backdated_to, ingested_at) AS known_at,
        if(saved_on IS NULL, undated_assumption(backdated_to), 'path') AS assumption, row_id
    FROM stored.companies JOIN (SELECT DISTINCT row_id, company FROM listings) USING (row_id)
    LEFT JOIN datings('stored.companies') USING (row_id)
) WHERE known_at <= getvariable('as_of');

-- Who held each term from `day` to before `until`. Where two companies claim one, neither does.
CREATE MACRO holders(claims) AS TABLE
WITH claim AS (FROM query_table(claims) WHERE term IS NOT NULL),
    change AS (SELECT term, valid_from AS day FROM claim UNION SELECT term, valid_to + 1 FROM claim WHERE year(valid_to) < 9999)
FROM (
    SELECT change.term, day, coalesce(lead(day) OVER (PARTITION BY change.term ORDER BY day), DATE '9999-12-31') AS until,
        min(ticker) AS ticker, if(count(DISTINCT company) = 1, min(company), NULL) AS company,
        min(security) AS security, arg_max(name, (coalesce(saved_on, DATE '9999-12-31'), name)) AS name
    FROM change LEFT JOIN claim ON claim.term = change.term AND day BETWEEN valid_from AND valid_to
    GROUP BY change.term, day
) WHERE company IS NOT NULL;
CREATE VIEW ticker_claims AS SELECT ticker AS term, * FROM listings;
CREATE VIEW security_claims AS SELECT security AS term, * FROM listings;
CREATE VIEW company_claims AS SELECT company AS term, * FROM listings;
CREATE VIEW name_claims AS
SELECT key AS term, * FROM listings
UNION ALL SELECT short_key, * FROM listings WHERE short_key NOT IN (SELECT key FROM listings WHERE key IS NOT NULL)
UNION ALL SELECT 'cik:' || cik, * FROM listings;
CREATE TABLE listed_tickers AS FROM holders('ticker_claims');
CREATE TABLE listed_securities AS FROM holders('security_claims');
CREATE TABLE listed_companies AS FROM holders('company_claims');
CREATE TABLE listed_names AS FROM holders('name_claims');

-- Adds company, security and what the user said to the rows of a table, which have a ticker and a date. A vendor's
-- ticker is that of the day on which the table was saved, if the user gave it, and becomes that of the row's own day.
CREATE MACRO with_company(table_rows) AS TABLE
WITH held AS (
    SELECT own.*, zone, company, security
    FROM query_table(table_rows) AS own LEFT JOIN datings(table_rows) USING (row_id)
    LEFT JOIN listed_tickers AS listed ON own.ticker = listed.term
        AND coalesce(tickers_as_of, date) >= listed.day AND coalesce(tickers_as_of, date) < until
)
SELECT held.* REPLACE (
    coalesce(that_day.ticker, held.ticker) AS ticker,
    coalesce(held.company, 'ticker:' || held.ticker) AS company,
    coalesce(held.security, held.ticker) AS security
)
FROM held LEFT JOIN listed_securities AS that_day ON held.security = that_day.term AND date >= that_day.day AND date < until;

-- From when each ticker is known to be one.
CREATE TABLE known_tickers AS
SELECT ticker, min(known_at) AS since FROM (
    SELECT ticker, known_at FROM said_aliases WHERE certain
    UNION ALL SELECT ticker, known_at FROM sightings
    UNION ALL SELECT ticker, end_of_day(min(date), NULL) FROM stored.prices GROUP BY ticker
    UNION ALL SELECT ticker, TIMESTAMPTZ '0001-01-01' FROM listings
) GROUP BY ticker HAVING since <= getvariable('as_of');

-- What texts say of tickers, as in "Apple (AAPL)". Letters that may be a mere acronym count only from the time that
-- they are known as a ticker from elsewhere.
CREATE TABLE said_aliases AS
SELECT name, key, ticker, certain, min(known_at) AS known_at, count(*) AS texts FROM stored.aliases JOIN (
    SELECT text_id, min(known_at) AS known_at FROM sightings SEMI JOIN stored.aliases USING (text_id) GROUP BY text_id
) AS text USING (text_id) GROUP BY name, key, ticker, certain, if(getvariable('with_history'), text.known_at, NULL);
CREATE VIEW aliases AS
SELECT name, key, ticker, greatest(known_at, since) AS known_at, texts FROM said_aliases JOIN known_tickers USING (ticker);

-- A name's ticker from `since` to before `until`: the one that most texts so far have given, if that is more than half.
CREATE TABLE voted_names AS
WITH tally AS (
    SELECT key, ticker, since, sum(sum(texts)) OVER (PARTITION BY key, ticker ORDER BY since) AS votes,
        sum(sum(texts)) OVER (PARTITION BY key ORDER BY since) AS total
    FROM (SELECT *, if(getvariable('with_history'), known_at, TIMESTAMPTZ '-infinity') AS since FROM aliases)
    GROUP BY key, ticker, since
), leader AS (
    SELECT DISTINCT key, since, if(2 * max(votes) OVER so_far > total, arg_max(ticker, votes) OVER so_far, NULL) AS ticker
    FROM tally WINDOW so_far AS (PARTITION BY key ORDER BY since)
)
SELECT *, coalesce(lead(since) OVER (PARTITION BY key ORDER BY since), TIMESTAMPTZ 'infinity') AS until
FROM (FROM leader QUALIFY ticker IS DISTINCT FROM lag(ticker) OVER (PARTITION BY key ORDER BY since))
QUALIFY ticker IS NOT NULL;

CREATE VIEW link_corrections AS
FROM (FROM stored.link_corrections QUALIFY recorded_at = max(recorded_at) OVER (PARTITION BY key)) WHERE in_force;
CREATE VIEW corrected_names AS FROM link_corrections WHERE NOT starts_with(key, '= ');
-- A merge is stored as a correction whose key is "= " and an entity's id, and whose ticker is another's id.
CREATE VIEW merges AS
SELECT recorded_at, key[3:] AS merged_id, ticker AS into_id FROM link_corrections WHERE starts_with(key, '= ');

-- Adds entity, linked_ticker and listed_name to rows with a type, key, ticker, own_id, known_at and day. A user's
-- correction comes first, then the row's own ticker, then the lists, then other texts: all those in the view or, with
-- dated_links, only those known with the row. A name that was merged is linked as the one that it was merged into.
-- `merged` comes from merges.py.
CREATE MACRO linked(parties) AS TABLE
WITH party AS (
    SELECT own.* REPLACE (coalesce(into_id, own_id) AS own_id, coalesce(ticker, into_ticker) AS ticker),
        if(coalesce(type, 'organization') = 'organization', if(into_id IS NULL, key, into_key), NULL) AS company_key,
        if(getvariable('dated_links'), known_at, getvariable('as_of')) AS linked_at
    FROM query_table(parties) AS own LEFT JOIN merged ON own_id = merged_id
), with_ticker AS (
    SELECT party.*, if(corrected.in_force, NULL, listed.company) AS named_company,
        if(corrected.in_force, corrected.ticker, coalesce(party.ticker, listed.ticker, voted.ticker)) AS linked_ticker
    FROM party
    LEFT JOIN corrected_names AS corrected ON company_key = corrected.key
    LEFT JOIN listed_names AS listed ON company_key = listed.term AND party.day >= listed.day AND party.day < listed.until
    LEFT JOIN voted_names AS voted ON company_key = voted.key AND linked_at >= voted.since AND linked_at < voted.until
)
SELECT party.* EXCLUDE (company_key, linked_at, named_company), listed.name AS listed_name,
    coalesce(company, 'ticker:' || linked_ticker, named_company, own_id) AS entity
FROM with_ticker AS party
LEFT JOIN listed_tickers AS listed ON linked_ticker = listed.term AND party.day >= listed.day AND party.day < until;

-- Links both ends of facts, whose ids until then are those that they have if they link to no company.
CREATE MACRO both_linked(fact_rows) AS TABLE
WITH subjects AS NOT MATERIALIZED (
    SELECT *, subject_type AS type, subject_key AS key, subject_ticker AS ticker, subject_id AS own_id FROM query_table(fact_rows)
), objects AS NOT MATERIALIZED (
    SELECT * EXCLUDE (linked_ticker, entity, listed_name) REPLACE (
        linked_ticker AS subject_ticker, entity AS subject_id,
        object_type AS type, object_key AS key, object_ticker AS ticker, object_id AS own_id
    ), listed_name AS subject_listed_name
    FROM linked('subjects')
)
SELECT * EXCLUDE (listed_name) REPLACE (linked_ticker AS object_ticker, entity AS object_id), listed_name AS object_listed_name
FROM linked('objects');

-- In a ready-made fact, a name that is exactly a known ticker is that ticker.
CREATE MACRO is_ticker(name, type, known_at, known) AS
    if(coalesce(type, 'organization') = 'organization', name, NULL) = known.ticker
    AND known.since <= if(getvariable('dated_links'), known_at, getvariable('as_of'));
