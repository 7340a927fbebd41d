"""The research sets of calls, which have a sentence a line and keep the company and day in a folder's name."""

import csv
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Turn
from finloom.schema.names import ticker_key
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.text.dating import assume_date
from finloom.sources.text.plain import file_text
from finloom.sources.text.settings import WORDS
from finloom.sources.times import date_in_path

MAEC = re.compile(r"(?P<day>(?:19|20)\d{6})_(?P<ticker>[A-Z][A-Za-z.-]{0,7})")
BY_COMPANY = re.compile(r"(?P<company>.*[A-Za-z].*)_(?P<day>(?:19|20)\d{6})")
ECTSUM = re.compile(r"(?P<ticker>[A-Z][A-Z.-]{0,7})_q[1-4]_\d{4}\.txt")
OPENING, HAND_OVER = (re.compile("|".join(WORDS["calls"][name]), re.IGNORECASE) for name in ("openings", "hand_overs"))
AUDIO = (".mp3", ".wav", ".m4a", ".flac", ".ogg")


def _paragraphs(lines: list[str]) -> str:
    """Many lines have no full stop, so only a blank line keeps them apart."""
    return "\n\n".join(filter(None, map(str.strip, lines)))


def _spoken(table: str) -> tuple[str, tuple[Turn, ...]]:
    """MAEC's `Person,Sentence`. Its speakers are anonymous, so their roles are not known."""
    lines = table.splitlines(keepends=True)
    try:
        rows = [
            row for row in csv.reader(lines[1:], delimiter=max(",;\t", key=lines[0].count)) if "".join(row[1:]).strip()
        ]
    except csv.Error as error:
        raise InputError(f"it is not a table of speakers and sentences ({error}).") from None
    speeches, turns, start = [], [], 0
    # Many of these calls lack their first part, and begin among the answers.
    has_opening = OPENING.search(" ".join(row[1] for row in rows[:5]))
    section: Literal["presentation", "questions"] = "presentation" if has_opening else "questions"
    for speaker, sentences in groupby(rows, key=lambda row: row[0].strip()):
        speeches.append(_paragraphs([",".join(row[1:]) for row in sentences]))
        turns.append(Turn(start, start + len(speeches[-1]), speaker or None, None, None, section))
        section = "questions" if len(turns) > 1 and HAND_OVER.search(speeches[-1][-300:]) else section
        start += len(speeches[-1]) + 2
    if not speeches:
        raise InputError("it has no text.")
    return "\n\n".join(speeches), tuple(turns)


def read_call_folder(file: File, options: SourceOptions) -> Iterator[Document]:
    content = file_text(file, options)
    text, turns = _spoken(content) if file.suffix == ".csv" else (_paragraphs(content.splitlines()), ())
    document = Document(text, "maec", id=file.folder, genre="call", turns=turns)
    if named := MAEC.fullmatch(file.folder):
        document.tickers = (ticker_key(named["ticker"]),)
    else:
        named = BY_COMPANY.fullmatch(file.folder)
        assert named
        document.source, document.company = "ec", named["company"]
        document.turns = turns or (Turn(0, len(text), None, named["company"], "executive", "presentation"),)
    yield assume_date(document, path=date_in_path(named["day"]), line=None)


def read_ectsum(file: File, options: SourceOptions) -> Iterator[Document]:
    """The name gives a fiscal quarter, which says too little about the day of the call to date it."""
    text, name = _paragraphs(file_text(file, options).splitlines()), file.name.removesuffix(".txt")
    yield Document(text, "ectsum", id=name, tickers=(ticker_key(name.partition("_")[0]),), genre="call")
