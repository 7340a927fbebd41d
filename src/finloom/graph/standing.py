"""What a network is made of: a view's facts, its entities and the edges that stand, with the tables that show them."""

import logging
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from finloom.graph.adjacency import Adjacency
from finloom.graph.edges import Edges, holding
from finloom.graph.endings import HOLDS, Endings
from finloom.graph.entities import Entities
from finloom.graph.facts import INSTANT, Facts, Ints, Mask, microseconds
from finloom.graph.rules import HUBS, RULES, Rule
from finloom.graph.similarity import Profiles
from finloom.graph.wordings import Wordings
from finloom.schema.clock import When
from finloom.schema.errors import InputError, NotFound, check_choice
from finloom.schema.ontology import ontology
from finloom.store import network as stored
from finloom.store.questions import no_such_name
from finloom.store.view import View

log = logging.getLogger("finloom")

Reader = Callable[[View, bool], tuple[Facts, Entities]]


def as_facts(view: View, table: pa.Table) -> Facts:
    return Facts(table, ontology(view.reader_settings().extension).mutual)


def read_facts(view: View, concepts: bool, *, whole: bool = False) -> tuple[Facts, Entities]:
    table, listed = stored.network_facts(view, concepts=concepts, whole=whole)
    facts = as_facts(view, table)
    return facts, Entities(facts.entities, Wordings.of(facts), listed)


