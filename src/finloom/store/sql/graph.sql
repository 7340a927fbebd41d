-- The one graph: facts from texts, ready-made facts, and those that follow from tables.
-- Variables: the ontology's relations that are standing (they hold until something ends them), events and mutual.

CREATE MACRO lasting(relation) AS if(list_contains(getvariable('standing'), relation), 'always', 'instant');
-- Talk of what a tie will be says less than that it is. A figure is news each time, so the latest word on it stands.
CREATE MACRO firmness(status, relation, object_type) AS CASE
    WHEN object_type = 'concept' OR status NOT IN ('actual', 'planned') THEN 0
    WHEN status = 'planned' AND lasting(relation) = 'always' THEN 1 ELSE 2
END;
CREATE VIEW rejections AS FROM stored.rejections;
CREATE VIEW rejected AS SELECT fact_id, max(recorded_at) AS recorded_at FROM rejections GROUP BY fact_id HAVING arg_max(in_force, recorded_at);

CREATE VIEW given_rows AS SELECT *, NULL::VARCHAR AS source_zone FROM stored.given_facts;
CREATE VIEW given_facts AS FROM with_known_at('given_rows');
CREATE VIEW given_tickers AS
SELECT fact.* REPLACE (coalesce(subject_ticker, one.ticker) AS subject_ticker, coalesce(object_ticker, other.ticker) AS object_ticker),
    market_day(known_at) AS day
FROM given_facts AS fact
LEFT JOIN known_tickers AS one ON is_ticker(subject, subject_type, known_at, one)
LEFT JOIN known_tickers AS other ON is_ticker(object, object_type, known_at, other);

-- A relation outside the ontology is an event if its row is dated, and otherwise a state.
CREATE VIEW given_edges AS
SELECT known_at, subject, relation, object, status, 1.0::DOUBLE AS confidence, wording AS predicate, evidence, source,
    valid_from AS period_from, valid_to AS period_to,
    coalesce(subject_type, if(subject_ticker IS NULL, NULL, 'organization')) AS subject_type, subject_ticker, subject_id,
    coalesce(object_type, if(object_ticker IS NULL, NULL, 'organization')) AS object_type, object_ticker, object_id,
    left(md5(row_id::VARCHAR), 12) AS fact_id, row_id, 'table' AS basis, false AS is_copy, end_of_day(valid_to, NULL) AS holds_until,
    hash((row_id, subject_id, subject_ticker, object_id, object_ticker)) AS version,
    CASE WHEN coalesce(valid_from, valid_to) IS NOT NULL THEN 'interval'
        WHEN (stated_at IS NULL OR dated_by IS NOT NULL) AND NOT list_contains(getvariable('events'), relation) THEN 'always'
        ELSE lasting(relation)
    END AS holds
FROM both_linked('given_tickers');

-- session.py joins to this, as `all_edges`, the parts of the graph for which the store has rows.
-- A `version` stands for a fact as it is linked: but for is_copy and holds_until, it is the same in every view.
CREATE TABLE no_edges AS
SELECT NULL::TIMESTAMPTZ AS known_at, NULL::TIMESTAMPTZ AS holds_until, NULL::DOUBLE AS confidence, false AS is_copy,
    NULL::DATE AS period_from, NULL::DATE AS period_to, NULL::DATE AS day, NULL::INTEGER AS year_end,
    NULL::BIGINT AS text_id, NULL::UBIGINT AS row_id, NULL::INTEGER AS number, NULL::INTEGER AS start, NULL::INTEGER AS "end",
    subject_start, subject_end, object_start, object_end, figures, subject_name AS subject, relation, object_name AS object, status, predicate, period, subject_type, subject_ticker,
    object_type, object_ticker, NULL::VARCHAR AS subject_id, NULL::VARCHAR AS object_id, NULL::VARCHAR AS evidence,
    NULL::VARCHAR AS source, NULL::VARCHAR AS document_id, NULL::VARCHAR AS url, NULL::VARCHAR AS fact_id,
    NULL::VARCHAR AS basis, NULL::VARCHAR AS holds, NULL::UBIGINT AS version
FROM stored.facts LIMIT 0;
-- session.py takes this as `edges` if any fact was ever rejected, and otherwise spares reading every id.
CREATE VIEW unrejected_edges AS FROM all_edges ANTI JOIN rejected USING (fact_id);
-- `periods` comes from session.py: the days that each symbol stands for.
CREATE VIEW dated_edges AS
SELECT edges.* REPLACE (coalesce(periods.period_from, edges.period_from) AS period_from, coalesce(periods.period_to, edges.period_to) AS period_to)
FROM edges LEFT JOIN periods USING (period, day, status, year_end);

-- Gives edges their sentence and, to those from tables that name no source, their file. Only the sentences of
-- `text_rows` and the files of `table_rows` are looked up, so that the edges can stream through without being held.
CREATE MACRO with_evidence(edge_rows, text_rows, table_rows) AS TABLE
SELECT edge.* REPLACE (coalesce(evidence, sentence) AS evidence, coalesce(source, file) AS source)
FROM query_table(edge_rows) AS edge
LEFT JOIN (
    SELECT text_id, start, "end", text[start + 1:"end"] AS sentence
    FROM stored.texts JOIN (SELECT DISTINCT text_id, start, "end" FROM query_table(text_rows)) USING (text_id)
) USING (text_id, start, "end")
LEFT JOIN (
    SELECT row_id, min(parse_filename(path)) AS file
    FROM stored.origins SEMI JOIN (FROM query_table(table_rows) WHERE row_id IS NOT NULL) USING (row_id) GROUP BY row_id
) USING (row_id);

-- Two listed companies are linked at first order by a fact between them, and at second order by standing in the same
-- relation to a third entity.
CREATE VIEW links AS
WITH edge AS MATERIALIZED (
    SELECT min(known_at) AS known_at, subject_id, min(subject_ticker) AS subject_ticker, relation, object_id,
        min(object_ticker) AS object_ticker, arg_min(subject, (known_at, subject)) AS subject,
        arg_min(object, (known_at, object)) AS object
    FROM edges WHERE status = 'actual' AND object_type IS DISTINCT FROM 'concept' AND relation != 'member_of'
        AND subject_id != object_id
    GROUP BY subject_id, relation, object_id, subject_ticker IS NULL, object_ticker IS NULL
), arm AS (
    SELECT min(known_at) AS known_at, company, min(ticker) AS ticker, relation, side, via_id, arg_min(via, (known_at, via)) AS via FROM (
        SELECT known_at, subject_id AS company, subject_ticker AS ticker, relation, 1 AS side, object_id AS via_id, object AS via FROM edge
        UNION ALL SELECT known_at, object_id, object_ticker, relation,
            if(list_contains(getvariable('mutual'), relation), 1, 2), subject_id, subject FROM edge
    ) WHERE ticker IS NOT NULL GROUP BY ALL
)
SELECT known_at, 1 AS "order", subject_ticker AS ticker, relation, object_ticker AS other_ticker, NULL AS via,
    subject_id AS company, object_id AS other_company, NULL AS via_id
FROM edge WHERE subject_ticker IS NOT NULL AND object_ticker IS NOT NULL
UNION ALL
SELECT greatest(one.known_at, other.known_at), 2, one.ticker, relation, other.ticker, one.via, one.company, other.company, via_id
FROM arm AS one JOIN arm AS other USING (relation, side, via_id) WHERE one.company < other.company;
