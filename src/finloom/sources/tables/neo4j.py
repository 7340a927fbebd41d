"""Neo4j's JSON exports: APOC's lines of nodes and relationships, and the browser's list of records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from finloom.schema.inputs import Problem, Table
from finloom.schema.ontology import ontology
from finloom.sources.columns import WORDS, squeeze
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Block, Row
from finloom.sources.tables.companies import read_companies
from finloom.sources.tables.facts import RELATIONS, entity_type, read_facts
from finloom.sources.tables.sheet import Sheet

NAMES = ("name", "category", "title", "ticker", "symbol")
DETAILS = {
    "published_at": ("published_at", "announced_at", "date"),
    "valid_from": ("valid_from", "start_time", "start_date", "since"),
    "valid_to": ("valid_to", "end_time", "end_date", "until"),
    "status": ("status",),
}


class _Node(NamedTuple):
    name: str
    type: str | None
    ticker: str | None
    number: str


def _records(cells: dict[str, Any]) -> list[dict[str, Any]]:
    if cells.get("type") in ("node", "relationship"):
        return [cells]
    return [value for value in cells.values() if isinstance(value, dict) and "identity" in value]


def is_record(cells: dict[str, Any]) -> bool:
    return len(cells) < 8 and isinstance(cells.get("type", ""), str) and bool(_records(cells))


def _about(record: dict[str, Any]) -> dict[str, Any]:
    about = record.get("properties")
    return about if isinstance(about, dict) else {}


def _node(record: dict[str, Any]) -> _Node:
    """A node that has no name is called by its label and id."""
    about, labels = _about(record), record.get("labels")
    types = [entity_type(str(label)) for label in labels] if isinstance(labels, list) else []
    kind = next((kind for kind in types if kind in ontology().entity_types), types[0] if types else None)
    number = str(about.get("id", record.get("identity", record.get("id"))))
    name = next((about[key] for key in NAMES if about.get(key)), f"{kind} {number}")
    is_listed = kind not in ("person", "place", "product", "concept", "sector")
    return _Node(str(name), kind, (about.get("ticker") or about.get("symbol")) if is_listed else None, number)


def _told_apart(nodes: dict[str, _Node]) -> dict[str, _Node]:
    """Two people of one name are not one."""
    counts = Counter(name for name, _ in {(node.name, node.number) for node in nodes.values() if node.type == "person"})
    return {
        key: node._replace(name=f"{node.name} ({node.number})")
        if node.type == "person" and counts[node.name] > 1
        else node
        for key, node in nodes.items()
    }


def _fact(label: str, start: _Node, end: _Node) -> dict[str, Any]:
    """In the ontology's words and direction if its types allow; else as it is."""
    ways = WORDS["relationships"].get(label.casefold(), [[RELATIONS.get(squeeze(label)), False]])
    relation, ends = label, (start, end)
    for name, is_backward in reversed(ways):
        one, other = (end, start) if is_backward else (start, end)
        if name and ontology().relations[name].allows(one.type or "organization", other.type or "organization"):
            relation, ends = name, (one, other)
    cells: dict[str, Any] = {
        "relation": relation,
        "wording": label,
        "evidence": f"({start.name})-[:{label}]->({end.name})",
    }
    for side, node in zip(("subject", "object"), ends, strict=True):
        cells |= {side: node.name, f"{side}_type": node.type or "organization", f"{side}_ticker": node.ticker}
    return cells


def read_graph(file: File, rows: Iterable[Row | Block | Problem], options: SourceOptions) -> Iterator[Table | Problem]:
    """Nodes with a ticker also make a company list, with their SECTOR and INDUSTRY."""
    nodes: dict[str, _Node] = {}
    edges = []
    for row in rows:
        if not isinstance(row, Row) or not (records := _records(row.cells)):
            yield row if isinstance(row, Problem) else Problem(file.place, None, "a row is no node or relationship.")
            continue
        for record in records:
            if "start" in record:
                edges.append((row.number, record))
            else:
                nodes[str(record.get("identity", record.get("id")))] = _node(record)

    nodes = _told_apart(nodes)

    def end_of(end: Any) -> _Node | None:
        if not isinstance(end, dict):
            return nodes.get(str(end))
        return nodes.get(str(end.get("id"))) or (_node(end) if end.get("properties") else None)

    facts: list[Row] = []
    groups: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for number, edge in edges:
        label, start, end = str(edge.get("label") or edge.get("type")), end_of(edge["start"]), end_of(edge.get("end"))
        if not start or not end:
            yield Problem(file.place, number, "the relationship joins a node that the file does not have.")
            continue
        if start.ticker and label.casefold() in ("sector", "industry"):
            groups[start.ticker].setdefault(label.casefold(), end.name)
        about = _about(edge)
        details = {ours: about[name] for ours, names in DETAILS.items() for name in reversed(names) if name in about}
        for name in ("valid_from", "valid_to"):  # a bare year
            if str(details.get(name)).isdigit() and len(str(details[name])) == 4:
                details[name] = f"{details[name]}-12-31"
        facts.append(Row(number, _fact(label, start, end) | details))
    listed = [
        Row(
            None, {"ticker": node.ticker, "name": None if node.name == node.ticker else node.name} | groups[node.ticker]
        )
        for node in nodes.values()
        if node.ticker
    ]
    for kind, found in (("companies", listed), ("facts", facts)):
        if found:
            sheet = Sheet(file, kind, found, options)
            yield from read_companies(sheet) if kind == "companies" else read_facts(sheet, as_given=False)
            yield from sheet.problems
