"""RSS and Atom feeds by their addresses."""

import hashlib
import json
from urllib.parse import urlsplit

from finloom.ingest.pull.client import Client
from finloom.ingest.pull.folder import Folder, safe_name
from finloom.schema.errors import InputError, UsageError
from finloom.sources.files import HEAD
from finloom.sources.text.feed import FEED


def host_name(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise UsageError(f"{url!r} is not an address that begins with http:// or https://.")


def is_sec(url: str) -> bool:
    return f".{host_name(url)}".endswith(".sec.gov")


def _check(content: bytes) -> None:
    if not FEED.match(content[:HEAD].decode(json.detect_encoding(content[:4]), "replace")):
        raise InputError("the reply is not an RSS or Atom feed.")


def pull_feed(client: Client, folder: Folder, url: str, contact: str | None) -> None:
    """Only the SEC is told who the user is."""
    # Letters only, as digits in a path could be taken for a date.
    mark = hashlib.sha256(url.encode()).hexdigest()[:12].translate(str.maketrans("0123456789", "ghijklmnop"))
    place = f"feeds/{safe_name(host_name(url))}-{mark}"
    folder.refresh(client, url, place, "feed.xml", check=_check, contact=contact if is_sec(url) else None)
