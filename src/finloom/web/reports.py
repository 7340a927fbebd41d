"""The reports that were saved in one folder. A caller picks one from the list, and never names a file."""

import hashlib
import html
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

HEAD = re.compile(rb'<meta name="generator" content="Finloom">\s*<title>(.*?)</title>', re.DOTALL)


def saved_reports(folder: Path) -> dict[Path, dict[str, Any]]:
    """The newest first."""
    reports: dict[Path, dict[str, Any]] = {}
    for path in folder.glob("*.htm*"):
        with suppress(OSError):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    found = HEAD.search(file.read(4096))
                if found:
                    reports[path] = {
                        "id": hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16],
                        "name": os.fsencode(path.name).decode(errors="replace"),
                        "title": html.unescape(found[1].decode(errors="replace")),
                        "saved_at": datetime.fromtimestamp(path.stat().st_mtime, UTC),
                    }
    return dict(sorted(reports.items(), key=lambda item: item[1]["saved_at"], reverse=True))
