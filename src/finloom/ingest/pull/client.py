"""HTTP that keeps to a service's pace, tries again after a passing fault, and never holds an endless reply."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import NamedTuple

import httpx

from finloom.schema.errors import InputError

INTERVAL = 0.125  # seconds between requests: eight a second, where the SEC allows ten
TRIES, FIRST_WAIT, LONGEST_WAIT = 5, 1.0, 600.0
PASSING = (408, 429, 500, 502, 503, 504)
LARGEST = 1 << 30  # bytes, unpacked
PRODUCT = f"Finloom/{version('finloom')}"


class Unavailable(InputError):
    """The service refuses or does not answer, so asking it for anything else would only burden it."""


class Reply(NamedTuple):
    """`content` is None if it has not changed. `conditions` are the headers with which to ask that next time."""

    content: bytes | None
    conditions: dict[str, str]


def _retry_after(words: str) -> float:
    if words.strip().isdecimal():
        return float(words)
    try:
        at = parsedate_to_datetime(words)
    except ValueError:
        return 0.0
    return (at.replace(tzinfo=at.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


def _reply(response: httpx.Response) -> Reply:
    if response.status_code == 304:
        return Reply(None, {})
    if not response.is_success:
        refusal = Unavailable if response.status_code in (401, 403) else InputError
        raise refusal(f"the server answered {response.status_code} {response.reason_phrase}.")
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > LARGEST:
            raise InputError(f"it is over the limit of {LARGEST >> 20:,} MB.")
    names = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
    conditions = {ours: response.headers.get(theirs, "") for ours, theirs in names.items()}
    return Reply(bytes(content), {name: value for name, value in conditions.items() if value and value.isascii()})


class Client:
    def __init__(self) -> None:
        self._last = 0.0
        self._http = httpx.Client(timeout=30, follow_redirects=True, event_hooks={"request": [self._wait_turn]})

    def close(self) -> None:
        self._http.close()

    def _wait_turn(self, request: httpx.Request) -> None:
        time.sleep(max(0.0, self._last + INTERVAL - time.monotonic()))
        self._last = time.monotonic()

    def get(self, url: str, *, contact: str | None = None, conditions: Mapping[str, str] | None = None) -> Reply:
        headers = {"User-Agent": f"{contact} {PRODUCT}" if contact else PRODUCT, **(conditions or {})}
        for attempt in range(1, TRIES + 1):
            wait = FIRST_WAIT * 2 ** (attempt - 1)
            try:
                with self._http.stream("GET", url, headers=headers) as response:
                    if response.status_code not in PASSING:
                        return _reply(response)
                    fault = f"the server answered {response.status_code} {response.reason_phrase}"
                    wait = max(wait, _retry_after(response.headers.get("Retry-After", "")))
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
                raise InputError(f"it cannot be fetched ({error}).") from None
            except httpx.RequestError as error:
                fault = f"the connection failed ({error or type(error).__name__})"
            if wait > LONGEST_WAIT:
                raise Unavailable(f"{fault} and asks for a wait of {wait / 60:,.0f} minutes. Run it again then.")
            if attempt < TRIES:
                time.sleep(wait)
        raise Unavailable(f"{fault}, {TRIES} times. Run it again later: it goes on where it stopped.")
