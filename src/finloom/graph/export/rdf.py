"""RDF as Turtle, with schema.org's types. Each edge is a statement; only actual ones that hold are asserted."""

from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from finloom.graph.export.contents import Contents, as_text, batches, each_distinct, joined, replaced, write_rows

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "schema": "https://schema.org/",
    "finloom": "urn:finloom:",
}
CLASSES = {
    **{kind: kind.title() for kind in ("organization", "person", "place", "product")},
    **dict.fromkeys(("concept", "sector"), "DefinedTerm"),
}
PROPERTIES = {"works_for": "schema:worksFor", "operates_in": "schema:location"}
DATATYPES = {"int64": "integer", "double": "double", "bool": "boolean", "date32[day]": "date"}
ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", **{chr(code): f"\\u{code:04X}" for code in range(32) if code != 10}}


def _iris(kind: str, words: pa.ChunkedArray) -> pa.Array:
    return each_distinct(words, lambda word: f"<urn:finloom:{kind}:{quote(word, safe=':')}>")


def _literals(predicate: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    datatype = "dateTime" if pa.types.is_timestamp(column.type) else DATATYPES.get(str(column.type))
    return joined(f' ;\n  {predicate} "', replaced(as_text(column), ESCAPES), f'"^^xsd:{datatype}' if datatype else '"')


def _entities(nodes: pa.Table) -> pa.ChunkedArray:
    classes = each_distinct(nodes["type"], lambda kind: CLASSES.get(kind, "Thing")).fill_null("Thing")
    listed = pc.if_else(nodes["ticker"].is_valid(), ", schema:Corporation", "")
    named = {"schema:identifier": "id", "schema:name": "name", "schema:tickerSymbol": "ticker", "finloom:type": "type"}
    about = [_literals(predicate, nodes[column]) for predicate, column in named.items()]
    return joined(_iris("entity", nodes["id"]), " a schema:", classes, listed, *about, " .\n")


def _statements(edges: pa.Table, contents: Contents) -> pa.ChunkedArray:
    one, other = (_iris("entity", edges[f"{end}_id"]) for end in ("subject", "object"))
    relation = _iris("relation", edges["relation"])
    is_asserted = pc.and_(pc.equal(edges["status"], "actual"), not contents.is_history)
    is_mutual = pc.is_in(edges["relation"], pa.array(contents.symmetric, pa.string()))
    standard = pa.array(PROPERTIES.values()).take(pc.index_in(edges["relation"], pa.array(PROPERTIES)))
    triples = joined(
        joined(one, " ", relation, " ", other, " .\n"),
        joined(one, " ", standard, " ", other, " .\n"),
        pc.if_else(is_mutual, joined(other, " ", relation, " ", one, " .\n"), ""),
    )
    others = edges.drop_columns(["subject_id", "relation", "object_id"])
    return joined(
        pc.if_else(is_asserted, triples, ""),
        *("[] a rdf:Statement ; rdf:subject ", one, " ; rdf:predicate ", relation, " ; rdf:object ", other),
        *(_literals(f"finloom:{name}", others[name]) for name in others.column_names),
        " .\n",
    )


def write_turtle(contents: Contents, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(f"@prefix {prefix}: <{iri}> .\n".encode() for prefix, iri in PREFIXES.items())
        for nodes in batches(contents.nodes):
            write_rows(file, _entities(nodes))
        for edges in batches(contents.bare_edges()):
            write_rows(file, _statements(edges, contents))
