"""What is exported: a table of nodes and a table of edges."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.graph.entities import Entities
from finloom.graph.facts import Ints
from finloom.graph.standing import Standing, read_facts
from finloom.store.view import View

BATCH = 50_000
# NetworkX and Gephi keep the word "source" for where an edge starts.
UNRESERVED = {"source": "source_name"}
FACT_COLUMNS = (
    *("subject", "relation", "object", "status", "known_at", "evidence", "source", "url", "fact_id", "confidence"),
    *("figures", "period_from", "period_to", "basis", "is_copy", "subject_id", "object_id"),
)


@dataclass(frozen=True)
class Contents:
    """With `is_history`, the edges are facts as they were stated, whether or not they still hold."""

    nodes: pa.Table
    edges: pa.Table
    symmetric: tuple[str, ...]
    is_history: bool = False

    def bare_edges(self) -> pa.Table:
        """Without what the nodes say of their ends."""
        return self.edges.drop_columns(
            [end + part for end in ("subject", "object") for part in ("", "_type", "_ticker")]
        )


def _nodes(entities: Entities) -> pa.Table:
    return pa.table({"id": entities.ids, "name": entities.names, "type": entities.types, "ticker": entities.tickers})


def _with_ends(edges: pa.Table, entities: Entities, subjects: Ints, objects: Ints) -> pa.Table:
    """So that a file of edges is of use without the nodes."""
    for end, nodes in (("subject", subjects), ("object", objects)):
        edges = edges.append_column(f"{end}_type", entities.types.take(nodes))
        edges = edges.append_column(f"{end}_ticker", entities.tickers.take(nodes))
    return edges


def of_network(standing: Standing) -> Contents:
    edges, graph = standing.edges, standing.graph
    nodes = _nodes(standing.entities).append_column("hub", graph.hubs).filter(graph.degree > 0)
    table = _with_ends(pa.table(standing.edge_columns(edges)), standing.entities, edges.subject, edges.object)
    return Contents(nodes, table, standing.facts.symmetric)


def of_facts(view: View) -> Contents:
    facts, entities = read_facts(view, concepts=True, whole=True)
    edges = _with_ends(facts.table.select(FACT_COLUMNS), entities, facts.subject, facts.object)
    order = [(name, "ascending") for name in ("known_at", "fact_id", "subject_id", "object_id")]
    return Contents(_nodes(entities), edges.sort_by(order), facts.symmetric, is_history=True)


def each_distinct(words: pa.ChunkedArray, change: Callable[[str], str]) -> pa.Array:
    encoded = words.dictionary_encode().combine_chunks()
    return pa.array(map(change, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def labels(edges: pa.Table) -> pa.ChunkedArray:
    """The relation, after any status but `actual`: a query for `acquires` must not find a rumour."""
    marked = pc.binary_join_element_wise(edges["status"], edges["relation"], "_")
    return pc.if_else(pc.equal(edges["status"], "actual"), edges["relation"], marked)


def identifier(words: str) -> str:
    return re.sub(r"\W+", "_", words).strip("_") or "unnamed"


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times as ISO 8601 in UTC, and lists as JSON."""
    if pa.types.is_timestamp(column.type):
        plain = pc.replace_substring(column.cast(pa.timestamp("us")).cast(pa.string()), " ", "T")
        return pc.binary_join_element_wise(pc.replace_substring(plain, ".000000", ""), "Z", "")
    if pa.types.is_list(column.type):
        return pa.chunked_array([[json.dumps(items) if items else None for items in column.to_pylist()]], pa.string())
    return column.cast(pa.string())


def batches(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, BATCH) for start in range(0, len(table), BATCH))


def joined(*parts: str | pa.ChunkedArray) -> pa.ChunkedArray:
    """Row by row; a row with a null part is empty."""
    return pc.binary_join_element_wise(*parts, "").fill_null("")


def replaced(words: pa.ChunkedArray, escapes: dict[str, str]) -> pa.ChunkedArray:
    """Only the characters that occur are replaced, since each costs a pass over the column."""
    rare = pc.filter(words, pc.match_substring_regex(words, "[" + "".join(f"\\x{{{ord(c):x}}}" for c in escapes) + "]"))
    present = set("".join(rare.unique().to_pylist()))
    for character in (character for character in escapes if character in present):
        words = pc.replace_substring(words, character, escapes[character])
    return words


def write_rows(file: BinaryIO, rows: pa.ChunkedArray) -> None:
    file.writelines(np.asarray(rows.cast(pa.binary())))
