"""Saved responses of the Twitter and StockTwits APIs, which wrap their posts, and a Twitter archive's `tweets.js`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Table
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row
from finloom.sources.text.content import whole_text
from finloom.sources.text.documents import read_documents
from finloom.sources.text.twitter import Json, dig, objects, page_tweets

ARCHIVE = re.compile(r"\s*window\.YTD\.tweets?\.part\d+\s*=")
WRAPPER = re.compile(r'"(?:statuses|messages|data|tweet|message)"\s*:\s*(?:\[\s*)?\{')
POST = re.compile(r'"(?:text|full_text|body)"\s*:\s*"')
EMPTY = re.compile(r'"(?:statuses|messages)"\s*:\s*\[\s*\]|"result_count"\s*:\s*0\b')


def is_response(head: str) -> bool:
    """Whether the first post in some JSON stands inside a wrapper, or a response says that it has none."""
    post = POST.search(head)
    return bool(WRAPPER.search(head, 0, post.start()) if post else EMPTY.search(head))


def _posts(value: Json) -> list[Json]:
    if "text" in value or "full_text" in value or "body" in value:
        return [value]
    if value.get("data"):
        return list(page_tweets(value))
    for name in ("statuses", "messages", "tweet", "message"):
        if isinstance(value.get(name), dict | list):
            return objects(value[name])
    return [] if dig(value, "meta", "result_count") == 0 else [value]


def _values(file: File, options: SourceOptions) -> Iterator[tuple[int | None, Any]]:
    """The file's one value, or one a line with its number. What is not JSON is given as its error."""
    first, ends, _ = file.head(options.encoding).lstrip().partition("\n")
    if first.startswith("{") and not (ends and first.rstrip().endswith(("{", "[", ","))):
        texts: Any = ((n, line) for n, line in enumerate(file.text(options.encoding), 1) if line.strip())
    else:
        whole = whole_text(file, options, 1024, "one JSON value")
        texts = [(None, whole[start.end() :].rstrip("; \n") if (start := ARCHIVE.match(whole)) else whole)]
    for number, text in texts:
        try:
            yield number, json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            yield number, InputError(f"it is not valid JSON ({error}).")


def _rows(file: File, options: SourceOptions) -> Iterator[Row | Problem]:
    for line, value in _values(file, options):
        if isinstance(value, InputError):
            yield Problem(file.place, line, str(value))
        posts = (post for page in objects(value) for post in _posts(page))
        yield from (Row(line or number, post) for number, post in enumerate(posts, 1))


def read_responses(file: File, options: SourceOptions) -> Iterator[Document | Table | Problem]:
    return read_documents(file, _rows(file, options), options)
