-- Facts that follow from tables. Each is known when the latest figure behind it was.

CREATE MACRO figure(role, value, unit) AS
    {role: role, value: value::DOUBLE, unit: unit::VARCHAR, low: NULL::DOUBLE, high: NULL::DOUBLE, start: NULL::INTEGER, "end": NULL::INTEGER};
CREATE MACRO shown(value) AS if(abs(value) >= 10000, format('{:,}', round(value)::HUGEINT), regexp_replace(round(value, 4)::VARCHAR, '\.0$', ''));

CREATE MACRO has_trends(concept) AS concept IN (
    'revenue', 'gross_profit', 'operating_income', 'net_income', 'ebitda', 'eps', 'cash_flow', 'cash', 'assets', 'debt',
    'long_term_debt', 'equity', 'current_ratio', 'debt_equity_ratio', 'gross_margin', 'operating_margin',
    'net_profit_margin', 'roe', 'roa'
);
-- The spans over which figures of each length are compared. A balance has the length 0.
CREATE VIEW spans AS FROM (VALUES
    (12, 1, 'on the year'), (12, 3, 'over 3 years'), (12, 5, 'over 5 years'), (6, 1, 'on the year'),
    (3, 1, 'on the year'), (3, 2, 'over 8 quarters'), (3, 4, 'over 16 quarters'),
    (0, 1, 'on the year'), (0, 2, 'over 8 quarters'), (0, 4, 'over 16 quarters'),
    (1, 1, 'on the year'), (1, 3, 'over 3 years'), (1, 5, 'over 5 years')
) AS spans(months, years, span);

-- A daily or weekly series counts by its first figure of each month.
CREATE TABLE trend_figures AS
SELECT known_at, company, ticker, period_end, months, concept, value, currency, row_id FROM fundamentals WHERE has_trends(concept);
CREATE VIEW measures AS
SELECT own.*, income / nullif(value, 0) AS shares FROM trend_figures AS own LEFT JOIN (
    SELECT company, period_end, months, known_at, 'eps' AS concept, max(value) AS income
    FROM trend_figures WHERE trend_figures.concept = 'net_income' GROUP BY ALL
) USING (concept, company, period_end, months, known_at)
UNION ALL (
    SELECT known_at, 'place:economy', NULL, period_end, greatest(months, 1), concept, value, NULL, row_id, NULL FROM series
    QUALIFY months > 0 OR row_number() OVER (PARTITION BY name, last_day(date) ORDER BY known_at, date) = 1
);

-- Periods are matched by their dates, to within a fortnight, and the earlier figure is taken as it then stood.
-- Earnings per share do not compare across a split, which shows in the number of shares that they imply.
-- A move is sharp if it is of a quarter or more, or two and a half times the measure's usual one.
CREATE TABLE compared AS
SELECT now.row_id, now.months, years, greatest(now.known_at, past.known_at) AS known_at, now.period_end, now.company, now.ticker,
    now.concept, now.currency, now.value, past.value AS previous, 100 * abs(now.value / nullif(past.value, 0) - 1) AS change,
    past.known_at AS previous_at, past.row_id AS previous_id, past.period_end AS previous_end,
    if(now.concept = 'eps', now.shares / past.shares BETWEEN 1 / 1.45 AND 1.45, true) AS same_shares
FROM (SELECT *, (period_end - to_years(years))::DATE AS then_end FROM measures JOIN spans USING (months)) AS now
JOIN (SELECT *, unnest(list_distinct([last_day(period_end - 14), last_day(period_end + 14)])) AS near FROM measures) AS past
    ON now.company = past.company AND now.concept = past.concept AND now.months = past.months AND last_day(then_end) = near
WHERE abs(then_end - past.period_end) <= 14 AND are_comparable(now, past);
-- Few figures have several earlier ones to choose from, and it is far quicker to choose among only those.
CREATE TABLE passed_over AS
SELECT rowid AS comparison FROM compared SEMI JOIN (
    SELECT row_id, months, years FROM compared GROUP BY ALL HAVING count(*) > 1
) USING (row_id, months, years)
QUALIFY row_number() OVER (PARTITION BY row_id, months, years ORDER BY known_at, previous_at DESC, previous_id) > 1;
CREATE VIEW moves AS
SELECT * EXCLUDE (previous_at, previous_id, previous_end, same_shares) FROM compared
ANTI JOIN passed_over ON compared.rowid = comparison
ANTI JOIN (SELECT company AS split_company, date AS split_on FROM actions WHERE kind = 'split')
    ON if(same_shares IS NULL, company, NULL) = split_company AND split_on BETWEEN previous_end AND known_at::DATE
WHERE value != previous AND coalesce(same_shares, true);
CREATE VIEW trends AS
SELECT known_at, company, ticker, if(value > previous, 'increases', 'decreases') AS relation, concept,
    if(is_sharp, 'sharply ', '') || span AS predicate,
    [figure('level', value, currency), figure('previous', previous, currency)]
        || if(change IS NULL, [], [figure('change', round(change, 2), '%')]) AS figures,
    format('{} {} {} was {}, against {} {} before.', concept,
        if(months <= 1, 'at', format('for the {} months to', months)), period_end, shown(value), shown(previous),
        if(years = 1, 'a year', format('{} years', years))) AS evidence,
    if(months <= 1, period_end, (period_end + 1 - to_months(months))::DATE) AS period_from, period_end AS period_to,
    to_timestamp(epoch(known_at) + 30.44 * 86400 * if(months = 0, 3, months)) AS holds_until,
    row_id, months * 10 + years AS number
