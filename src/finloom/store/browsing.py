"""Find an entity, group its facts into claims, and show the words behind one."""

from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from finloom.schema.clock import When
from finloom.schema.errors import InputError, NotFound, check_choice
from finloom.schema.names import name_key, ticker_key
from finloom.store import queries
from finloom.store.database import literal
from finloom.store.frames import as_frame
from finloom.store.lookup import cleaned, could_link, find_entities, narrow_names, terms
from finloom.store.queries import Question
from finloom.store.questions import Page, Test, ask, fact_tests, why_unknown

if TYPE_CHECKING:
    from pandas import DataFrame

    from finloom.store.view import View

CONTEXT = 300  # characters on each side of a sentence
ORDERS = {"newest": "", "sources": "sources, "}
# Each period's revenue is a claim of its own, but a deal is one claim whatever dates are given for it.
# What is worked out from a table every quarter would bury the rest, so it is one claim, with its latest year.
# A claim is shown by its latest fact. So that one question does not unsettle a tie, a firmer status can be `upheld`
# until it is denied, or until more texts have since given a weaker one than gave it.
CLAIMS = """
    WITH said AS MATERIALIZED (
        SELECT *, row_number() OVER () AS place, {firmness} AS firmness,
            if(is_copy, NULL, if(text_id IS NULL, hash(source), hash(text_id))) AS voice, hash((
                if(basis = 'derived', NULL, relation), {periods}
                if(list_contains(getvariable('mutual'), relation), least(subject_id, object_id), subject_id) || ' ' ||
                if(list_contains(getvariable('mutual'), relation), greatest(subject_id, object_id), object_id)
            )) AS claim
        FROM {edges} WHERE {{}} AND NOT (basis = 'derived' AND starts_with(coalesce(predicate, ''), 'over '))
    ), grouped AS MATERIALIZED (
        SELECT claim, unnest(arg_max(struct_pack(latest := place, latest_firmness := firmness), ({order}))),
            min(known_at) AS first, count(*) AS facts, max(confidence) AS highest, count(DISTINCT voice) AS voices,
            max(known_at) FILTER (status = 'denied') AS denied_at
        FROM said GROUP BY claim
    ), firmer AS (
        SELECT claim, firmness, arg_max(place, ({order})) AS place, max(known_at) AS last,
            count(DISTINCT voice) AS voices
        FROM said JOIN grouped USING (claim)
        WHERE firmness > latest_firmness AND (known_at <= denied_at) IS NOT TRUE GROUP BY claim, firmness
    ), upheld AS (
        SELECT claim, arg_max(place, firmness) AS upheld FROM (
            SELECT firmer.* FROM firmer JOIN said USING (claim) GROUP BY ALL
            HAVING count(DISTINCT voice) FILTER (known_at > last AND said.firmness < firmer.firmness) <= voices
        ) GROUP BY claim
    )
    SELECT * REPLACE (highest AS confidence), if(basis = 'derived', known_at, first) AS first_seen,
        known_at AS last_seen, if(basis = 'derived', 1, greatest(voices, 1)) AS sources
    FROM said JOIN (
        SELECT coalesce(upheld, latest) AS place, first, facts, highest, voices
        FROM grouped LEFT JOIN upheld USING (claim)
    ) USING (place) WHERE {{}}
"""
LATEST = queries.FACTS.order.replace("known_at", "known_at, status = 'denied'")
BY_PERIOD = "if(object_type = 'concept' AND basis != 'derived', (period_from, period_to), NULL),"
SHOWN_CLAIMS = f"""
    SELECT first_seen, last_seen, subject, relation, object, status, sources, facts, confidence, evidence, source,
        {queries.PERIOD}, subject_type, subject_ticker, subject_id, object_type, object_ticker, object_id, basis,
        fact_id
    FROM with_evidence('page', 'page', 'page') ORDER BY {{}}
"""
PASSAGES = f"""
    SELECT {queries.FACT_COLUMNS}, subject_start, subject_end, object_start, object_end,
        text[greatest(start - {CONTEXT}, 0) + 1:start] AS before, text["end" + 1:"end" + {CONTEXT}] AS after
    FROM with_evidence('page', 'page', 'page')
    LEFT JOIN (SELECT text_id, text FROM stored.texts SEMI JOIN page USING (text_id)) USING (text_id)
    ORDER BY {{}}
"""
PROFILE = """
    WITH found AS (FROM (SELECT unnest(getvariable('wanted')) AS entity) LEFT JOIN entities USING (entity))
    FROM described('found') ORDER BY mentions DESC, entity
"""
TRADE = """
    SELECT arg_max(sector, known_at) AS sector, arg_max(industry, known_at) AS industry FROM companies WHERE company = ?
"""
MATCHES = """
    WITH matched AS (FROM linked_spellings WHERE {starts} OR linked_ticker {is_meant}), found AS (
        FROM entities_of('matched') FULL JOIN (
            SELECT DISTINCT entity FROM tickers
            WHERE since <= getvariable('as_of') AND ({starts} OR ticker {is_meant})
                AND (entity IN (SELECT company FROM listings) OR ticker NOT IN (SELECT term FROM listed_tickers))
        ) USING (entity)
    )
    SELECT *, count(*) OVER () AS total FROM described('found')
    ORDER BY (ticker {is_meant}) IS TRUE DESC, mentions DESC, entity LIMIT ? OFFSET ?
"""
DATED = {
    "sightings": "sightings",
    "given_facts": "given_facts",
    "closes": "prices",
    "dated_figures": "fundamentals",
    "earnings": "earnings",
    "actions": "actions",
    "series": "series",
    "membership": "memberships",
}


