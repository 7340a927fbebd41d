-- Financial statements.

-- A search for one company or for some concepts narrows this.
CREATE VIEW candidate_figures AS SELECT *, period_end AS date FROM stored.fundamentals;

-- A figure with no date came out at the company's first earnings release 7 to 90 days after its period, else on day 90.
-- A date with an estimate but no result was put off.
CREATE TABLE dated_figures AS
WITH figure AS NOT MATERIALIZED (
    SELECT own.* REPLACE (coalesce(own.company, filer.company, 'cik:' || cik) AS company)
    FROM with_company('candidate_figures') AS own
    LEFT JOIN (SELECT DISTINCT cik, company FROM listings WHERE cik IS NOT NULL) AS filer USING (cik)
), timing AS (
    SELECT period.company, period_end, stated_at, in_utc, date_only, zone, min(filer.ticker) AS filer_ticker,
        coalesce(published(stated_at, in_utc, date_only, zone), min(released_at), end_of_day(period_end + 90, NULL)) AS known_at,
        CASE WHEN stated_at IS NOT NULL THEN time_assumption(in_utc, date_only, zone)
            WHEN min(released_at) IS NULL THEN 'no publication date' ELSE 'earnings date'
        END AS assumption
    FROM (SELECT DISTINCT company, period_end, stated_at, in_utc, date_only, zone FROM figure) AS period
    LEFT JOIN (SELECT company, date, released_at FROM earnings WHERE eps IS NOT NULL OR eps_estimate IS NULL) AS release
        ON release.company = period.company AND release.date BETWEEN period_end + 7 AND period_end + 90
    LEFT JOIN listed_companies AS filer ON filer.term = period.company AND period_end >= day AND period_end < until
    GROUP BY period.company, period_end, stated_at, in_utc, date_only, zone
)
SELECT known_at, figure.company, coalesce(ticker, filer_ticker) AS ticker, figure.period_end, months, concept, value,
    currency, adds_up, assumption, row_id
FROM figure JOIN timing ON figure.company = timing.company AND figure.period_end = timing.period_end
    AND figure.stated_at IS NOT DISTINCT FROM timing.stated_at AND figure.in_utc IS NOT DISTINCT FROM timing.in_utc
    AND figure.date_only IS NOT DISTINCT FROM timing.date_only AND figure.zone IS NOT DISTINCT FROM timing.zone
WHERE known_at <= getvariable('as_of');

-- A row alone in its file has no length. It is a quarter if it is the first, or ends three months after the figure
-- before it, and otherwise as long as that one.
CREATE VIEW measured_figures AS
FROM dated_figures WHERE months IS NOT NULL
UNION ALL
SELECT lone.* REPLACE (if(lone.period_end - earlier.period_end BETWEEN 45 AND 135, 3, coalesce(earlier.months, 3)) AS months)
FROM (FROM dated_figures WHERE months IS NULL) AS lone
LEFT JOIN (FROM dated_figures WHERE months IS NOT NULL) AS earlier ON lone.company = earlier.company
    AND lone.concept = earlier.concept AND earlier.known_at <= lone.known_at AND earlier.period_end <= lone.period_end
QUALIFY row_number() OVER (PARTITION BY lone.row_id ORDER BY earlier.period_end DESC, earlier.months) = 1;

-- Each figure when it was first given and whenever it was restated. Of two given at one instant, the larger holds.
-- A figure with no date may be a later restatement, so it does not follow one that has a date.
CREATE MACRO is_assumed(assumption) AS coalesce(assumption IN ('no publication date', 'earnings date'), false);
CREATE TABLE repeated_figures AS
FROM measured_figures WHERE hash(company, concept, months, period_end) IN (
    SELECT hash(company, concept, months, period_end) FROM measured_figures GROUP BY ALL HAVING count(*) > 1
);
CREATE VIEW stated_figures AS
FROM measured_figures ANTI JOIN repeated_figures USING (row_id)
UNION ALL (
    FROM (
        FROM (
            FROM repeated_figures QUALIFY NOT is_assumed(assumption) OR coalesce(known_at < min(known_at)
                FILTER (NOT is_assumed(assumption)) OVER (PARTITION BY company, concept, months, period_end), true)
        )
        QUALIFY row_number() OVER (
            PARTITION BY company, concept, months, period_end, known_at ORDER BY abs(value) DESC, value, row_id
        ) = 1
    )
    QUALIFY value IS DISTINCT FROM lag(value) OVER (PARTITION BY company, concept, months, period_end ORDER BY known_at)
);

-- Figures hundreds of times apart are in different scales, or tell nothing as a percentage.
CREATE MACRO are_comparable(one, other) AS
    coalesce(one.currency = other.currency, true)
    AND (one.value = 0 OR other.value = 0 OR abs(one.value / other.value) BETWEEN 1 / 200 AND 200);

-- A quarter that no statement gives is its year to date less the months before it: the year less nine months, or less
-- three quarters. Each earlier part is taken as it stood when the whole came out. A restated whole gives a quarter only
-- if a part has been restated too, or all of the change would fall on that quarter.
CREATE VIEW remaining_quarters AS
WITH additive AS MATERIALIZED (FROM stated_figures WHERE adds_up), whole AS (
    FROM (
        SELECT *, min(known_at) OVER (PARTITION BY company, concept, months, period_end) AS first_at
        FROM additive WHERE months IN (6, 9, 12)
    ) AS whole ANTI JOIN (FROM additive WHERE months = 3) AS quarter
        ON whole.company = quarter.company AND whole.concept = quarter.concept AND quarter.known_at <= whole.known_at
        AND quarter.period_end BETWEEN whole.period_end - 31 AND whole.period_end + 31
), parts AS (
    SELECT whole.*, part.months AS part_months, part.value AS part_value, part.known_at AS part_at,
        greatest(whole.known_at, part.known_at) AS both_at
    FROM whole JOIN additive AS part ON whole.company = part.company AND whole.concept = part.concept
        AND part.months IN (3, whole.months - 3) AND are_comparable(whole, part)
        AND whole.period_end - part.period_end BETWEEN 45 AND (whole.months - part.months) * 30.44 + 45
    QUALIFY row_number() OVER (
        PARTITION BY whole.row_id, part.months, round((whole.period_end - part.period_end) / 91.3)
        ORDER BY both_at, part.known_at DESC, part.row_id
    ) = 1
)
SELECT max(both_at) AS known_at, company, ticker, period_end, 3 AS months, concept,
    round(parts.value - sum(part_value ORDER BY part_value), 6) AS value, currency, adds_up, NULL AS assumption, row_id
FROM parts GROUP BY company, ticker, period_end, parts.months, concept, parts.value, currency, adds_up, row_id, part_months
HAVING count(*) * part_months = parts.months - 3 AND (min(parts.known_at) = min(first_at) OR max(part_at) > min(first_at))
    AND (concept != 'revenue' OR parts.value >= sum(part_value))
QUALIFY row_number() OVER (PARTITION BY row_id ORDER BY max(both_at), part_months DESC) = 1;

CREATE VIEW fundamentals AS
SELECT *, false AS is_derived FROM stated_figures UNION ALL SELECT *, true FROM remaining_quarters;
