"""How a network differs from what it was at an earlier instant."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from finloom.graph.edges import Edges, lapsed
from finloom.graph.endings import HOLDS, Endings
from finloom.graph.facts import INSTANT, NEVER, Ints, among
from finloom.graph.rules import DEALS
from finloom.graph.standing import Standing

# For each edge: the change, the fact that brought it about, and what kind of fact that is if not the edge's own.
Reasons = tuple[NDArray[Any], Ints, NDArray[Any]]


def _why_new(new: Edges, before: Edges, earlier: Endings, endings: Endings) -> Reasons:
    ender = earlier.cause[new.first_fact]
    is_restored = (ender != HOLDS) & (endings.cause[ender] != HOLDS)
    was_planned = among(new.claim, before.claim[before.planned])
    change = np.select([is_restored, new.planned, was_planned], ["restored", "planned", "completed"], "began")
    return change, np.where(is_restored, endings.cause[ender], new.first_fact), np.full(len(new), "")


def _why_gone(gone: Edges, standing: Standing) -> Reasons:
    facts, endings = standing.facts, standing.endings
    cause = np.where(endings.cause[gone.fact] == HOLDS, gone.fact, endings.cause[gone.fact])
    # A planned merger may well be told as a takeover once it is done.
    is_same = (facts.claim[cause] == gone.claim) | (facts.of(DEALS, cause) & facts.of(DEALS, gone.fact))
    is_same &= facts.pairs(cause, "either") == facts.pairs(gone.fact, "either")
    is_denied, has_expired = endings.status["denied"][cause], is_same & endings.expired[cause]
    is_done = gone.planned & is_same & endings.status["actual"][cause] & ~has_expired
    kinds = {"denied": is_denied, "expired": has_expired, "": is_done, "only planned": endings.status["planned"][cause]}
    because = np.select(list(kinds.values()), list(kinds), np.array(facts.relations, str)[facts.relation[cause]])
    return np.select([is_done, gone.planned & is_denied], ["completed", "called off"], "ended"), cause, because


def _told(standing: Standing, edges: Edges, reasons: Reasons, after: int = -NEVER) -> pa.Table:
    """Each change has the sentence of the fact that brought it about."""
    facts, endings, (change, cause, because) = standing.facts, standing.endings, reasons
    has_started = endings.status["actual"][cause] & (facts.starts[cause] != NEVER)
    in_force = np.select([because == "expired", has_started], [facts.until[cause] + 1, facts.starts[cause]], -NEVER)
    when = np.maximum(facts.known[cause], in_force)
    head = {
        # A plan that comes to light again has no fact of its own to date it.
        "changed_at": pa.array(when, INSTANT, mask=when <= after),
        "change": pa.array(change, pa.string()),
        "because": pa.array(because, pa.string()),
    }
    return pa.table(head | standing.edge_columns(edges, cause)).drop_columns(["status", "sources", "first_seen"])


def changes(standing: Standing, instant: int, nodes: Ints | None) -> pa.Table:
    earlier, before = standing.at(instant)
    before, now = (edges if nodes is None else edges[edges.touch(nodes)] for edges in (before, standing.of_any_age))
    new = now[~among(now.key, before.key)]
    # A plan that has been carried out is told once, as completed.
    gone = before[~among(before.key, now.key) & ~(before.planned & among(before.claim, now.claim))]
    tables = [
        _told(standing, new, _why_new(new, before, earlier, standing.endings), instant),
        _told(standing, gone, _why_gone(gone, standing), instant),
    ]
    return pa.concat_tables(tables).sort_by("changed_at")


def ended(standing: Standing) -> pa.Table:
    gone = standing.chosen(lapsed(standing.facts, standing.endings))
    return _told(standing, gone, _why_gone(gone, standing)).sort_by("changed_at")
