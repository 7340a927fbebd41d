"""A store of each format must open, whole, in every later version. Never remake one: add the next format's beside it.

Each was made from the demo's sample, with one name linked and one fact rejected. Its `.json` holds what `contents`
gave in the version that wrote it.
"""

import hashlib
import json
import lzma
from pathlib import Path

import pytest

import finloom
from finloom.store.database import FORMAT_VERSION

FORMATS = Path(__file__).parent / "formats"
COLUMNS = {
    "facts": ["fact_id", "subject", "relation", "object", "status", "known_at", "evidence"],
    "documents": ["id", "text", "known_at"],
    "prices": ["ticker", "close", "known_at"],
    "fundamentals": ["ticker", "concept", "value", "known_at"],
    "companies": ["ticker", "name", "sector"],
}


def contents(store):
    """Each table's number of rows and a digest of them, whatever their order."""
    found = {}
    for table, columns in COLUMNS.items():
        rows = sorted(getattr(store, table)()[columns].map(str).to_numpy().tolist())
        found[table] = [len(rows), hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]]
    return found


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store_of_this_format_opens_whole_and_can_be_added_to(version, write):
    store = finloom.open(write("old.finloom", lzma.decompress((FORMATS / f"{version}.xz").read_bytes())))
    expected = json.loads((FORMATS / f"{version}.json").read_bytes())
    assert contents(store) == expected
    summary = store.ingest(write("a.jsonl", [{"text": "Marlow Corp has acquired Quill Inc.", "date": "2024-01-05"}]))
    assert len(store.facts()) == expected["facts"][0] + 1
    assert store.reread() == summary.stale_texts > 0
    assert len(store.documents()) == expected["documents"][0] + 1
