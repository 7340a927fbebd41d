-- Prices, corporate actions, earnings dates, index membership and macro series.
-- `closes` comes from session.py: each day with bars, and its closing instant.

-- An action is public by the start of its ex-date at the latest.
CREATE TABLE actions AS
SELECT min(known_at) AS known_at, any_value(company) AS company, min(ticker) AS ticker, security, date,
    if(ratio IS NULL, 'dividend', 'split') AS kind, dividend, ratio, min(row_id) AS row_id, bool_and(is_undeclared) AS is_undeclared
FROM (
    SELECT *, stated_at IS NULL AS is_undeclared,
        least(published(stated_at, in_utc, date_only, zone), on_market_clock(date, TIME '00:00')) AS known_at
    FROM with_company('stored.actions')
) WHERE known_at <= getvariable('as_of') GROUP BY security, date, dividend, ratio;

-- Each split until the next, so that a bar meets one at most.
CREATE TABLE splits AS
SELECT security, date AS split_on, max(ratio) AS ratio,
    coalesce(lead(date) OVER (PARTITION BY security ORDER BY date), DATE '9999-12-31') AS next_split_on
FROM actions WHERE kind = 'split' GROUP BY security, date;

-- Prices may or may not have been adjusted for a split. The reading with the smaller move is the true one.
CREATE MACRO across_split(move, ratio) AS if(abs(ln(move * ratio)) < abs(ln(move)), move * ratio, move);
-- Two for one or more, either way, or three for two. A vendor whose adj_close differs from the close has adjusted.
CREATE MACRO is_split_size(move) AS move < 0.555 OR move > 1.8 OR move BETWEEN 0.64 AND 0.695;
CREATE MACRO is_vouched(close, adj_close) AS coalesce(abs(adj_close / close - 1) > 1e-6, false);
CREATE MACRO own_move(close, adj_close, prior_close, prior_adj_close) AS coalesce(adj_close / prior_adj_close, close / prior_close);

-- Two downloads may be adjusted differently, so a return is taken within one. Where none spans two days, the closes are
-- compared only if they are too near for a split to lie between them. No return spans two months without a bar.
CREATE VIEW prices AS
WITH bar AS (
    SELECT *, lag(date) OVER earlier AS last_date, lag(close) OVER earlier AS last_close FROM (
        FROM with_company('stored.prices') JOIN closes USING (date) WHERE known_at <= getvariable('as_of')
        QUALIFY row_number() OVER (
            PARTITION BY security, date ORDER BY prior_date DESC NULLS LAST, adj_close IS NULL, close DESC, row_id
        ) = 1
    ) WINDOW earlier AS (PARTITION BY security ORDER BY date)
), moved AS (
    SELECT bar.*, coalesce(prior_date = last_date, false) AS is_within, across_split(
        if(is_within, own_move(close, adj_close, prior_close, prior_adj_close), close / last_close),
        if(split_on > last_date, ratio, 1)
    ) AS move
    FROM bar LEFT JOIN splits ON bar.security = splits.security AND date >= split_on AND date < next_split_on
)
SELECT ticker, date, known_at, open, high, low, close, adj_close, volume,
    is_within AND is_split_size(move) AND NOT is_vouched(prior_close, prior_adj_close) AS jump,
    if(date - last_date <= 60 AND if(is_within, NOT jump, move BETWEEN 0.82 AND 1.22), move - 1, NULL) AS return,
    company, security, NOT regexp_full_match(ticker, '\^.*|.+(-P|[.-]PR[.-]?|\^)[A-Z]?|.+[.-](WS|WT|RT)') AS is_common
FROM moved;

-- Files that give one release are merged. Where they disagree on its time, it has none.
CREATE TABLE earnings AS
WITH given AS (
    SELECT *, published(stated_at, in_utc, date_only, zone) AS announced_at, coalesce(release_time, CASE
        WHEN clock < getvariable('opens_at') THEN 'pre' WHEN clock >= getvariable('closes_at') THEN 'post'
    END) AS timing
    FROM with_company('stored.earnings')
), merged AS (
    SELECT company, min(ticker) AS ticker, date, if(min(timing) = max(timing), min(timing), NULL) AS release_time,
        max(clock) AS clock, min(announced_at) AS announced_at,
        first({eps: eps, estimate: eps_estimate, row_id: row_id} ORDER BY eps IS NULL, eps_estimate IS NULL, row_id) AS result
    FROM given GROUP BY company, date
), timed AS (
    SELECT *, CASE
        WHEN clock IS NOT NULL THEN on_market_clock(date, clock)
        WHEN release_time = 'pre' THEN on_market_clock(date, getvariable('opens_at'))
        ELSE end_of_day(date, NULL)
    END AS released_at
    FROM merged
)
SELECT least(coalesce(announced_at, end_of_day(date - 7, NULL)), released_at) AS known_at, company, ticker, date,
    release_time, released_at, if(released_at <= getvariable('as_of'), result.eps, NULL) AS eps,
    if(released_at <= getvariable('as_of'), result.estimate, NULL) AS eps_estimate,
    if(announced_at IS NULL, 'no announcement', NULL) AS assumption, result.row_id AS row_id
FROM timed WHERE known_at <= getvariable('as_of');

-- A change to an index takes effect before the open of its day.
CREATE VIEW spells AS SELECT *, start_date AS date FROM stored.memberships;
CREATE VIEW membership AS
SELECT on_market_clock(start_date, getvariable('opens_at')) AS known_at, index, ticker, company, security,
    if(ends_at <= getvariable('as_of'), ends_at, NULL) AS left_at, row_id
FROM (SELECT *, on_market_clock(end_date, getvariable('opens_at')) AS ends_at FROM with_company('spells'))
WHERE known_at <= getvariable('as_of');

-- A figure's date may be the start of its period, as FRED's are, so the lag runs from the end of the month, quarter or
-- year. A daily figure comes out on the next weekday; VIX is quoted live.
CREATE TABLE series AS
WITH stepped AS (
    SELECT * REPLACE (coalesce(step, max(step) OVER (PARTITION BY name), 365) AS step)
    FROM stored.series LEFT JOIN datings('stored.series') USING (row_id)
), ended AS (
    SELECT *, round(step / 30.44)::INTEGER AS months,
        if(step > 7 AND day(date) < 28, (date + to_months(months))::DATE - 1, date) AS period_end
    FROM stepped
)
SELECT coalesce(published(stated_at, in_utc, date_only, zone), end_of_day(period_end + CASE
        WHEN concept = 'vix' AND step = 1 THEN 0 WHEN step = 1 THEN if(isodow(date) = 5, 3, if(isodow(date) = 6, 2, 1))
        WHEN step = 7 THEN 14 WHEN step = 30 THEN 45 WHEN step = 91 THEN 90 ELSE 180
    END, NULL)) AS known_at, name, concept, date, period_end, months, value,
    if(stated_at IS NULL, 'no release date', time_assumption(in_utc, date_only, zone)) AS assumption, row_id
FROM ended WHERE known_at <= getvariable('as_of')
QUALIFY row_number() OVER (PARTITION BY name, date, known_at ORDER BY value, row_id) = 1;
