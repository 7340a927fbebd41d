"""The folder of downloads, and its record of what was asked for and what has been ingested."""

import gzip
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from finloom.ingest.pull.client import Client
from finloom.schema.errors import InputError, StoreError
from finloom.schema.inputs import Problem


def safe_name(words: str) -> str:
    return quote(words, safe="")[:80].lstrip(".")


def _write(path: Path, content: bytes) -> None:
    """A file is there whole or not at all. Its draft is hidden, so no ingest would read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class Folder:
    """`wanted` gathers the files, new or not, that this pull is about."""

    def __init__(self, path: Path, today: date, progress: Callable[[str], None] | None) -> None:
        self.path, self._today, self._progress = path, today, progress
        self.wanted: dict[Path, None] = {}
        self.fetched: list[Path] = []
        self.problems: list[Problem] = []
        self.record: dict[str, Any] = {"asked": {}, "conditions": {}, "prices_from": {}, "ingested": []}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """One pull at a time, which also keeps two from doubling the rate of requests."""
        self.path.mkdir(parents=True, exist_ok=True)
        record = self.path / ".record.json"
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise StoreError(f"{self.path}: another pull is using this folder. Wait for it to end.") from None
        with lock:
            try:
                self.record |= json.loads(record.read_bytes()) if record.exists() else {}
            except (ValueError, TypeError):
                raise StoreError(f"{record}: it is damaged. Delete it; the downloads are kept.") from None
            try:
                yield
            finally:
                _write(record, json.dumps(self.record).encode())

    def save(self, path: Path, content: bytes) -> Path:
        _write(path, gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)
        self.fetched.append(path)
        self.wanted[path] = None
        if self._progress:
            self._progress(f"Fetched {len(self.fetched):,}: {path.relative_to(self.path)}")
        return path

    def versions(self, place: str) -> list[Path]:
        """The copies of something that changes, oldest first."""
        found = sorted((self.path / place).glob("[0-9]*"))
        self.wanted |= dict.fromkeys(found)
        return found

    def save_version(self, place: str, name: str, content: bytes) -> Path:
        """Its name has the day, at whose end whatever in it has no date of its own is known."""
        paths = (self.path / place / f"{self._today}_{number:04}_{name}" for number in count(1))
        return self.save(next(path for path in paths if not path.exists()), content)

    def refresh(
        self, client: Client, url: str, place: str, name: str, *, check: Callable[[bytes], Any], contact: str | None
    ) -> Any:
        """What `check` makes of a URL's content, which is saved only if `check` takes it and it has changed."""
        versions = self.versions(place)
        known = gzip.decompress(versions[-1].read_bytes()) if versions else None
        key = hashlib.sha256(url.encode()).hexdigest()[:16]
        reply = client.get(url, contact=contact, conditions=self.record["conditions"].get(key) if known else None)
        if (content := known if reply.content is None else reply.content) is None:
            raise InputError("the server sent nothing.")
        value = check(content)
        if content != known:
            self.save_version(place, f"{name}.gz", content)
        if reply.content is not None:
            self.record["conditions"][key] = reply.conditions
        return value