def search(view: "View", words: str, page: Page) -> "DataFrame":
    words = cleaned(words).strip()
    keys, ticker = dict.fromkeys([name_key(words, "person"), name_key(words)]), ticker_key(words)
    with view.session() as session:
        if words:
            starts = " OR ".join(f"starts_with(key, {literal(k)}) OR contains(key, {literal(' ' + k)})" for k in keys)
            narrow_names(session, [starts, *could_link(*terms(session, [f"ticker:{ticker}"]))])
            query = MATCHES.format(starts=starts, is_meant=f"= {literal(ticker)}")
        else:
            narrow_names(session, ["coalesce(type, 'organization') = 'organization'"])
            query = MATCHES.format(starts="false", is_meant="IS NOT NULL")
        rows = session.table(query, [page.limit, page.offset])
        counted = session.table(query, [1, 0]) if not len(rows) and (page.offset or page.limit == 0) else rows
    frame = as_frame(rows.drop_columns("total"))
    frame.attrs["total"] = counted["total"][0].as_py() if len(counted) else 0
    return frame


def entity(view: "View", words: str, *, alone: bool = False) -> dict[str, Any]:
    """Of several entities with one name, the most often named is meant, unless it must be `alone`."""
    with view.session() as session:
        if find_entities(session, words):
            found = session.table(PROFILE).to_pylist()
            if alone and len(named := [row["entity"] for row in found if row["mentions"]]) > 1:
                raise InputError(f"{words!r} could be: {'; '.join(named)}. Give the id.")
            return {**found[0], **session.table(TRADE, [found[0]["entity"]]).to_pylist()[0]}
    raise NotFound(why_unknown(view, words))


def span(view: "View") -> tuple[datetime | None, datetime | None]:
    with view.session() as session:
        parts = [f"SELECT known_at FROM {name}" for name, table in DATED.items() if session.has_rows(table)]
        times = " UNION ALL ".join(["SELECT known_at FROM no_edges", *parts])
        query = f"SELECT min(known_at), max(known_at) FROM ({times}) WHERE known_at <= getvariable('as_of')"
        [(first, last)] = session.rows(query)
    return first, last


def claims(
    view: "View",
    entity: str | None,
    of_facts: list[Test],
    status: str | Collection[str] | None,
    since: When | None,
    *,
    by_period: bool,
    upheld: bool,
    order: str,
    page: Page,
) -> "DataFrame":
    """`of_facts` chooses the facts to group, and `status` the claims, by the fact that shows each."""
    check_choice("order", order, ORDERS)
    rows = CLAIMS.format(
        edges="dated_edges" if by_period else "edges",
        periods=BY_PERIOD * by_period,
        firmness="firmness(status, relation, object_type)" if upheld else "0",
        order=LATEST,
    )
    question = Question("facts", rows, ORDERS[order] + queries.FACTS.order, SHOWN_CLAIMS).reversed()
    return ask(view, question, entity, since, of_facts, page, afterwards=fact_tests(view, status=status))


def _highlights(fact: dict[str, Any]) -> list[dict[str, Any]]:
    """Offsets into the sentence. "It" may stand for a name in an earlier one, and an issuer is not named at all."""
    ends = [(role, fact[f"{role}_start"], fact[f"{role}_end"]) for role in ("subject", "object")]
    spans = {*ends, *((figure["role"], figure["start"], figure["end"]) for figure in fact["figures"])}
    inside = [span for span in spans if span[1] is not None and fact["start"] <= span[1] < span[2] <= fact["end"]]
    return [
        {"role": role, "start": start - fact["start"], "end": end - fact["start"]}
        for role, start, end in sorted(inside, key=lambda span: (span[1], span[2], span[0]))
    ]


def passages(view: "View", subject: str, relation: str, object_id: str, page: Page) -> "DataFrame":
    other_end = "(object_id = ? OR subject_id = ? AND list_contains(getvariable('mutual'), relation))"
    tests = [*fact_tests(view, relation=relation), Test(other_end, object_id, object_id)]
    tests.append(Test(f"({queries.IS_WANTED('subject_id')} OR list_contains(getvariable('mutual'), relation))"))
    question = Question("facts", queries.FACTS.rows, queries.FACTS.order, PASSAGES).reversed()
    rows = ask(view, question, subject, None, tests, page)
    offsets = [f"{role}_{side}" for role in ("subject", "object") for side in ("start", "end")]
    facts: list[Any] = rows[[*offsets, "figures", "start", "end"]].to_dict("records")
    return rows.drop(columns=offsets).assign(highlights=np.fromiter(map(_highlights, facts), object, len(facts)))
