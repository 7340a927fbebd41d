"""What a reading depends on besides its text. The store keeps it with each text, to know which to read again."""

import hashlib
import json
from pathlib import Path

from finloom.schema.records import ReaderSettings

SHIPPED = Path(__file__).parent / "weights"
RULES_VERSION = 4  # raise it with any change to the rules or word lists that changes a reading


def reader_version(settings: ReaderSettings) -> str:
    parts = [str(RULES_VERSION), json.loads((SHIPPED / "model.json").read_bytes())["weights"]]
    if any(settings):
        parts.append(hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12])
    return "-".join(parts)
