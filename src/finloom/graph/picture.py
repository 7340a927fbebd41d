"""A network's busiest entities on a ring, for a notebook. On a ring no two names can overlap."""

from html import escape
from typing import Any

import numpy as np

from finloom.graph.communities import louvain
from finloom.graph.standing import Standing

# Okabe and Ito's colours, which stay apart for the colour-blind.
TYPE_COLOURS = {
    "organization": "#0072b2",
    "person": "#cc79a7",
    "product": "#009e73",
    "place": "#e69f00",
    "sector": "#56b4e9",
    "concept": "#d55e00",
}
UNTYPED = "#8a94a3"
MOST_ENTITIES, MOST_EDGES, LONGEST_NAME = 40, 200, 30
WIDTH, ROW = 840, 21


def shortened(name: str, length: int) -> str:
    return name if len(name) <= length else name[: length - 1].rstrip() + "…"


def _busiest(standing: Standing) -> Any:
    """Hubs come last, since they are joined to everything. Those of one community end up side by side."""
    graph = standing.graph
    nodes = np.lexsort((-graph.degree, -np.diff(graph.matrix.indptr)))[:MOST_ENTITIES]
    nodes = nodes[graph.degree[nodes] > 0]
    among = graph.matrix[nodes][:, nodes]
    return nodes[np.argsort(louvain(among, 1.0), kind="stable")] if among.nnz else nodes


def ring(standing: Standing) -> str:
    """HTML: the picture, and a line that says what it leaves out. An edge's tooltip has its sentence."""
    if not len(standing.edges):
        return ""
    nodes, edges = _busiest(standing), standing.edges
    rows = (len(nodes) + 1) // 2
    height = ROW * (rows + 1)
    places: dict[int, tuple[float, float]] = {}
    for number, node in enumerate(nodes.tolist()):
        side, row = (1, number) if number < rows else (-1, 2 * rows - 1 - number)
        y = ROW * (row + 1) - height / 2
        places[node] = side * 200 * np.sqrt(1 - (2 * y / (height - ROW / 2)) ** 2), y
    edges = edges[np.flatnonzero(np.isin(edges.subject, nodes) & np.isin(edges.object, nodes))[:MOST_EDGES]]
    said, parts = standing.edge_columns(edges), []
    for row, ends in enumerate(zip(edges.subject.tolist(), edges.object.tolist(), strict=True)):
        (x, y), (to_x, to_y) = (places[end] for end in ends)
        pull = max(0.85 - np.hypot(x - to_x, y - to_y) / 400, 0) / 2  # the further apart, the nearer to the middle
        tip = "{subject} {relation} {object} ({status})\n{evidence}".format_map({n: c[row] for n, c in said.items()})
        parts.append(
            f'<path d="M{x:.0f} {y:.0f}Q{(x + to_x) * pull:.0f} {(y + to_y) * pull:.0f} {to_x:.0f} {to_y:.0f}" '
            f'fill="none" stroke="{UNTYPED}" stroke-width="{min(1 + np.log10(edges.sources[row]), 3):.1f}" '
            f'stroke-dasharray="{"5 4" if edges.planned[row] else "none"}"><title>{escape(tip)}</title></path>'
        )
    names, types = (column.take(nodes).to_pylist() for column in (standing.entities.names, standing.entities.types))
    for (x, y), name, kind in zip(places.values(), names, types, strict=True):
        parts.append(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{TYPE_COLOURS.get(kind, UNTYPED)}"/>'
            f'<text x="{x + np.copysign(10, x):.0f}" y="{y + 4:.0f}" text-anchor="{"start" if x > 0 else "end"}" '
            f'fill="currentColor">{escape(shortened(name, LONGEST_NAME))}</text>'
        )
    legend = " ".join(f'<span style="color:{c}">●</span> {kind}' for kind, c in TYPE_COLOURS.items() if kind in types)
    return (
        f'<svg viewBox="{-WIDTH / 2} {-height / 2} {WIDTH} {height}" width="{WIDTH}" font-size="12" role="img" '
        f'style="max-width:100%;height:auto">{"".join(parts)}</svg>'
        f"<p>{legend}<br>The {len(nodes)} busiest entities, and {len(edges)} edges between them."
        f"{' Planned edges are dashed.' * bool(edges.planned.any())} Point at an edge for its sentence.</p>"
    )


def in_notebook(title: str, body: str) -> str:
    """The classes keep Jupyter from setting all between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>{body}</div>'
