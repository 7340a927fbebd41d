"""Which of a view's facts count as links."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from finloom.schema.errors import NotEnoughData
from finloom.schema.ontology import Relation, ontology
from finloom.store.frames import as_frame
from finloom.store.network import facts_known_later, network_facts
from finloom.store.view import View

STATED = ("actual", "planned")
LEFT_OUT = ("concepts", "forecast", "rumoured", "denied")
ENDS = [f"{end}{part}" for end in ("subject", "object") for part in ("", "_id", "_type")]
COLUMNS = ["known_at", *ENDS, "relation", "status", "basis", "evidence", "source", "fact_id"]


def relations_of(view: View) -> dict[str, Relation]:
    return ontology(view.reader_settings().extension).relations


def plain_relation(name: str) -> str:
    return next((name.removesuffix(f" ({status})") for status in LEFT_OUT if name.endswith(f" ({status})")), name)


def linking_facts(view: View, include: Collection[str], asked: str | None) -> pd.DataFrame:
    """The facts in order of time. `foreseen` marks those to foresee: all but the rows of company lists and indexes.

    What texts and statements say of concepts counts only if it is included or is the relation `asked` for. A fact of an
    included status has a relation of its own, such as `acquires (rumoured)`, so it is never taken for a deal.
    """
    relations = relations_of(view)
    conceptual = [name for name, relation in relations.items() if "concept" in relation.object]
    concepts = "concepts" in include or plain_relation(asked or "") in conceptual
    table, _ = network_facts(replace(view, dated_links=True), concepts=concepts, whole=False, tables=True)
    facts = as_frame(table.select([*COLUMNS, "predicate"]))
    is_concept = facts["relation"].isin(conceptual) & (facts["basis"] != "table") & (facts["relation"] != asked)
    is_wanted = facts["status"].isin([*STATED, *include]) & (~is_concept | ("concepts" in include))
    is_loop = (facts["subject_id"] == facts["object_id"]) & (facts["basis"] == "text")
    is_sector = (facts["relation"] == "in_sector") & facts["predicate"].isin(["sector", "industry"])
    is_listing = (facts["basis"] == "table") & (is_sector | facts["object_id"].str.startswith("index:"))
    facts = facts[COLUMNS].assign(foreseen=~is_listing)[is_wanted & ~is_loop]
    if facts.empty and (later := facts_known_later(view, None)):
        raise NotEnoughData(
            f"The store holds no link between entities by then. Facts that are known only later: {later:,}."
        )
    if facts.empty:
        raise NotEnoughData(
            "The store holds no link between entities by then. Ingest dated news, or a table with the columns subject, "
            "relation, object and published_at."
        )
    symmetric = [name for name, relation in relations.items() if relation.symmetric]
    relation, status = facts["relation"], facts["status"]
    facts = facts.assign(
        relation=relation.where(status.isin(STATED), relation + " (" + status + ")"),
        symmetric=relation.isin(symmetric),
        both_ways=relation.isin(set(relations) - {*symmetric, *conceptual}),
    )
    order = ["known_at", "subject", "relation", "object", "subject_id", "object_id", "status", "fact_id"]
    return facts.sort_values(order, ignore_index=True)
