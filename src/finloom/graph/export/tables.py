"""Parquet, CSV, and the CSV that `neo4j-admin database import` takes."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from finloom.graph.export.contents import Contents, as_text, each_distinct, identifier, labels
from finloom.schema.spreadsheets import FORMULA_STARTS

NEO4J_TYPES = {"int64": ":long", "double": ":double", "bool": ":boolean", "date32[day]": ":date"}


def write_parquet(table: pa.Table, path: Path) -> None:
    parquet.write_table(table, path, compression="zstd")


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if pa.types.is_timestamp(column.type) or pa.types.is_list(column.type):
        return as_text(column)
    if not pa.types.is_string(column.type):
        return column
    is_formula = pc.is_in(pc.utf8_slice_codeunits(column, 0, 1), pa.array(FORMULA_STARTS))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", column, ""), column)


def write_csv(table: pa.Table, path: Path) -> None:
    csv.write_csv(pa.table(list(map(_cells, table.columns)), table.column_names), path)


def _typed(table: pa.Table, special: dict[str, str]) -> pa.Table:
    def heading(field: pa.Field) -> str:
        kind = ":datetime" if pa.types.is_timestamp(field.type) else NEO4J_TYPES.get(str(field.type), "")
        return special.get(field.name, field.name + kind)

    return table.rename_columns(list(map(heading, table.schema)))


def neo4j_nodes(contents: Contents) -> pa.Table:
    kinds = each_distinct(contents.nodes["type"], lambda kind: "Entity;" + identifier(kind).title().replace("_", ""))
    return _typed(contents.nodes.append_column(":LABEL", kinds.fill_null("Entity")), {"id": "id:ID"})


def neo4j_relationships(contents: Contents) -> pa.Table:
    edges = contents.bare_edges().append_column(
        ":TYPE", each_distinct(labels(contents.edges), lambda label: identifier(label).upper())
    )
    return _typed(edges, {"subject_id": ":START_ID", "object_id": ":END_ID"})
