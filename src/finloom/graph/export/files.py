"""Choose the files of an export, and write them whole or not at all."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from finloom.graph.export import tables
from finloom.graph.export.contents import Contents
from finloom.graph.export.graphml import write_graphml
from finloom.graph.export.rdf import write_turtle
from finloom.schema.errors import InputError, UsageError, check_choice
from finloom.store.network import facts_known_later
from finloom.store.view import View

log = logging.getLogger("finloom")

Writer = Callable[[Contents, Path], None]

FORMATS = ("parquet", "csv", "graphml", "neo4j", "rdf")
SUFFIXES = {".parquet": "parquet", ".csv": "csv", ".graphml": "graphml", ".ttl": "rdf"}
ONE_FILE: dict[str, Writer] = {
    "parquet": lambda contents, path: tables.write_parquet(contents.edges, path),
    "csv": lambda contents, path: tables.write_csv(contents.edges, path),
    "graphml": write_graphml,
    "rdf": write_turtle,
}
FOLDERS: dict[str, dict[str, Writer]] = {
    "parquet": {
        "nodes.parquet": lambda contents, path: tables.write_parquet(contents.nodes, path),
        "edges.parquet": ONE_FILE["parquet"],
    },
    "csv": {"nodes.csv": lambda contents, path: tables.write_csv(contents.nodes, path), "edges.csv": ONE_FILE["csv"]},
    "neo4j": {
        "nodes.csv": lambda contents, path: tables.write_csv(tables.neo4j_nodes(contents), path),
        "relationships.csv": lambda contents, path: tables.write_csv(tables.neo4j_relationships(contents), path),
    },
}


def _writers(path: Path, form: str | None) -> dict[Path, Writer]:
    implied = SUFFIXES.get(path.suffix.lower())
    if not (form := form or implied):
        raise UsageError(f"{path}: end the name in {', '.join(SUFFIXES)}, or pass --format: {', '.join(FORMATS)}.")
    check_choice("format", form, FORMATS)
    if form == "rdf" and path.suffix.lower() in (".nt", ".rdf", ".xml", ".owl", ".jsonld"):
        raise UsageError(f"{path}: RDF is written as Turtle. End the name in .ttl.")
    if implied not in (None, form):
        raise UsageError(f"{path}: that name is for {implied}, not {form}." + " Name a folder." * (form == "neo4j"))
    if implied or form not in FOLDERS:
        return {path: ONE_FILE[form]}
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, and this export needs a folder.")
    return {path / name: writer for name, writer in FOLDERS[form].items()}


def _is_store(path: Path, store: Path) -> bool:
    """This store or a file that goes with it, or any other store, whatever its name."""
    if path.suffix == ".finloom" or path.resolve() in [Path(f"{store}{end}") for end in ("", ".lock", ".wal")]:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def saver(
    target: str | os.PathLike[str], form: str | None, view: View, overwrite: bool
) -> Callable[[Contents], list[Path]]:
    """A function that writes the export and returns its files. A bad path is refused now, before the work."""
    writers = _writers(target := Path(target).expanduser(), form)
    for path in (target, *writers):
        if _is_store(path, view.database.path):
            raise InputError(f"{path}: that is the place of a store. Export to another name.")
    if not target.parent.is_dir():
        raise InputError(f"{target}: there is no folder {target.parent}.")
    for path in writers:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file. Give the name of the file to write.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} already exists. Pass --overwrite, or give another name.")

    def save(contents: Contents) -> list[Path]:
        folder = next(iter(writers)).parent
        folder.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".finloom-", dir=folder) as drafts:
            for path, write in writers.items():
                write(contents, Path(drafts, path.name))
            files = [Path(drafts, path.name).replace(path) for path in writers]
        kind = "facts" if contents.is_history else "edges"
        log.warning(f"Wrote {len(contents.nodes):,} entities and {len(contents.edges):,} {kind} to {target}.")
        if not len(contents.edges) and (later := facts_known_later(view, None)):
            log.warning(f"Facts that are known only later: {later:,}.")
        return files

    return save
