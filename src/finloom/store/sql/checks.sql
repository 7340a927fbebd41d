-- What had to be assumed, and what a user should look at.

CREATE VIEW first_sightings AS
SELECT known_at, is_english FROM (SELECT text_id, min(known_at) AS known_at FROM sightings GROUP BY text_id) JOIN stored.texts USING (text_id);
CREATE VIEW tagged_days AS
SELECT min(known_at) AS known_at, ticker, market_day(known_at) AS date FROM sightings WHERE ticker IS NOT NULL GROUP BY ticker, date;

CREATE VIEW assumed_documents AS SELECT DISTINCT known_at, assumption, text_id FROM sightings WHERE assumption IS NOT NULL;
CREATE VIEW assumed_sectors AS SELECT assumption FROM companies WHERE coalesce(sector, industry) IS NOT NULL;
CREATE VIEW assumed_actions AS SELECT 'no declaration' AS assumption FROM actions WHERE is_undeclared;

-- The same test as that of a bar's return, without the calendar and without sorting every bar.
CREATE VIEW large_moves AS
FROM (SELECT *, own_move(close, adj_close, prior_close, prior_adj_close) AS move FROM stored.prices)
WHERE is_split_size(move) AND NOT is_vouched(prior_close, prior_adj_close);
CREATE VIEW jumps AS
SELECT DISTINCT 'jump' AS kind, ticker, date, format('from {} to {}', shown(prior_close), shown(close)) AS detail
FROM with_company('large_moves') AS bar
LEFT JOIN splits ON bar.security = splits.security AND split_on > prior_date AND split_on <= date
WHERE is_split_size(across_split(move, coalesce(ratio, 1))) AND end_of_day(date, NULL) <= getvariable('as_of');

-- Downloads that differ only by an adjustment agree on the move.
CREATE VIEW unequal_bars AS
SELECT 'conflicting bars' AS kind, ticker, date, format('closes of {} and {}', shown(min(close)), shown(max(close))) AS detail
FROM (
    SELECT *, own_move(close, adj_close, prior_close, prior_adj_close) AS move FROM stored.prices
    SEMI JOIN (SELECT ticker, date FROM stored.prices GROUP BY ALL HAVING count(*) > 1) USING (ticker, date)
)
GROUP BY ticker, date
HAVING max(close) > 1.001 * min(close) AND (count(move) < count(*) OR max(move) > 1.001 * min(move));
CREATE VIEW bar_conflicts AS FROM unequal_bars WHERE end_of_day(date, NULL) <= getvariable('as_of');

CREATE VIEW figure_conflicts AS
SELECT 'conflicting figures' AS kind, min(coalesce(ticker, company)) AS ticker, period_end AS date,
    format('{} of {} and {}', concept, shown(min(value)), shown(max(value))) AS detail
FROM repeated_figures GROUP BY company, concept, months, period_end, known_at HAVING max(value) - min(value) > 0.01 * max(abs(value))
UNION ALL
SELECT 'scale', coalesce(ticker, company), period_end, format('{} of {} after {}', concept, shown(value), shown(previous))
FROM (
    SELECT *, lag(value) OVER (PARTITION BY company, concept, months ORDER BY period_end, known_at, value) AS previous
    FROM measured_figures WHERE concept IN ('revenue', 'assets') AND value > 0
) WHERE value / previous NOT BETWEEN 1 / 500 AND 500;

-- Each ticker of each table, once a month: enough to see whose it is.
CREATE TABLE table_tickers AS
SELECT kind, ticker, max(date) AS date, arg_max(row_id, date) AS row_id FROM (
    SELECT 'prices' AS kind, ticker, date, row_id FROM stored.prices
    UNION ALL SELECT 'fundamentals', ticker, period_end, row_id FROM stored.fundamentals
    UNION ALL SELECT 'earnings', ticker, date, row_id FROM stored.earnings
    UNION ALL SELECT 'actions', ticker, date, row_id FROM stored.actions
    UNION ALL SELECT 'documents', ticker, date, NULL FROM tagged_days
) WHERE ticker IS NOT NULL AND date <= market_day(getvariable('as_of')) GROUP BY kind, ticker, last_day(date);
CREATE VIEW unjoined AS
WITH used AS MATERIALIZED (FROM with_company('table_tickers'))
SELECT 'joins nothing' AS kind, min(ticker) AS ticker, NULL::DATE AS date, 'only in ' || min(used.kind) AS detail
FROM used WHERE (SELECT count(DISTINCT kind) FROM used) > 1 GROUP BY company HAVING count(DISTINCT used.kind) = 1
UNION ALL
SELECT 'ticker of another day', ticker, NULL, format('in {} until {}', string_agg(DISTINCT used.kind, ', ' ORDER BY used.kind), max(date))
FROM used WHERE used.kind != 'documents' AND ticker IN (SELECT term FROM listed_tickers)
    AND company NOT IN (SELECT company FROM listings)
GROUP BY ticker;

-- session.py joins to this, as `findings`, the checks for which the store has rows.
CREATE VIEW no_findings AS SELECT '' AS kind, ticker, date, '' AS detail FROM stored.prices LIMIT 0;

CREATE VIEW result_conflicts AS
SELECT 'conflicting results' AS kind, ticker, date, format('eps of {} and {}', shown(min(eps)), shown(max(eps))) AS detail
FROM stored.earnings WHERE end_of_day(date, NULL) <= getvariable('as_of') GROUP BY ticker, date HAVING max(eps) - min(eps) > 0.011;
