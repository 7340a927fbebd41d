"""Paths between two entities, and chains of suppliers and customers."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse.csgraph import yen

from finloom.graph.adjacency import Adjacency
from finloom.graph.facts import Floats, Ints, Mask, firsts

# Small enough that no detour is cheaper than the busiest node.
BUSY_NODE_COST = 1e-3


def _distances(graph: Adjacency, start: Ints, hops: int, asked: Ints) -> Ints:
    distances = np.full(graph.size, hops + 1)
    distances[start] = 0
    for hop, (nodes, _) in enumerate(graph.levels(start, hops, asked), 1):
        distances[nodes] = hop
    return distances


def _routes(graph: Adjacency, edges: Ints, start: int, end: int, count: int) -> Iterator[list[int]]:
    """The cheapest routes over the edges, as nodes, by Yen's method."""
    nodes = np.unique(np.r_[graph.edges.subject[edges], graph.edges.object[edges], start, end])
    matrix = graph.joining(edges)[nodes][:, nodes]
    matrix.data = 1 + BUSY_NODE_COST * np.log(graph.degree[nodes[matrix.indices]])
    source, sink = np.searchsorted(nodes, [start, end])
    for before in yen(matrix, source, sink, count, return_predecessors=True)[1]:
        route = [sink]
        while route[-1] != source:
            route.append(before[route[-1]])
        yield nodes[route[::-1]].tolist()


def shortest_paths(graph: Adjacency, start: Ints, end: Ints, hops: int, count: int) -> list[list[int]]:
    """Up to `count` paths, as edges: the shortest first, and among equals those through the least busy entities."""
    if not (len(start) and len(end)):
        return []
    asked = np.r_[start, end]
    ahead, behind = (_distances(graph, node, hops - 1, asked) for node in (start, end))
    one, other = graph.edges.subject, graph.edges.object
    shortest_over = np.minimum(ahead[one] + behind[other], ahead[other] + behind[one]) + 1
    is_open = graph.is_open(asked)
    routes: list[list[int]] = []
    # Each further hop takes in far more of the network, so it is searched only if too few paths were found.
    for length in range(shortest_over[is_open].min(initial=hops + 1), hops + 1):
        edges = np.flatnonzero(is_open & (shortest_over <= length))
        routes = [route for route in _routes(graph, edges, start[0], end[0], count) if len(route) <= length + 1]
        if len(routes) == count:
            break

    def best_edge(node: int, following: int) -> int:
        edges, far = graph.around(np.array([node]))
        return int(edges[(far == following) & is_open[edges]].min())

    return [[best_edge(*step) for step in pairwise(route)] for route in routes]


def _tiers(near: Ints, far: Ints, start: Mask, hops: int) -> Iterator[tuple[Ints, Floats]]:
    """Follow edges from their `near` end to their `far` one. For each tier: an edge to each new entity, and its share.

    Texts rarely give volumes, so each company's share is split evenly among its own suppliers, or customers.
    """
    partners = np.bincount(near, minlength=len(start))
    seen, share = start.copy(), start.astype(float)
    for _ in range(hops):
        edges = np.flatnonzero((share[near] > 0) & ~seen[far])
        if not len(edges):
            return
        share = np.bincount(far[edges], share[near[edges]] / partners[near[edges]], len(start)).astype(float)
        seen |= share > 0
        edges = edges[np.argsort(far[edges], kind="stable")]
        edges = np.sort(edges[firsts(far[edges])])
        edges = edges[np.argsort(-share[far[edges]], kind="stable")]
        yield edges, share[far[edges]]


def exposure(graph: Adjacency, supplies: Ints, start: Ints, hops: int) -> tuple[dict[str, Any], Ints, Ints]:
    """Up the chain of these edges, then down it: the side, tier and share of each entity, its node, and its edge."""
    supplies = supplies[graph.is_open(start, supplies) | graph.edges[supplies].touch(start)]
    supplier, customer = graph.edges.subject[supplies], graph.edges.object[supplies]
    found = [
        (side, tier, share, node, edge)
        for side, near, far in (("supplier", customer, supplier), ("customer", supplier, customer))
        for tier, (edges, shares) in enumerate(_tiers(near, far, np.isin(np.arange(graph.size), start), hops), 1)
        for share, node, edge in zip(shares.tolist(), far[edges].tolist(), supplies[edges].tolist(), strict=True)
    ]
    sides, tiers, weights, nodes, chain = ([row[column] for row in found] for column in range(5))
    head = {"side": pa.array(sides, pa.string()), "tier": np.array(tiers, int), "share": np.array(weights, float)}
    return head, np.array(nodes, int), np.array(chain, int)
