"""Which links may be suggested, by what the network says of them and of their ends."""

from dataclasses import replace

import numpy as np
import pandas as pd

from finloom.forecast.links.facts import STATED, plain_relation, relations_of
from finloom.forecast.links.history import History
from finloom.forecast.protocols import Mask
from finloom.graph.endings import HOLDS
from finloom.graph.facts import Ints
from finloom.graph.rules import HUBS
from finloom.graph.standing import Standing
from finloom.schema.ontology import Relation
from finloom.store.view import View

RECURRING = ("growth", "analyst")  # scenarios whose facts come again after they were ended
ONE_WAY = ("network", "acquisition")  # that a supplier is close to its customer is no sign that it buys from it


def fits(relation: Relation | None, types: pd.Series, *, as_object: bool) -> Mask:
    """Which of these types may stand at one end. An unknown type may stand anywhere."""
    if relation is None:
        return np.ones(len(types), bool)
    return types.isin(["", *(relation.object if as_object else relation.subject)]).to_numpy()


class Eligibility:
    """`entities` has the `node`, `name`, `ticker` and kind of `hub` that the network gives each entity of the history.

    A history links each text with what was known with it, so a name that got its ticker late is two entities there
    and one node here.
    """

    def __init__(self, view: View, history: History) -> None:
        self.history, self.known = history, relations_of(view)
        has_concepts = (history.entities["type"] == "concept").any()
        self.network = network = Standing(view, True, ["concept"] if has_concepts else [], (), None)
        self._facts, self._holding = network.facts, network.with_plans.fact
        self._ids = pd.Index(network.entities.ids.to_pylist())
        columns = {"name": network.entities.names, "ticker": network.entities.tickers, "hub": network.graph.hubs}
        nodes = pd.DataFrame({name: column.to_pylist() for name, column in columns.items()}, dtype=object)
        self._node = self._nodes()
        entities = nodes.reindex(self._node).set_axis(history.entities.index).assign(node=self._node)
        self.entities = entities.fillna({"name": history.entities["name"]})

    def _nodes(self) -> Ints:
        """By id or, if the network no longer has that id, by where it puts the same fact. -1 if it has neither."""
        facts, history = self._facts, self.history
        ends = pd.DataFrame({0: facts.subject, 2: facts.object}, facts.table["fact_id"].to_pylist())
        same = ends[~ends.index.duplicated()].reindex(history.facts["fact_id"], fill_value=-1)
        by_fact = np.full(len(history.entities), -1)
        np.maximum.at(by_fact, history.triples[:, ::2], same.to_numpy())
        by_id = self._ids.get_indexer(history.entities.index)
        return np.where(by_id < 0, by_fact, by_id)

    def find(self, words: str) -> tuple[str, str, str] | None:
        """The id, name and type of what the words name, as the history has them if it does."""
        if not len(nodes := self.network.find(words)):
            return None
        name, kind, _, entity = (column[0].as_py() for column in self.network.node_columns(nodes).values())
        own = self.history.entities[self._node == nodes[0]]
        if len(own) and entity not in own.index:
            entity = own.index[-1]
        return entity, own["name"].get(entity, name), kind or ""

    def still_standing(self) -> History:
        """The history without the facts that have since been denied, called off or otherwise ended."""
        ended = self._facts.table["fact_id"].filter(self.network.endings.cause != HOLDS).to_pylist()
        kept = ~self.history.facts["fact_id"].isin(ended).to_numpy()
        return replace(self.history, facts=self.history.facts[kept], triples=self.history.triples[kept])

    def _among(self, nodes: Ints) -> Mask:
        return np.isin(self._node, nodes)

    def _far_ends(self, rows: Ints, subject: int, backward: bool) -> Mask:
        """The entities at the other end of those of these facts that have the node `subject` at this one."""
        facts = self._facts
        near, far = (facts.subject[rows], facts.object[rows])[:: -1 if backward else 1]
        return self._among(np.r_[far[near == subject], near[(far == subject) & facts.is_symmetric[rows]]])

    def _out_of_place(self, relation: str, backward: bool) -> Mask:
        """Outlets, brokers, regulators and exchanges in a role that is not theirs, and firms already taken over."""
        facts, holding = self._facts, self._holding
        others = [
            kind
            for kind, hub in HUBS.items()
            if not hub.type and relation not in (hub.subject_of if backward else hub.object_of)
        ]
        found = self.entities["hub"].isin(others).to_numpy()
        if relation == "acquires" and not backward:
            # The purchase of a listed company may be that of a mere stake.
            bought = self._among(facts.object[holding[facts.of([relation], holding)]])
            return np.asarray(found | (bought & self.entities["ticker"].isna().to_numpy()))
        return found

    def split(self, entity: str, name: str, backward: bool) -> tuple[Mask, Mask]:
        """The entities that may be listed: those already stated in this link, and those never mentioned in it."""
        plain, facts, holding = plain_relation(name), self._facts, self._holding
        relation = self.known.get(plain)
        subject = self.entities["node"].get(entity, self._ids.get_indexer(pd.Index([entity]))[0])
        mentioned = self._far_ends(np.flatnonzero(facts.of([plain])), subject, backward)
        fresh = fits(relation, self.history.entities["type"], as_object=not backward) & ~mentioned
        if relation:
            fresh &= ~self._out_of_place(plain, backward)
            if relation.scenario in ONE_WAY:
                fresh &= ~self._far_ends(holding[facts.of([plain], holding)], subject, not backward)
        if name != plain:
            holding = np.flatnonzero(facts.has_status(name[len(plain) + 2 : -1]))
        elif relation and relation.scenario in RECURRING:
            holding = np.flatnonzero(np.any([facts.has_status(status) for status in STATED], axis=0))
        stated = self._far_ends(holding[facts.of([plain], holding)], subject, backward)
        return stated, fresh & ~self._among(np.array([subject]))
