-- Format 1. Rows are only ever added, but for readings that are made again. No assumed date is stored: view.sql works those out.
-- A row_id is a hash of the source row, so that the same row is never stored twice.

CREATE TABLE meta (format_version INTEGER, market VARCHAR, zone VARCHAR);

-- What the reader made of each distinct text.
CREATE TABLE texts (text_id BIGINT, text VARCHAR, reader VARCHAR, is_english BOOLEAN);
CREATE TABLE mentions (
    text_id BIGINT, start INTEGER, "end" INTEGER, type VARCHAR, name VARCHAR, key VARCHAR, ticker VARCHAR, sentiment DOUBLE
);
CREATE TABLE aliases (text_id BIGINT, name VARCHAR, key VARCHAR, ticker VARCHAR, certain BOOLEAN);
CREATE TABLE unmapped (text_id BIGINT, start INTEGER, "end" INTEGER, subject VARCHAR, predicate VARCHAR, object VARCHAR);
CREATE TABLE facts (
    text_id BIGINT, number INTEGER, start INTEGER, "end" INTEGER,
    relation VARCHAR, status VARCHAR, confidence DOUBLE, predicate VARCHAR, period VARCHAR,
    subject_start INTEGER, subject_end INTEGER, subject_type VARCHAR, subject_name VARCHAR, subject_key VARCHAR,
    subject_ticker VARCHAR, subject_issuer_first BOOLEAN,
    object_start INTEGER, object_end INTEGER, object_type VARCHAR, object_name VARCHAR, object_key VARCHAR,
    object_ticker VARCHAR, object_issuer_first BOOLEAN,
    figures STRUCT(role VARCHAR, value DOUBLE, unit VARCHAR, low DOUBLE, high DOUBLE, start INTEGER, "end" INTEGER)[]
);

-- Source rows. stated_at is the time as written, or in UTC where an offset came with it.
CREATE TABLE sightings (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, text_id BIGINT,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, source_zone VARCHAR, dated_by_path BOOLEAN,
    ticker VARCHAR, issuer VARCHAR, source VARCHAR, id VARCHAR, title VARCHAR, url VARCHAR, author VARCHAR,
    label VARCHAR, genre VARCHAR
);
CREATE TABLE prices (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, date DATE,
    open DOUBLE, high DOUBLE, low DOUBLE, close DOUBLE, adj_close DOUBLE, volume DOUBLE,
    prior_date DATE, prior_close DOUBLE, prior_adj_close DOUBLE
);
CREATE TABLE fundamentals (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, period_end DATE,
    stated_at TIMESTAMP, in_utc BOOLEAN, date_only BOOLEAN, concept VARCHAR, value DOUBLE
);
CREATE TABLE companies (
    row_id UBIGINT, ingested_at TIMESTAMPTZ, ticker VARCHAR, name VARCHAR, key VARCHAR, cik BIGINT,
    sector VARCHAR, industry VARCHAR, fiscal_year_end INTEGER, valid_from DATE, valid_to DATE, saved_on DATE,
    edition VARCHAR  -- a hash of the whole list, so that a row that two lists share is dated with each
);

-- What users have said: of a source row's time (--tz, --known-at), of a name, of a fact and of the reader.
-- Their latest word holds.
CREATE TABLE datings (row_id UBIGINT, recorded_at TIMESTAMPTZ, zone VARCHAR, backdated_to TIMESTAMPTZ);
CREATE TABLE link_corrections (recorded_at TIMESTAMPTZ, key VARCHAR, ticker VARCHAR, in_force BOOLEAN);
CREATE TABLE rejections (recorded_at TIMESTAMPTZ, fact_id VARCHAR, in_force BOOLEAN);
CREATE TABLE reader_settings (recorded_at TIMESTAMPTZ, extension VARCHAR, entity_model VARCHAR);
