"""GraphML, for Gephi, Cytoscape, yEd and NetworkX."""

from pathlib import Path

import pyarrow as pa

from finloom.graph.export.contents import UNRESERVED, Contents, as_text, batches, joined, labels, replaced, write_rows

TYPES = {"int64": "long", "double": "double", "bool": "boolean"}
# XML 1.0 cannot hold most control characters even as references, so they become Unicode's pictures of themselves.
ESCAPES = {
    **{character: f"&#{ord(character)};" for character in '&<>"\t\n\r'},
    **{chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n\r"},
    **dict.fromkeys("\ufffe\uffff", "\ufffd"),
}
HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'


def _escaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return replaced(as_text(column), ESCAPES)


def write_graphml(contents: Contents, path: Path) -> None:
    nodes = contents.nodes.append_column("label", contents.nodes["name"])
    edges = contents.bare_edges().rename_columns(UNRESERVED).append_column("label", labels(contents.edges))
    elements = {"node": (nodes, {"id": "id"}), "edge": (edges, {"subject_id": "source", "object_id": "target"})}
    with path.open("wb") as file:
        file.write(HEAD.encode())
        for tag, (table, ends) in elements.items():
            for field in table.drop_columns(list(ends)).schema:
                about = f'attr.name="{field.name}" attr.type="{TYPES.get(str(field.type), "string")}"'
                file.write(f'<key id="{tag}_{field.name}" for="{tag}" {about}/>\n'.encode())
        file.write(b'<graph edgedefault="directed">\n')
        for tag, (table, ends) in elements.items():
            for rows in batches(table):
                attributes = [joined(f' {name}="', _escaped(rows[column]), '"') for column, name in ends.items()]
                data = [
                    joined(f'<data key="{tag}_{name}">', _escaped(rows[name]), "</data>")
                    for name in rows.column_names
                    if name not in ends
                ]
                write_rows(file, joined(f"<{tag}", *attributes, ">", *data, f"</{tag}>\n"))
        file.write(b"</graph>\n</graphml>\n")
