-- What a replica works out once, over all time, and how a view of any date follows from it (replica.py).
-- A table belongs here only if later rows never change earlier ones, or if each row says for which dates it holds.

CREATE VIEW sightings AS FROM prepared.sightings WHERE known_at <= getvariable('as_of');
CREATE VIEW appearances AS SELECT text_id, known_at, source, id, url FROM prepared.document_details WHERE known_at <= getvariable('as_of');
CREATE MACRO details_of(appearance_rows) AS TABLE
FROM prepared.document_details JOIN query_table(appearance_rows) USING (known_at, text_id);
-- Each fact is filed under both its ends, unless one is a concept, so that all about one entity lie together.
CREATE VIEW stated_edges AS SELECT * EXCLUDE (filed_under, is_filed_again) FROM prepared.filed_edges
WHERE known_at <= getvariable('as_of') AND linked_from <= getvariable('as_of') AND linked_until > getvariable('as_of') AND if(
    getvariable('wanted') IS NULL OR contains(getvariable('wanted')::VARCHAR, 'concept:'), NOT is_filed_again,
    list_contains(getvariable('wanted'), filed_under) AND (NOT is_filed_again OR NOT list_contains(getvariable('wanted'), subject_id))
);
CREATE VIEW every_version AS SELECT * EXCLUDE (filed_under, is_filed_again) FROM prepared.filed_edges WHERE NOT is_filed_again;
CREATE VIEW dated_mentions AS FROM prepared.dated_mentions WHERE known_at <= getvariable('as_of');
CREATE VIEW first_sightings AS FROM prepared.first_sightings WHERE known_at <= getvariable('as_of');
CREATE VIEW tagged_days AS FROM prepared.tagged_days WHERE known_at <= getvariable('as_of');
CREATE VIEW assumed_documents AS FROM prepared.assumed_documents WHERE known_at <= getvariable('as_of');
CREATE VIEW prices AS FROM prepared.prices WHERE known_at <= getvariable('as_of');
CREATE VIEW companies AS FROM prepared.companies WHERE known_at <= getvariable('as_of');
CREATE VIEW sector_changes AS FROM prepared.sector_changes WHERE known_at <= getvariable('as_of');
CREATE VIEW known_tickers AS FROM prepared.known_tickers WHERE since <= getvariable('as_of');
CREATE VIEW voted_names AS FROM prepared.voted_names WHERE since <= getvariable('as_of') AND until > getvariable('as_of');
CREATE MACRO uses_so_far(times) AS len(list_filter(times, lambda instant: instant <= getvariable('as_of')));
CREATE VIEW spellings AS SELECT * REPLACE (uses_so_far(times) AS uses) FROM prepared.spellings WHERE known_at <= getvariable('as_of');
CREATE VIEW counted_spellings AS SELECT * REPLACE (uses_so_far(times) AS uses) FROM prepared.counted_spellings
WHERE known_at <= getvariable('as_of') AND linked_until > getvariable('as_of');
