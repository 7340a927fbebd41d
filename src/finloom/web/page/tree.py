"""An entity's network, laid out as a tree that grows to both sides.

Each edge has a row of its own, so no label can cover another however many facts there are. What points at the entity
tends to the left and what it points at to the right, so that most rows read as sentences.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import pandas as pd

from finloom.api.plain import Row
from finloom.graph.picture import shortened
from finloom.schema.ontology import ontology
from finloom.web.page.choosing import choose
from finloom.web.page.wording import name_of, rows, words

ROW, FAN, LABEL, JOIN, NAME = 22, 50, 150, 20, 178  # pixels: a row's height, and the widths of its parts
MUTUAL = ontology().mutual
FURTHER, UNEVEN = 8, 10  # the rows of an opened node; the most rows on one side before both are evened out


def _width(text: str, size: float) -> float:
    """In pixels, on the generous side, since the font is the browser's."""
    ems = (
        0.33 if c in "iljtfrI .,:'" else 0.95 if c in "mwMW" or c > "\u2e80" else 0.68 if c.isupper() else 0.6
        for c in text
    )
    return size * sum(ems)


@dataclass
class Node:
    """`edges` join it to the node before it. One that is open has a last row that leads to its own page."""

    entity: str
    name: str
    type: str | None
    ticker: str | None
    edges: list[Row] = field(default_factory=list)
    further: list["Node"] = field(default_factory=list)
    is_open: bool = False
    left_out: int = 0
    x: float = 0
    y: float = 0
    side: int = 0

    @property
    def label(self) -> str:
        if not self.side:
            return self.ticker or shortened(self.name, 16)
        return next(name for size in range(32, 0, -1) if _width(name := shortened(self.name, size), 12.5) < NAME - 12)

    @property
    def reach(self) -> float:
        """From its middle to where the edges that lead further start."""
        return round(22 + _width(self.label, 12.5) if self.side else 14 + _width(self.label, 14.5) / 2)

    @property
    def height(self) -> int:
        return max(len(self.edges), sum(node.height for node in self.further) + self.is_open)

    def walk(self) -> Iterator["Node"]:
        yield self
        for node in self.further:
            yield from node.walk()


def _order(node: Node) -> tuple[int, int, str]:
    """Those that point inward, the mutual ones, and those pointed at; then by relation. It changes little with time."""
    edge, relations = node.edges[0], [*ontology().relations]
    place = relations.index(edge["relation"]) if edge["relation"] in relations else len(relations)
    return edge["outward"], place, node.name.casefold()


def _grow(node: Node, claims: pd.DataFrame, room: int, behind: str | None = None) -> None:
    is_subject = claims["subject_id"] == node.entity
    claims = claims.assign(
        other=claims["object_id"].where(is_subject, claims["subject_id"]),
        other_type=claims["object_type"].where(is_subject, claims["subject_type"]),
    )
    claims = claims[~claims["other"].isin([behind, node.entity])]
    chosen = choose(claims, room).sort_values("sources", ascending=False, kind="stable")
    found: dict[str, Node] = {}
    for edge in rows(chosen):
        end = "object" if edge["subject_id"] == node.entity else "subject"
        edge["outward"] = 0 if edge["relation"] in MUTUAL else 1 if end == "object" else -1
        other = Node(edge["other"], name_of(edge, end), edge["other_type"], edge[f"{end}_ticker"])
        found.setdefault(other.entity, other).edges.append(edge)
    node.further, node.left_out = sorted(found.values(), key=_order), len(claims) - len(chosen)


def _curve(x: float, y: float, to_x: float, to_y: float) -> str:
    middle = (x + to_x) / 2
    return f"C{middle:.0f} {y:.0f} {middle:.0f} {to_y:.0f} {to_x:.0f} {to_y:.0f}"


def _place(nodes: list[Node], x: float, y: float, side: int, spare: int = 0) -> None:
    """Fan the nodes out from a point, with `spare` rows left below them."""
    top = y - ROW * (sum(node.height for node in nodes) + spare) / 2
    start, end = x + side * FAN, x + side * (FAN + LABEL)
    for node in nodes:
        node.x, node.y, node.side = end + side * JOIN, top + ROW * node.height / 2, side
        top += ROW * node.height
        for number, edge in enumerate(node.edges):
            level = node.y + ROW * (number - (len(node.edges) - 1) / 2)
            label = shortened(words(edge["relation"]), 20)
            status = f"{edge['status']}: " * (edge["status"] != "actual")
            edge.update(
                path=f"M{x:.0f} {y:.0f}{_curve(x, y, start, level)}H{end:.0f}{_curve(end, level, node.x, node.y)}",
                x=(start + end) / 2,
                y=level,
                label=label,
                half=round(6 + (_width(status, 12.5) + _width(label, 11)) / 2),
                arrow=side * edge["outward"],
                weight=min(1.2 + 0.9 * np.log10(max(edge["sources"], 1)), 3.4),
            )
        _place(node.further, node.x + side * node.reach, node.y, side, node.is_open)


class Tree:
    """`claims_of` gives an entity's claims, with `is_new`. `room` is for the edges of the centre."""

    def __init__(
        self, entity: Row, claims_of: Callable[[str], pd.DataFrame], opened: Collection[str], room: int
    ) -> None:
        self.centre = centre = Node(entity["entity"], entity["name"], entity["type"], entity["ticker"])
        _grow(centre, claims_of(centre.entity), room)
        # The sides are settled first, so that opening a node moves none across.
        cut = self._cut(centre.further)
        waiting, queue = set(opened) - {centre.entity}, [centre]
        for parent in queue:
            for node in parent.further:
                if node.entity in waiting:
                    waiting.remove(node.entity)
                    node.is_open = True
                    _grow(node, claims_of(node.entity), FURTHER, parent.entity)
                    queue.append(node)
        left, right = centre.further[:cut], centre.further[cut:]
        _place(left, -centre.reach, 0, -1)
        _place(right, centre.reach, 0, 1)
        self.nodes = list(centre.walk())[1:]
        least = centre.reach + FAN + LABEL + JOIN
        ends = [least, -least, *(node.x + node.side * node.is_open * (node.reach + FAN) for node in self.nodes)]
        self.left, self.width = min(ends) - NAME, max(ends) - min(ends) + 2 * NAME
        self.height = ROW * (max(sum(node.height for node in side) for side in (left, right)) + 1)

    @staticmethod
    def _cut(nodes: list[Node]) -> int:
        """How many go to the left."""
        heights = [0, *accumulate(node.height for node in nodes)]
        even = min(range(len(heights)), key=lambda cut: abs(2 * heights[cut] - heights[-1]))
        ways = [node.edges[0]["outward"] for node in nodes]
        natural = min(max(even, ways.count(-1)), len(ways) - ways.count(1))
        return natural if max(heights[natural], heights[-1] - heights[natural]) <= UNEVEN else even

    def foot(self, node: Node) -> tuple[float, float]:
        """Where the last row of an open node starts."""
        return node.x + node.side * (node.reach + FAN), node.y + ROW * sum(each.height for each in node.further) / 2
