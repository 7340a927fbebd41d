"""How a network differs from what it was at an earlier instant."""

import numpy as np
import pyarrow as pa

from finloom.graph.endings import HOLDS
from finloom.graph.facts import INSTANT, NEVER, Ints
from finloom.graph.rules import DEALS
from finloom.graph.standing import Standing


def changes(standing: Standing, instant: int, nodes: Ints | None) -> pa.Table:
    """Each change has the sentence of the fact that brought it about, and `because` names that fact."""
    facts, endings = standing.facts, standing.endings
    before, now = (
        edges if nodes is None else edges[np.isin(edges.subject, nodes) | np.isin(edges.object, nodes)]
        for edges in (standing.at(instant)[1], standing.of_any_age)
    )
    new = now[~np.isin(now.key, before.key)]
    was_planned = np.isin(new.claim, before.claim[before.planned])
    began = np.where(new.planned, "planned", np.where(was_planned, "completed", "began"))
    start = np.maximum(facts.known, np.where(facts.starts == NEVER, facts.known, facts.starts))[new.first_fact]
    start = np.where(new.planned, facts.known[new.first_fact], start)
    # A plan that has been carried out is told once, as completed.
    gone = before[~np.isin(before.key, now.key) & ~(before.planned & np.isin(before.claim, now.claim))]
    cause = np.where(endings.cause[gone.fact] == HOLDS, gone.fact, endings.cause[gone.fact])
    is_denied, has_expired = endings.status["denied"][cause], endings.expired[cause]
    # A planned merger may well be told as a takeover once it is done.
    is_same = (endings.claim[cause] == gone.claim) | (facts.of(DEALS, cause) & facts.of(DEALS, gone.fact))
    is_same &= facts.pairs(cause, "either") == facts.pairs(gone.fact, "either")
    is_done = gone.planned & is_same & endings.status["actual"][cause]
    ended = np.where(is_done, "completed", np.where(gone.planned & is_denied, "called off", "ended"))
    relations = np.array(facts.relations, object)
    because = np.where(endings.status["planned"][cause], "only planned", relations[facts.relation[cause]])
    because = np.where(is_denied, "denied", np.where(has_expired, "expired", np.where(is_done, "", because)))
    when = np.where(has_expired, np.maximum(facts.until[cause], facts.known[cause]), facts.known[cause])
    parts = [
        (began, np.full(len(new), "", object), start, standing.edge_columns(new, new.first_fact)),
        (ended, because, when, standing.edge_columns(gone, cause)),
    ]
    tables = [
        pa.table(
            {"changed_at": pa.array(at, INSTANT), "change": pa.array(change.tolist(), pa.string())}
            | {"because": pa.array(reason, pa.string()), **columns}
        )
        for change, reason, at, columns in parts
    ]
    return pa.concat_tables(tables).drop_columns(["status", "sources", "first_seen"]).sort_by("changed_at")