def _listed(words: str | Collection[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


class Standing:
    """`edges` are those that are walked and counted. `with_plans` has the planned ones too, whatever `planned` says."""

    def __init__(
        self,
        view: View,
        planned: bool,
        through: Collection[str],
        relations: Collection[str],
        since: When | None,
        read: Reader = read_facts,
    ) -> None:
        self.view, self._through, self._relations = view, _listed(through), _listed(relations)
        for kind in self._through:
            check_choice("kind of hub", kind, HUBS)
        for relation in self._relations:
            check_choice("relation", relation, RULES if relation in RULES else view.relations())
        earliest = np.iinfo(np.int64).min if since is None else self.start_of(since)
        self.facts, self.entities = read(view, "concept" in self._through)
        self.endings, self.of_any_age = self.at(microseconds(view.instant))
        self.with_plans = self.of_any_age[self.facts.known[self.of_any_age.fact] >= earliest]
        self.edges = self.with_plans if planned else self.with_plans[~self.with_plans.planned]

    @cached_property
    def graph(self) -> Adjacency:
        return Adjacency(self.facts, self.edges, self.entities, self._through)

    def start_of(self, when: When) -> int:
        return microseconds(self.view.market.instant(when, start_of_day=True))

    def at(self, instant: int) -> tuple[Endings, Edges]:
        endings = Endings(self.facts, instant, min(instant, microseconds(datetime.now(UTC))))
        return endings, self.chosen(holding(self.facts, endings))

    def chosen(self, edges: Edges) -> Edges:
        """Those of the relations that were asked for."""
        if not self._relations:
            return edges
        implying = [name for name, rule in RULES.items() if rule.means in self._relations]
        is_implied = self.facts.of(implying, edges.fact) & ~edges.planned
        return edges[self.facts.of(self._relations, edges.fact) | is_implied]

    @cached_property
    def both_ways(self) -> tuple[Ints, pa.Array, Ints]:
        """Every edge from each of its ends: the near node, words for the role that it has, and the far node."""
        edges, words = self.edges, []
        for name in self.facts.relations:
            rule = RULES.get(name, Rule())
            done = [f"{rule.means or name} {arrow}" for arrow in ("<>" if rule.reversed else "><")]
            words += [*done, f"planned {name} >", f"planned {name} <"]
        forward = 4 * self.facts.relation[edges.fact] + 2 * edges.planned
        roles = pa.array(words, pa.string()).take(np.r_[forward, forward + ~self.facts.is_symmetric[edges.fact]])
        return np.r_[edges.subject, edges.object], roles, np.r_[edges.object, edges.subject]

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(*self.both_ways, self.entities)

    def find(self, words: str, types: Sequence[str] = ("organization",)) -> Ints:
        """The node that the words name, or none if the store knows the name but the network has no fact about it."""
        if not words.strip():
            raise InputError("The name of the entity is empty.")
        entities = self.entities
        if len(found := entities.find(words)):
            return entities.choose(words, found, types)
        if ids := stored.entities_called(self.view, words):
            return entities.choose(words, entities.with_ids(ids), types)
        if stored.entities_called(self.view.whole(), words):
            return found
        if len(found := entities.with_words(words)):
            raise InputError(f"Nothing is called just {words!r}. It could be: {entities.describe(found)}.")
        raise NotFound(no_such_name(self.view, words))

    def explain_silence(
        self, what: str, words: str | None = None, plans: Mask | None = None, *, any_age: bool = False
    ) -> None:
        """Say that nothing was found, and what might have been. `plans` comes with a question about own edges."""
        notes = [f"No {what}."]
        if plans is not None and (count := np.count_nonzero(plans & self.with_plans.planned)):
            notes.append(f"Edges that are only planned: {count:,} (--planned includes them).")
        if self._relations:
            notes.append(f"Only these relations were used: {', '.join(self._relations)}.")
        if not any_age and (older := len(self.of_any_age) - len(self.with_plans)):
            notes.append(f"Edges in the network that --since leaves out: {older:,}.")
        if words and plans is not None and (lapsed := self.count_lapsed(self.entities.find(words))):
            notes.append(f"Facts about {words!r} that are rumoured, denied or ended: {lapsed:,}.")
        if later := stored.facts_known_later(self.view, words):
            notes.append(f"Facts{f' about {words!r}' if words else ''} that are known only later: {later:,}.")
        if words and words.strip().casefold() in ontology().concepts and "concept" not in self._through:
            notes.append("Concepts are left out unless you pass --through concept.")
        log.warning(" ".join(notes))

    def count_lapsed(self, one: Ints, other: Ints | None = None) -> int:
        """How many facts about a node, or between two, support no edge because they are rumoured, denied or ended."""
        facts, endings = self.facts, self.endings
        if other is None:
            rows = np.flatnonzero(np.isin(facts.subject, one) | np.isin(facts.object, one))
        else:
            rows = np.flatnonzero(np.isin(facts.subject, np.r_[one, other]))
            rows = rows[np.isin(facts.object[rows], np.r_[one, other]) & (facts.subject[rows] != facts.object[rows])]
        is_current = np.isin(facts.claim[rows], self.of_any_age.claim) & endings.status["planned"][rows]
        return int(np.count_nonzero((~endings.stated[rows] | (endings.cause[rows] != HOLDS)) & ~is_current))

    def node_columns(self, nodes: Ints) -> dict[str, pa.Array]:
        entities = self.entities
        columns = {
            "entity": entities.names,
            "type": entities.types,
            "ticker": entities.tickers,
            "entity_id": entities.ids,
        }
        return {name: column.take(nodes) for name, column in columns.items()}

    def edge_columns(self, edges: Edges, facts: Ints | None = None) -> dict[str, Any]:
        """The edges, each with the latest sentence behind it or with that of the fact given for it."""
        names, ids = self.entities.names, self.entities.ids
        said = self.facts.words(edges.fact if facts is None else facts)
        return {
            "subject": names.take(edges.subject),
            "relation": pa.array(self.facts.relations, pa.string()).take(self.facts.relation[edges.fact]),
            "object": names.take(edges.object),
            "status": pa.array(["actual", "planned"]).take(edges.planned.astype(np.int8)),
            "partial": self.facts.partial[edges.fact],
            "sources": edges.sources,
            "first_seen": pa.array(self.facts.known[edges.first_fact], INSTANT),
            **{name: said[name] for name in said.column_names},
            "subject_id": ids.take(edges.subject),
            "object_id": ids.take(edges.object),
        }
