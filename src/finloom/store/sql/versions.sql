-- What only the making of a replica needs (replica.py).

CREATE TABLE all_appearances AS SELECT text_id, known_at FROM appearances;
CREATE VIEW document_details AS FROM details_of('all_appearances');
CREATE VIEW filed_edges AS SELECT *, filed_under != subject_id AS is_filed_again FROM (
    SELECT *, unnest(if(object_type = 'concept', [subject_id], [subject_id, object_id])) AS filed_under FROM stated_edges
);

CREATE TABLE vote_changes AS FROM (
    SELECT key, unnest([since, until]) AS instant FROM (
        SELECT key, since, until FROM voted_names
        UNION ALL SELECT merged_key, since, until FROM voted_names JOIN merged ON key = into_key
    )
) WHERE isfinite(instant);

-- A later alias can link an earlier fact anew, and so change which facts are copies. So all the facts that could be
-- copies of one another get a new version whenever a vote changes on a name in any of them. Each version is then
-- linked, with dated_links, by the texts known at its `known_at`.
CREATE TABLE relinkings AS
WITH moment AS (
    SELECT DISTINCT copy_key, relation, unnest([TIMESTAMPTZ '-infinity', instant]) AS linked_from
    FROM (SELECT copy_key, relation, known_at, unnest([subject_key, object_key]) AS key FROM dated_facts) JOIN vote_changes USING (key)
    WHERE instant > known_at
)
SELECT *, lead(linked_from, 1, TIMESTAMPTZ 'infinity') OVER (PARTITION BY copy_key, relation ORDER BY linked_from) AS linked_until
FROM moment;
CREATE VIEW fact_versions AS
SELECT fact.* REPLACE (greatest(known_at, version.linked_from) AS known_at), known_at AS stated_at,
    coalesce(version.linked_from, TIMESTAMPTZ '-infinity') AS linked_from, coalesce(version.linked_until, TIMESTAMPTZ 'infinity') AS linked_until
FROM dated_facts AS fact
LEFT JOIN relinkings AS version ON fact.copy_key = version.copy_key AND fact.relation = version.relation AND known_at < version.linked_until;

-- The name of a ready-made fact is also linked anew when it becomes known as a ticker.
CREATE VIEW spelling_versions AS
WITH moment AS (
    SELECT DISTINCT key, unnest([TIMESTAMPTZ '-infinity', instant]) AS linked_from FROM (
        FROM vote_changes UNION ALL SELECT key, since FROM spellings JOIN known_tickers AS known ON name = known.ticker WHERE basis = 'table'
    )
)
SELECT own.* REPLACE (greatest(known_at, linked_from) AS known_at), coalesce(linked_until, TIMESTAMPTZ 'infinity') AS linked_until
FROM spellings AS own LEFT JOIN (
    SELECT *, lead(linked_from, 1, TIMESTAMPTZ 'infinity') OVER (PARTITION BY key ORDER BY linked_from) AS linked_until FROM moment
) AS version ON own.key = version.key AND known_at < linked_until;
