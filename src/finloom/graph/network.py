"""The business network of a view, and the questions that it answers (TraCER, sections 3 and 5.1)."""

import logging
from collections.abc import Collection
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pandas import DataFrame

from finloom.graph import centrality, paths, picture
from finloom.graph.adjacency import Adjacency
from finloom.graph.changes import changes, ended
from finloom.graph.communities import louvain
from finloom.graph.embedding import guess_types
from finloom.graph.entities import NOBODY
from finloom.graph.export import objects
from finloom.graph.export.contents import Contents, of_network
from finloom.graph.export.files import saver
from finloom.graph.facts import Ints, coded, microseconds
from finloom.graph.questions import answer
from finloom.graph.standing import Reader, Standing, read_facts
from finloom.schema.clock import When
from finloom.schema.errors import UsageError, check_choice
from finloom.schema.ontology import ontology
from finloom.store.view import View

if TYPE_CHECKING:
    import networkx

log = logging.getLogger("finloom")

MOST_HOPS, MOST_PATHS = 8, 200


def _frame(*parts: dict[str, Any]) -> DataFrame:
    frame: DataFrame = pa.table({name: column for part in parts for name, column in part.items()}).to_pandas()
    return frame


def _check_range(what: str, value: int, most: float = np.inf) -> None:
    if not isinstance(value, int | np.integer) or not 1 <= value <= most:
        raise UsageError(f"{what} must be a whole number from 1{f' to {most}' * (most < np.inf)}, not {value!r}.")


def _joined(parts: list[Any]) -> Any:
    return np.concatenate([NOBODY, *parts])


def _numbered(parts: list[Any]) -> Ints:
    return np.repeat(np.arange(1, len(parts) + 1), [len(part) for part in parts])


