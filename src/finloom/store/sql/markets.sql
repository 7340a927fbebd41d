-- Prices, corporate actions, earnings dates, index membership and macro series.
-- `closes` comes from session.py: each day with bars, and its closing instant.

-- A search for one company narrows these (lookup.py).
CREATE VIEW candidate_bars AS FROM stored.prices;
CREATE VIEW candidate_actions AS FROM stored.actions;
CREATE VIEW candidate_releases AS FROM stored.earnings;

-- An action is public by the start of its ex-date at the latest.
CREATE TABLE actions AS
SELECT min(known_at) AS known_at, any_value(company) AS company, min(ticker) AS ticker, security, date,
    if(ratio IS NULL, 'dividend', 'split') AS kind, dividend, ratio, min(row_id) AS row_id, bool_and(is_undeclared) AS is_undeclared
FROM (
    SELECT *, stated_at IS NULL AS is_undeclared,
        least(published(stated_at, in_utc, date_only, zone), on_market_clock(date, TIME '00:00')) AS known_at
    FROM with_company('candidate_actions')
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

-- Two downloads may be adjusted differently, so a return is taken within one. Only in files of a single day, which
-- exchanges publish as traded, are two files' closes compared, and not if they are far enough apart for a split.
-- No return spans two months without a bar.
CREATE VIEW prices AS
WITH bar AS (
    SELECT *, lag(date) OVER earlier AS last_date, lag(close) OVER earlier AS last_close,
        prior_date IS NULL AND lag(prior_date IS NULL) OVER earlier AS is_day_by_day
    FROM (
        FROM with_company('candidate_bars') JOIN closes USING (date) WHERE known_at <= getvariable('as_of')
        QUALIFY row_number() OVER (
            PARTITION BY security, date ORDER BY prior_date DESC NULLS LAST, adj_close IS NULL, close DESC, row_id
        ) = 1
    ) WINDOW earlier AS (PARTITION BY security ORDER BY date)
), moved AS (
    SELECT bar.*, coalesce(prior_date = last_date, false) AS is_within, across_split(
        if(is_within, own_move(close, adj_close, prior_close, prior_adj_close), close / last_close),
        if(split_on > last_date AND NOT is_vouched(prior_close, prior_adj_close), ratio, 1)
    ) AS move
    FROM bar LEFT JOIN splits ON bar.security = splits.security AND date >= split_on AND date < next_split_on
)
SELECT ticker, date, known_at, open, high, low, close, adj_close, volume,
    is_within AND is_split_size(move) AND NOT is_vouched(prior_close, prior_adj_close) AS jump,
    if(date - last_date <= 60 AND if(is_within, NOT jump, is_day_by_day AND move BETWEEN 0.82 AND 1.22), move - 1, NULL) AS return,
    company, security, NOT regexp_full_match(ticker, '\^.*|.+(-P|[.-]PR[.-]?|\^)[A-Z]?|.+[.-](WS|WT|RT)') AS is_common
FROM moved;

-- Files that give one release are merged. A clock that belies "post" counts for nothing, and where files disagree on
-- the side of the day, it has none. A release at the closing minute comes after the close.
CREATE VIEW given_releases AS
SELECT *, published(stated_at, in_utc, date_only, zone) AS announced_at,
    coalesce(release_time, CASE WHEN on_clock < getvariable('opens_at') THEN 'pre' WHEN on_clock >= getvariable('closes_at') THEN 'post' END) AS timing,
    if(release_time = 'post' AND on_clock < getvariable('closes_at'), NULL,
        said_at + to_seconds((on_clock = getvariable('closes_at'))::INTEGER)) AS clock_at
FROM (
    SELECT *, greatest(on_market_clock(date, clock), timezone(zone, date + clock)) AS said_at,
        timezone(getvariable('zone'), said_at)::TIME AS on_clock
    FROM with_company('candidate_releases')
);
CREATE TABLE earnings AS
WITH timed AS (
    SELECT company, min(ticker) AS ticker, date, if(min(timing) = max(timing), min(timing), NULL) AS release_time,
        min(announced_at) AS announced_at, CASE
            WHEN min(timing) != max(timing) OR bool_or(timing = 'post') AND bool_or(timing IS NULL AND clock_at IS NOT NULL)
                THEN end_of_day(date, NULL)
            WHEN max(clock_at) IS NOT NULL THEN max(clock_at)
            WHEN min(timing) = 'pre' THEN on_market_clock(date, getvariable('opens_at'))
            ELSE end_of_day(date, NULL)
        END AS released_at,
        first({eps: eps, estimate: eps_estimate, row_id: row_id} ORDER BY eps IS NULL, eps_estimate IS NULL, row_id) AS result
    FROM given_releases GROUP BY company, date
)
SELECT least(coalesce(announced_at, end_of_day(date - 7, NULL)), released_at) AS known_at, company, ticker, date,
    release_time, released_at, if(released_at <= getvariable('as_of'), result.eps, NULL) AS eps,
    if(released_at <= getvariable('as_of'), result.estimate, NULL) AS eps_estimate,
    if(announced_at IS NULL, 'no announcement', NULL) AS assumption, result.row_id AS row_id
FROM timed WHERE known_at <= getvariable('as_of');

-- A change to an index takes effect before the open of its day.
-- A newer file may close a spell that an older one left open.
CREATE VIEW spells AS SELECT *, start_date AS date FROM stored.memberships;
CREATE VIEW membership AS
SELECT on_market_clock(start_date, getvariable('opens_at')) AS known_at, index, ticker, company, security,
    if(ends_at <= getvariable('as_of'), ends_at, NULL) AS left_at, row_id
FROM (
    SELECT *, on_market_clock(min(end_date) OVER (PARTITION BY index, security, start_date), getvariable('opens_at')) AS ends_at
    FROM with_company('spells')
)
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
