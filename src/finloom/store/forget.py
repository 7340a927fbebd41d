"""Remove a source, and all that came from it alone."""

import os

from finloom.schema.errors import InputError
from finloom.store.database import Database
from finloom.store.writer import READ_TABLES, SOURCE_TABLES

UNDER_PATH = "path = $path OR starts_with(path, $path || '/') OR starts_with(path, $path || $separator)"
NAMED = """
    SELECT row_id FROM stored.sightings WHERE source = $name
    UNION SELECT row_id FROM stored.given_facts WHERE source = $name
"""
# A row that another file also gave stays.
ORPHANS = {
    **dict.fromkeys([*SOURCE_TABLES, "datings"], "row_id NOT IN (SELECT row_id FROM stored.origins)"),
    **dict.fromkeys([*READ_TABLES, "turns"], "text_id NOT IN (SELECT text_id FROM stored.sightings)"),
}


def forget(database: Database, source: str, *, dry_run: bool) -> dict[str, int]:
    """The rows removed from each table. `source` is a path that was ingested or, failing that, a source's name."""
    path = {"path": os.path.abspath(os.path.expanduser(source)), "separator": os.sep}
    ways = [
        (UNDER_PATH, path),
        (f"path = $name OR parse_filename(path) = $name OR row_id IN ({NAMED})", {"name": source}),
    ]
    with database.connect(write=True) as connection:

        def delete(table: str, where: str, values: dict[str, str] | None = None) -> int:
            return int(connection.execute(f"DELETE FROM stored.{table} WHERE {where}", values).fetchall()[0][0])

        if not source.strip() or not any(delete("origins", *way) for way in ways):
            raise InputError(f"Nothing in the store came from {source!r}. `finloom info --sources` lists the files.")
        removed = {
            table: delete(table, where)
            for table, where in sorted(ORPHANS.items(), key=lambda item: "text_id" in item[1])
        }
        delete(
            "origins", f"row_id NOT IN ({' UNION ALL '.join(f'SELECT row_id FROM stored.{t}' for t in SOURCE_TABLES)})"
        )
        if dry_run:
            connection.rollback()
            connection.begin()
    return {table: count for table, count in removed.items() if count and table in (*SOURCE_TABLES, "texts", "facts")}