FROM (
    SELECT *, change >= 25 OR count(change) OVER earlier >= 4 AND change > 2.5 * avg(change) OVER earlier AS is_sharp
    FROM moves WHERE years = 1 WINDOW earlier AS (
        PARTITION BY company, concept, months ORDER BY known_at, period_end, row_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
    UNION ALL SELECT *, false FROM moves WHERE years > 1
) JOIN spans USING (months, years);

-- Vendors date one release a day apart, and give one dividend before and after a split. Each counts once.
CREATE VIEW surprises AS
SELECT released_at AS known_at, company, ticker,
    CASE WHEN eps > eps_estimate THEN 'beats' WHEN eps < eps_estimate THEN 'misses' ELSE 'meets' END AS relation,
    'eps' AS concept, [figure('level', eps, NULL)] AS figures,
    format('eps was {}, against an estimate of {}.', shown(eps), shown(eps_estimate)) AS evidence, row_id
FROM earnings WHERE eps IS NOT NULL AND eps_estimate IS NOT NULL
QUALIFY coalesce(date - lag(date) OVER (PARTITION BY company ORDER BY date) > 7, true);

CREATE VIEW payouts AS
SELECT known_at, company, ticker, 'announces' AS relation, if(kind = 'split', 'stock_split', kind) AS concept,
    [figure('level', coalesce(dividend, ratio), if(kind = 'split', 'ratio', NULL))] AS figures,
    format('A {}, with the ex-date {}.', if(kind = 'split', format('split into {} shares for each', shown(ratio)),
        format('dividend of {} a share', shown(dividend))), date) AS evidence,
    date AS period_from, date AS period_to, row_id
FROM actions QUALIFY row_number() OVER (PARTITION BY security, date, kind ORDER BY known_at, dividend DESC, ratio DESC) = 1;

CREATE MACRO sector_id(name) AS 'sector:' || trim(regexp_replace(replace(lower(name), '&', ' and '), '[^\pL\pN]+', ' ', 'g'));
-- A company's sector or industry when a list first gives it, and whenever a later list gives another.
CREATE VIEW sector_changes AS
SELECT known_at, company, ticker, 'in_sector' AS relation, trade AS object, 'sector' AS object_type, predicate,
    sector_id(trade) AS object_id,
    format('The list gives the {} {}.', predicate, trade) AS evidence, 'always' AS holds, 'table' AS basis, row_id,
    length(predicate) AS number
FROM (
    SELECT known_at, company, min(ticker) AS ticker, predicate, min(trade) AS trade, min(row_id) AS row_id
    FROM (UNPIVOT companies ON sector, industry INTO NAME predicate VALUE trade) GROUP BY ALL
)
QUALIFY trade IS DISTINCT FROM lag(trade) OVER (PARTITION BY company, predicate ORDER BY known_at);

CREATE VIEW index_spells AS
SELECT known_at, company, ticker, 'member_of' AS relation, index AS object, 'sector' AS object_type,
    'index:' || lower(index) AS object_id, format('{} joined {} on {}.', ticker, index, market_day(known_at)) AS evidence,
    'interval' AS holds, left_at AS holds_until, 'table' AS basis, row_id
FROM membership QUALIFY row_id = min(row_id) OVER (PARTITION BY index, security, known_at);

-- session.py joins to this, as `table_facts`, the views above for which the store has rows.
CREATE VIEW no_table_facts AS
SELECT known_at, subject_id AS company, subject_ticker AS ticker, relation, object AS concept, object, object_type, object_id,
    basis, holds, holds_until, row_id, number
FROM no_edges;
CREATE VIEW table_edges AS
SELECT fact.* EXCLUDE (company, ticker, concept) REPLACE (
        coalesce(object, concept) AS object, coalesce(object_type, 'concept') AS object_type,
        coalesce(object_id, 'concept:' || concept) AS object_id, coalesce(basis, 'derived') AS basis,
        coalesce(holds, if(holds_until IS NULL, 'instant', 'interval')) AS holds
    ),
    coalesce(listed.name, fact.ticker, replace(fact.company, 'place:', 'the ')) AS subject, fact.company AS subject_id,
    if(fact.company = 'place:economy', 'place', 'organization') AS subject_type, fact.ticker AS subject_ticker,
    'actual' AS status, 1.0::DOUBLE AS confidence, false AS is_copy,
    left(md5(concat_ws(chr(31), row_id, number)), 12) AS fact_id, hash((row_id, number, fact.company, known_at)) AS version
FROM table_facts AS fact
LEFT JOIN (SELECT company, arg_max(name, (valid_to, coalesce(saved_on, DATE '9999-12-31'), name)) AS name FROM listings GROUP BY company) AS listed USING (company);
