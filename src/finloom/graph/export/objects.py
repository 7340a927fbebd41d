"""NetworkX and PyTorch Geometric graphs."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from finloom.graph.export.contents import UNRESERVED, Contents, labels
from finloom.graph.facts import Ints, coded, is_in
from finloom.schema.errors import FinloomError

if TYPE_CHECKING:
    import networkx


def _attributes(table: pa.Table) -> list[dict[str, Any]]:
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_pylist()]


def to_networkx(contents: Contents) -> "networkx.MultiDiGraph[str]":
    import networkx

    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    graph.add_nodes_from((node.pop("id"), node) for node in _attributes(contents.nodes))
    edges = zip(
        labels(contents.edges).to_pylist(), _attributes(contents.bare_edges().rename_columns(UNRESERVED)), strict=True
    )
    graph.add_edges_from((edge.pop("subject_id"), edge.pop("object_id"), key, edge) for key, edge in edges)
    return graph


class Numbering:
    """Numbers for entities, relations and types that stay the same through a series, and hint at nothing later."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._nodes: dict[str, tuple[str, str]] = {}

    def _number(self, kind: str, words: pa.ChunkedArray) -> Ints:
        distinct, codes = coded(words)
        numbers = self._numbers[kind]
        return np.array([numbers.setdefault(word, len(numbers)) for word in distinct.to_pylist()], np.int64)[codes]

    def to_pyg(self, contents: Contents) -> Any:
        try:
            import torch
            from torch_geometric.data import Data
        except ImportError:
            raise FinloomError("PyG graphs need the extra `neural`: pip install '.[neural]' in the clone.") from None
        nodes, edges = contents.nodes, contents.edges
        self._number("entity", nodes["id"])
        self._nodes |= {node["id"]: (node["name"], node["type"] or "") for node in nodes.to_pylist()}
        ids = list(self._numbers["entity"])
        types = self._number("type", pa.chunked_array([[self._nodes[entity][1] for entity in ids]], pa.string()))
        ends = np.stack([self._number("entity", edges[f"{end}_id"]) for end in ("subject", "object")])
        mutual = np.flatnonzero(is_in(edges["relation"], contents.symmetric))
        rows = np.r_[np.arange(len(edges)), mutual]
        return Data(
            num_nodes=len(ids),
            edge_index=torch.tensor(np.hstack([ends, ends[::-1, mutual]])),
            edge_type=torch.tensor(self._number("relation", labels(edges))[rows]),
            edge_sources=torch.tensor(edges["sources"].to_numpy()[rows]),
            edge_time=torch.tensor(-(-edges["known_at"].cast(pa.int64()).to_numpy()[rows] // 1_000_000)),
            node_type=torch.tensor(types),
            ids=ids,
            names=[self._nodes[entity][0] for entity in ids],
            relations=list(self._numbers["relation"]),
            types=list(self._numbers["type"]),
        )
