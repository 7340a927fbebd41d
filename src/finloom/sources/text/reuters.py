"""The SGML files of Reuters-21578. They give no time zone."""

import html
import re
from collections.abc import Iterator

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Table
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row
from finloom.sources.text.documents import read_documents

# Junk may follow the time, and a garbled time leaves only the day.
DATE = re.compile(r"<DATE>\s*(\d+-\w{3}-\d{4}(?:\s+[0-2]\d:[0-5]\d:[0-5]\d(?:\.\d+)?)?)")
PARTS = {name: re.compile(rf"<{name}\b[^>]*>(.*?)</{name}>", re.DOTALL) for name in ("TITLE", "BODY", "TEXT", "AUTHOR")}
CONTROL = re.compile(r"&#(?:[12]?\d|3[01]|127);")
SIGN_OFF = re.compile(r"\s+reuter\s*$", re.IGNORECASE)


def _part(name: str, story: str) -> str:
    found = PARTS[name].search(story)
    return SIGN_OFF.sub("", html.unescape(CONTROL.sub("", found[1]))).strip() if found else ""


def _story(line: int, story: str) -> Row:
    date, number = DATE.search(story), re.search(r'NEWID="(\d+)"', story)
    title = _part("TITLE", story)
    cells = {
        "id": number and number[1],
        "published_at": date and date[1],
        "title": title,
        "text": _part("BODY" if title or "<BODY>" in story else "TEXT", story) or "\n",  # one story is blank
        "author": _part("AUTHOR", story),
    }
    return Row(line, cells | {"source": "reuters", "genre": "news"})


def _stories(file: File, options: SourceOptions) -> Iterator[Row | Problem]:
    lines: list[str] = []
    first = 0
    for number, line in enumerate(file.text(options.encoding or "latin-1"), 1):
        if line.lstrip().startswith("<REUTERS"):
            if lines:
                yield Problem(file.place, first, "the story has no closing </REUTERS>.")
            lines, first = [line], number
        elif lines:
            lines.append(line)
        if lines and "</REUTERS>" in line:
            yield _story(first, "".join(lines))
            lines = []
    if lines:
        yield Problem(file.place, first, "the story has no closing </REUTERS>.")
    if not first:
        raise InputError("it holds no <REUTERS> story, and no other SGML is read.")


def read_reuters(file: File, options: SourceOptions) -> Iterator[Document | Table | Problem]:
    return read_documents(file, _stories(file, options), options)
