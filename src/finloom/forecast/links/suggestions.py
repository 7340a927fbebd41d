"""What `finloom forecast links` asks, and the links that it lists."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.links.counts import QUICK, Counts
from finloom.forecast.links.eligibility import Eligibility, fits
from finloom.forecast.links.facts import plain_relation, relations_of
from finloom.forecast.links.history import History
from finloom.forecast.links.ranker import Ranker
from finloom.forecast.links.reasons import Reasons
from finloom.forecast.links.scoring import mean_rank, scores_of
from finloom.forecast.protocols import Cases, Model
from finloom.schema.errors import NotEnoughData, UsageError
from finloom.schema.ontology import Relation
from finloom.store.network import facts_known_later
from finloom.store.view import View

# Partners, customers, suppliers, targets and rivals, with whether the subject is what is sought.
USUAL = (
    ("collaborates_with", False),
    ("supplies", False),
    ("supplies", True),
    ("acquires", False),
    ("competes_with", False),
)
OWN_RELATIONS = 5
BUSIEST = 20
COLUMNS = ["origin", "subject", "relation", "object", "rank", "score", "link", "suggested"]


def _roles(history: History, known: dict[str, Relation], only: str | None) -> pd.DataFrame:
    """The questions that facts have answered, the busiest of late first."""
    counts = Counts(history)
    entities, relations = history.entities.iloc[counts.role_entity], history.relations.iloc[counts.role_relation // 2]
    roles = pd.DataFrame(
        {
            "subject": entities["name"].to_numpy(),
            "subject_id": entities.index,
            "relation": relations.index,
            "backward": counts.role_relation % 2 == 1,
        }
    )
    can_ask = ~roles["backward"] | relations["both_ways"].to_numpy(bool)
    roles = roles.assign(busy=counts.roles.measures[QUICK])[can_ask & ((roles["relation"] == only) | (only is None))]
    is_usual = pd.MultiIndex.from_frame(roles[["relation", "backward"]]).isin(USUAL)
    roles = roles.assign(usual=is_usual | ~roles["relation"].isin(list(known)))
    return roles.sort_values("busy", ascending=False, kind="stable").drop(columns="busy")


def _ways(history: History, known: dict[str, Relation], kind: str, own: pd.DataFrame, only: str | None) -> list[Any]:
    """The (relation, backward) to ask about an entity of this type, whose own roles are given."""
    relations = history.relations
    wanted = USUAL if only is None else [(only, False), *[(only, True)] * bool(relations["both_ways"][only])]
    ways = [
        (name, backward)
        for name, backward in wanted
        if name in relations.index
        and fits(known.get(plain_relation(name)), pd.Series([kind]), as_object=backward)[0]
        and (only or kind == "organization")
    ]
    own = own[~own["relation"].isin(list(known))] if ways else own
    return list(dict.fromkeys([*ways, *own[["relation", "backward"]].head(OWN_RELATIONS).itertuples(False, None)]))


def questions(view: View, history: History, about: Sequence[str], relation: str | None) -> pd.DataFrame:
    """The keys of the questions about these entities or, if none is named, of the busiest questions."""
    known = relations_of(view)
    roles = _roles(history, known, relation)
    if not about:
        usual = roles[roles["usual"]]
        return (usual if len(usual) else roles).head(BUSIEST).drop(columns="usual").assign(origin=history.origin)
    links, rows = Eligibility(view, history), []
    for words in about:
        if not (found := links.find(words)):
            later = facts_known_later(view, words)
            why = f"Facts that are known only later: {later:,}." if later else "Ingest text or facts that name it."
            raise NotEnoughData(f"No link of {words!r} is known by then. {why}")
        entity, name, kind = found
        if not (ways := _ways(history, known, kind, roles[roles["subject_id"] == entity], relation)):
            if relation and relation in known:
                raise UsageError(f"{relation} does not apply to {name}, which is of the type {kind}.")
            raise NotEnoughData(f"{name} is the subject of no fact yet. Name a relation with --relation.")
        rows += [(history.origin, name, entity, *way) for way in ways]
    return pd.DataFrame(rows, columns=["origin", "subject", "subject_id", "relation", "backward"]).drop_duplicates()


def _rows(links: Eligibility, asked: Any, scores: np.ndarray, top: int, unstated: bool) -> Iterator[dict[str, Any]]:
    coded = links.history.questions(pd.DataFrame([asked]))
    subject, directed = int(coded.subject[0]), int(coded.relation[0])
    stated, fresh = links.split(asked.subject_id, asked.relation, asked.backward)
    order, names = np.argsort(-scores.astype(float), kind="stable"), links.entities["name"]
    node = links.entities["node"].iloc[order]
    order = order[(~node.duplicated() | (node < 0)).to_numpy()]
    listed = np.r_[order[stated[order]][: 0 if unstated else top], order[fresh[order]][:top]]
    relation = links.known.get(asked.relation)
    unmentioned = "unstated" if relation and relation.scenario == "network" else "new"
    for target in order[np.isin(order, listed)]:
        ends = [names.get(asked.subject_id, asked.subject), names.iloc[target]][:: -1 if asked.backward else 1]
        yield {
            "origin": asked.origin,
            "subject": ends[0],
            "relation": asked.relation,
            "object": ends[1],
            "rank": mean_rank(scores, target),
            "score": float(scores[target]),
            "link": "repeated" if stated[target] else unmentioned,
            "suggested": "subject" if asked.backward else "object",
            "codes": (subject, directed, target),
        }


def suggestions(view: View, model: Model, cases: Cases, *, top: int, unstated: bool, reasons: bool) -> pd.DataFrame:
    """For each question, the `top` links that were stated before and the `top` that never were, the likeliest first.

    A link that was only rumoured, or was denied or ended, is left out, as is an entity that cannot have it.
    """
    history = cases.context
    links, asked = Eligibility(view, history), cases.keys[["origin", "subject", "subject_id", "relation", "backward"]]
    rows = [
        row
        for start, scores in scores_of(model, cases, asked, history)
        for question, own in zip(asked.iloc[start:].itertuples(), scores, strict=False)
        for row in _rows(links, question, own, top, unstated)
    ]
    frame = pd.DataFrame(rows, columns=COLUMNS)
    if reasons:
        explained = Reasons(links.still_standing(), links.entities, view.market.zone)
        frame = frame.join(pd.DataFrame([explained.of(*row["codes"]) for row in rows], columns=["path", "evidence"]))
    frame.attrs["notes"] = [
        "These are guesses, not facts. A link is `repeated` if it was stated before; one never mentioned is `unstated` "
        "if it may hold already, and else `new`."
        if rows
        else "No entity is left to suggest."
    ]
    if isinstance(model, Ranker) and not model.has_learned:
        frame.attrs["notes"].append("Too few links have come since the first step to learn from, so scores are rough.")
    return frame
