-- The rules of time that all kinds share.
-- Variables: as_of, with_backdated, and the market's zone, opens_at and closes_at.

CREATE MACRO market_day(instant) AS timezone(getvariable('zone'), instant)::DATE;
CREATE MACRO on_market_clock(day, clock) AS timezone(getvariable('zone'), day + clock);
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

-- What the user last said of these source rows.
CREATE MACRO datings(source_rows) AS TABLE
SELECT row_id, arg_max(zone, recorded_at) AS zone, arg_max(tickers_as_of, recorded_at) AS tickers_as_of,
    arg_max(backdated_to, recorded_at) FILTER (getvariable('with_backdated')) AS backdated_to
FROM stored.datings SEMI JOIN query_table(source_rows) USING (row_id) GROUP BY row_id;

-- Adds known_at and assumption to rows that state their time, or else are known from when they were ingested.
CREATE MACRO with_known_at(source_rows) AS TABLE FROM (
    SELECT own.*,
        coalesce(published(stated_at, in_utc, date_only, coalesce(zone, source_zone)), backdated_to, ingested_at) AS known_at,
        if(stated_at IS NULL, undated_assumption(backdated_to),
            coalesce(dated_by, time_assumption(in_utc, date_only, coalesce(zone, source_zone)))) AS assumption
    FROM query_table(source_rows) AS own LEFT JOIN datings(source_rows) USING (row_id)
) WHERE known_at <= getvariable('as_of');
