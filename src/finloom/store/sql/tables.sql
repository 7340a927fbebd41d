-- Format 1. Rows are only ever added, but for readings that are made again and sources that are forgotten.
-- No assumed date is stored: the views work those out.

CREATE TABLE meta (format_version INTEGER, market VARCHAR, zone VARCHAR, opens_at TIME, closes_at TIME);

-- What the reader made of each distinct text. Texts or sentences with one copy_key are copies of each other.
CREATE TABLE texts (text_id BIGINT, text VARCHAR, reader VARCHAR, is_english BOOLEAN, copy_key BIGINT);
CREATE TABLE mentions (
    text_id BIGINT, start INTEGER, "end" INTEGER, type VARCHAR, name VARCHAR, key VARCHAR, ticker VARCHAR, sentiment DOUBLE
);
CREATE TABLE aliases (text_id BIGINT, name VARCHAR, key VARCHAR, ticker VARCHAR, certain BOOLEAN);
CREATE TABLE unmapped (text_id BIGINT, start INTEGER, "end" INTEGER, subject VARCHAR, predicate VARCHAR, object VARCHAR);
CREATE TABLE facts (
    text_id BIGINT, number INTEGER, start INTEGER, "end" INTEGER, copy_key BIGINT,
    relation VARCHAR, status VARCHAR, confidence DOUBLE, predicate VARCHAR, period VARCHAR,
    subject_start INTEGER, subject_end INTEGER, subject_type VARCHAR, subject_name VARCHAR, subject_key VARCHAR,
    subject_ticker VARCHAR, subject_issuer_first BOOLEAN,
    object_start INTEGER, object_end INTEGER, object_type VARCHAR, object_name VARCHAR, object_key VARCHAR,
    object_ticker VARCHAR, object_issuer_first BOOLEAN,
    figures STRUCT(role VARCHAR, value DOUBLE, unit VARCHAR, low DOUBLE, high DOUBLE, start INTEGER, "end" INTEGER)[]
);

-- Source rows. A row_id is a hash of the row, so that the same row is never stored twice; origins has the files that
-- gave it. stated_at is the time as written, or in UTC where an offset came with it.
CREATE TABLE origins (row_id UBIGINT, path VARCHAR);
CREATE TABLE sightings (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, text_id BIGINT,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, source_zone VARCHAR, dated_by VARCHAR,
    ticker VARCHAR, issuer VARCHAR, issuer_name VARCHAR, issuer_key VARCHAR,
    source VARCHAR, id VARCHAR, title VARCHAR, url VARCHAR, author VARCHAR, label VARCHAR, genre VARCHAR
);
CREATE TABLE turns (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, text_id BIGINT, start INTEGER, "end" INTEGER,
    speaker VARCHAR, affiliation VARCHAR, role VARCHAR, section VARCHAR
);
CREATE TABLE prices (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, date DATE,
    open DOUBLE, high DOUBLE, low DOUBLE, close DOUBLE, adj_close DOUBLE, volume DOUBLE,
    prior_date DATE, prior_close DOUBLE, prior_adj_close DOUBLE
);
-- months is 0 for a figure at an instant. adds_up says that the quarters of a year sum to it.
CREATE TABLE fundamentals (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, cik BIGINT, period_end DATE, months INTEGER,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, concept VARCHAR, value DOUBLE, currency VARCHAR, adds_up BOOLEAN
);
-- Here stated_at is when the date was announced.
CREATE TABLE earnings (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, date DATE, release_time VARCHAR, clock TIME,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, eps DOUBLE, eps_estimate DOUBLE
);
CREATE TABLE actions (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, date DATE,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, dividend DOUBLE, ratio DOUBLE
);
-- step is the usual number of days between figures.
CREATE TABLE series (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, name VARCHAR, concept VARCHAR, date DATE, step INTEGER,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, value DOUBLE
);
CREATE TABLE companies (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, name VARCHAR, key VARCHAR, cik BIGINT,
    sector VARCHAR, industry VARCHAR, fiscal_year_end INTEGER, valid_from DATE, valid_to DATE, saved_on DATE,
    edition VARCHAR  -- a hash of the whole list, so that a row that two lists share is dated with each
);
CREATE TABLE renames (row_id UBIGINT, ingested_at TIMESTAMPTZ, old_ticker VARCHAR, new_ticker VARCHAR, date DATE);
CREATE TABLE memberships (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, index VARCHAR, ticker VARCHAR, start_date DATE, end_date DATE
);
-- An end's id is the one that it has if it links to no company.
CREATE TABLE given_facts (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, dated_by VARCHAR,
    relation VARCHAR, status VARCHAR, wording VARCHAR, evidence VARCHAR, source VARCHAR, valid_from DATE, valid_to DATE,
    subject VARCHAR, subject_type VARCHAR, subject_key VARCHAR, subject_id VARCHAR, subject_ticker VARCHAR,
    object VARCHAR, object_type VARCHAR, object_key VARCHAR, object_id VARCHAR, object_ticker VARCHAR
);

-- What users have said: of a source row (--tz, --known-at, --tickers-as-of), of a name, of a fact and of the reader.
-- Their latest word holds.
CREATE TABLE datings (row_id UBIGINT, recorded_at TIMESTAMPTZ, zone VARCHAR, backdated_to TIMESTAMPTZ, tickers_as_of DATE);
CREATE TABLE link_corrections (recorded_at TIMESTAMPTZ, key VARCHAR, ticker VARCHAR, in_force BOOLEAN);
CREATE TABLE rejections (recorded_at TIMESTAMPTZ, fact_id VARCHAR, in_force BOOLEAN);
CREATE TABLE reader_settings (recorded_at TIMESTAMPTZ, extension VARCHAR, entity_model VARCHAR);
