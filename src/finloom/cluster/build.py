"""Tell one build of Finloom from another."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> bytes:
    """Of the code, its word lists and the card of the reader's model."""
    sources = sorted(Path(__file__).parents[1].rglob("*"))
    wanted = (path for path in sources if path.suffix in (".py", ".toml", ".sql") or path.name == "model.json")
    return hashlib.sha256(b"".join(path.read_bytes() for path in wanted)).digest()