class Network:
    """The edges that hold in a view. It is read from the store once, and does not see later ingests.

    An edge is an actual fact that no later one has ended; with `planned`, also an agreed or announced one. Walks keep
    out of hubs but for the kinds in `through`. `relations` keeps only those, and `since` only edges stated since then.
    An entity is a ticker, a name or an id. Each edge of an answer has its `evidence`, `source` and `known_at`.
    """

    def __init__(
        self,
        view: View,
        *,
        planned: bool = False,
        through: Collection[str] = (),
        relations: Collection[str] = (),
        since: When | None = None,
        read: Reader = read_facts,
    ) -> None:
        self._standing = standing = Standing(view, planned, through, relations, since, read)
        self._edges, self._entities = standing.edges, standing.entities

    @property
    def _graph(self) -> Adjacency:
        return self._standing.graph

    def __repr__(self) -> str:
        return f"<Network of {np.count_nonzero(self._graph.degree):,} entities and {len(self._edges):,} edges>"

    def _repr_html_(self) -> str:
        return picture.in_notebook(repr(self).strip("<>"), picture.ring(self._standing))

    @cached_property
    def contents(self) -> Contents:
        """The nodes and edges as Arrow tables."""
        return of_network(self._standing)

    def nodes(self) -> DataFrame:
        """The entities that have an edge. `hub` is the kind of hub that each is, if any."""
        frame: DataFrame = self.contents.nodes.to_pandas()
        return frame

    def edges(self) -> DataFrame:
        """Every edge, the best supported first. `sources` counts the independent texts behind each."""
        return _frame(self._standing.edge_columns(self._edges))

    def _pair(self, one: str, other: str) -> tuple[Ints, Ints]:
        start, end = self._standing.find(one), self._standing.find(other)
        if len(start) and np.array_equal(start, end):
            raise UsageError(f"{one!r} and {other!r} are one entity: {self._entities.describe(start)}.")
        return start, end

    def _paths(self, one: str, other: str, start: Ints, end: Ints, hops: int, count: int) -> DataFrame:
        _check_range("hops", hops, MOST_HOPS)
        _check_range("count", count, MOST_PATHS)
        found = paths.shortest_paths(self._graph, start, end, hops, count)
        if not found:
            what = f"path of up to {hops} hops joins {one!r} and {other!r} without a hub (--through allows hubs)"
            self._standing.explain_silence(what, one if len(end) else other)
        steps = {"path": _numbered(found), "step": _joined([np.arange(1, len(path) + 1) for path in found])}
        return _frame(steps, self._standing.edge_columns(self._edges[_joined(found)]))

    def paths(self, one: str, other: str, *, hops: int = 4, count: int = 10) -> DataFrame:
        """A row for each step of the shortest paths. Of equal ones, those through less busy entities come first."""
        return self._paths(one, other, *self._pair(one, other), hops, count)

    def related(self, one: str, other: str) -> DataFrame:
        """The edges between two entities, planned ones included; if there is none, the best paths of up to 3 hops."""
        standing, (start, end) = self._standing, self._pair(one, other)
        direct = standing.with_plans[standing.with_plans.touch(start) & standing.with_plans.touch(end)]
        if count := standing.count_lapsed(start, end):
            log.warning(f"Facts between them that are rumoured, denied or ended: {count:,}. `finloom facts` has them.")
        if not len(direct):
            return self._paths(one, other, start, end, 3, 5)
        steps = {"path": np.arange(1, len(direct) + 1), "step": np.ones(len(direct), int)}
        return _frame(steps, standing.edge_columns(direct))

    def _ask(self, question: str, words: str) -> DataFrame:
        nodes, edges = answer(self._standing, question, words)
        return _frame(self._standing.node_columns(nodes), self._standing.edge_columns(edges))

    def makers(self, product: str) -> DataFrame:
        """Who produces or has launched any product with these words in its name."""
        return self._ask("makers", product)

    def buyers(self, what: str) -> DataFrame:
        """Who buys any product with these words in its name; for a company, its customers and its acquirers."""
        return self._ask("buyers", what)

    def operators(self, where: str) -> DataFrame:
        """Who operates in a place, or in a sector."""
        return self._ask("operators", where)

    def associates(self, entity: str) -> DataFrame:
        """Who works with a company: its people first, then its partners, suppliers and customers."""
        return self._ask("associates", entity)

    def neighbours(self, entity: str, *, hops: int = 2) -> DataFrame:
        """Every edge of the entity, those to hubs last; then the best supported edge to each entity further off."""
        _check_range("hops", hops, MOST_HOPS)
        start = self._standing.find(entity)
        own, others = self._graph.around(start)
        order = np.lexsort((own, ~self._graph.is_open(start, own)))
        further = list(self._graph.levels(start, hops, start))[1:]
        levels = [
            (others[order], own[order]),
            *((nodes[np.argsort(edges)], np.sort(edges)) for nodes, edges in further),
        ]
        nodes, edges = (_joined([level[side] for level in levels]) for side in (0, 1))
        if not len(edges):
            self._standing.explain_silence(f"edge of {entity!r} holds", entity, self._standing.with_plans.touch(start))
        hop = {"hop": _numbered([level[0] for level in levels])}
        return _frame(hop, self._standing.node_columns(nodes), self._standing.edge_columns(self._edges[edges]))

    def exposure(self, entity: str, *, hops: int = 3) -> DataFrame:
        """Suppliers, their suppliers and so on, then likewise customers. `share` assumes that all are of one size."""
        _check_range("hops", hops, MOST_HOPS)
        standing, start = self._standing, self._standing.find(entity)
        supplies = np.flatnonzero(standing.facts.of(["supplies"], self._edges.fact))
        head, nodes, edges = paths.exposure(self._graph, supplies, start, hops)
        if not len(edges):
            plans = standing.with_plans.touch(start) & standing.facts.of(["supplies"], standing.with_plans.fact)
            standing.explain_silence(f"supplier or customer of {entity!r} is known", entity, plans)
        return _frame(head, standing.node_columns(nodes), standing.edge_columns(self._edges[edges]))

    def central(self, measure: str = "pagerank", *, type: str | None = "organization") -> DataFrame:
        """Entities of a type, or with None of any, by pagerank, degree or betweenness. Untyped ones are kept."""
        check_choice("measure", measure, centrality.MEASURES)
        if type is not None:
            others = self._entities.types.drop_null().unique().to_pylist()
            check_choice("type", type, dict.fromkeys([*ontology().entity_types, *others]))
        matrix = self._graph.matrix
        scores, degree = centrality.MEASURES[measure](matrix), centrality.degree(matrix)
        nodes = np.flatnonzero((degree > 0) & self._entities.may_be(type))
        nodes = nodes[np.argsort(-scores[nodes].round(12), kind="stable")]
        if not len(nodes):
            self._standing.explain_silence("such entity has an edge that keeps clear of hubs")
        return _frame(self._standing.node_columns(nodes), {"degree": degree[nodes]} | {measure: scores[nodes]})

    def communities(self, entity: str | None = None, *, resolution: float = 1.0) -> DataFrame:
        """Every community, the largest first, or just the entity's. A higher `resolution` gives smaller ones."""
        if not 0 < resolution < np.inf:
            raise UsageError(f"The resolution must be above 0, not {resolution}.")
        asked = None if entity is None else self._standing.find(entity)
        degree = centrality.degree(self._graph.matrix)
        nodes = np.flatnonzero(degree)
        labels = louvain(self._graph.matrix[nodes][:, nodes], resolution)
        sizes = np.bincount(labels)
        numbers = np.argsort(np.argsort(-sizes, kind="stable"))[labels] + 1
        order = np.lexsort((-degree[nodes], numbers))
        order = order if asked is None else order[np.isin(numbers[order], numbers[np.isin(nodes, asked)])]
        if not len(order):
            self._standing.explain_silence("community was found: that takes an edge that keeps clear of hubs", entity)
        head = {"community": numbers[order], "size": sizes[labels[order]]}
        return _frame(head, self._standing.node_columns(nodes[order]), {"degree": degree[nodes[order]]})

    def similar(self, entity: str, *, among: "Network | None" = None, count: int = 20) -> DataFrame:
        """The entities of its type whose neighbourhoods are most like its own, here or in another market's network.

        `in_common` names the neighbours that count most, and the edge shown leads to the first of them.
        """
        _check_range("count", count)
        home, there = self._standing, (among or self)._standing
        found = home.find(entity)
        found = found[self._graph.degree[found] > 0]
        nodes, scores, best, common = there.profiles.most_like(home.profiles, found, count)
        if not len(nodes):
            home.explain_silence(f"entity has a neighbourhood like that of {entity!r}", entity)
        edges = there.edge_columns(there.edges[best % max(len(there.edges), 1)])
        return _frame(there.node_columns(nodes), scores, {"in_common": pa.array(common, pa.string())}, edges)

    def guess_types(self) -> DataFrame:
        """A `guess` for each untyped entity, learned from the typed ones, with its best supported edge."""
        standing, (near, roles, far) = self._standing, self._standing.both_ways
        nodes, guesses = guess_types(near, coded(pa.chunked_array([roles]))[1], far, self._entities.types)
        if not len(nodes):
            standing.explain_silence("entity with an edge lacks a type")
        best = np.full(len(self._entities), len(self._edges))
        np.minimum.at(best, near, np.tile(np.arange(len(self._edges)), 2))
        named = {name: column for name, column in standing.node_columns(nodes).items() if name.startswith("entity")}
        return _frame(named, guesses, standing.edge_columns(self._edges[best[nodes]]))

    def changes(self, since: When, entity: str | None = None) -> DataFrame:
        """What began, was planned, completed or called off, or ended, from the start of `since` to the view's date."""
        standing = self._standing
        if (start := standing.start_of(since)) > microseconds(standing.view.instant):
            raise UsageError(f"{since} is after the date of the network, {standing.view.instant:%Y-%m-%d %H:%M} UTC.")
        found: DataFrame = changes(standing, start - 1, None if entity is None else standing.find(entity)).to_pandas()
        if found.empty:
            standing.explain_silence(f"edge has changed since {since}", entity, any_age=True)
        return found

    def ended(self) -> DataFrame:
        """Each claim that was once stated and no longer holds, with the fact that ended it, as in `changes`."""
        found: DataFrame = ended(self._standing).to_pandas()
        return found

    def export(self, path: str | PathLike[str], format: str | None = None, *, overwrite: bool = False) -> list[Path]:
        """Write the network as `View.export` does."""
        return saver(path, format, self._standing.view, overwrite)(self.contents)

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """Nodes are entity ids, and the key of an edge is its relation."""
        return objects.to_networkx(self.contents)

    def to_pyg(self) -> Any:
        """A `torch_geometric.data.Data`; docs/export.md lists its fields."""
        return objects.Numbering().to_pyg(self.contents)
