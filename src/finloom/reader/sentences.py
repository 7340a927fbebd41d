"""Cut a text into the sentences that the model reads, with what would distract it blanked out in place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sentencex import get_sentence_boundaries

from finloom.reader.dates import DateWords, find_dates
from finloom.reader.figures import find_figures
from finloom.reader.lexicon import LEXICON, any_of
from finloom.schema.records import Figure

LONGEST = 500  # characters; a longer sentence is read in pieces
EXCHANGES = "(?i:" + "|".join(LEXICON["exchanges"]) + ")"
SYMBOL = r"[A-Z][A-Z0-9]{0,6}(?:[.\-/]?[A-Za-z]{1,2})?"
TICKER_MARK = re.compile(
    rf"""<[ ]?(?P<code>[A-Z0-9]{{1,7}}[a-z]?(?:\.[A-Z]{{1,2}})?|[A-Z]\w{{1,6}}\.[A-Z][A-Za-z]?)>
      |\([ ]?(?:{EXCHANGES.replace(" ", "[ ]")}[ ]?:[ ]?|\$)(?P<listed>{SYMBOL})(?:[,;][^()]{{0,60}})?[ ]?\)
      |\([ ]?["“]?(?P<bare>[A-Z][A-Z&]{{0,6}}(?:[.\-/][A-Z])?)["”]?[ ]?\)""",
    re.VERBOSE,
)
NOISE = re.compile(
    r"https?://\S+|^RT @\w+:|[\x00-\x1f\x7f-\xa0<>\u2000-\u200f\u2028\u2029\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]"
)
PARAGRAPH = re.compile(r"\n[ \t\r]*\n|\n(?= {2,}|\t|[-*•] )|(?<=[.!?\"”])[ \r]*\n(?=[A-Z\"“][a-z ])")
TABLE_CELL = re.compile(r"\S(?: {3,}|\t|\.{4,})[-+$(]? *\d| vs\b")
LOWER_CASE_WORD = re.compile(r"\b[a-z]{3,}")
BREAK = re.compile(r".*[;:] |.*, |.*\s", re.DOTALL)
FIRST_PERSON = any_of(form for word in LEXICON["first_person"] for form in (word, word.title()))
INFORMAL = re.compile(rf"\b{FIRST_PERSON}(?![\w.-]\w|\w)|(?<!\w)[$#@][A-Za-z]")  # speech, or a post's tags


class Sentence(NamedTuple):
    """`words` has the length of the text from `start` on, so offsets in it need only be shifted."""

    start: int
    words: str


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def blank_out(text: str) -> str:
    """Replace links, emoji, line breaks and bracketed tickers by as many spaces."""
    return NOISE.sub(_blank, TICKER_MARK.sub(_blank, text) if "(" in text or "<" in text else text)


def _is_table(paragraph: str) -> bool:
    cells = len(TABLE_CELL.findall(paragraph))
    return cells > 0 and len(LOWER_CASE_WORD.findall(paragraph)) < 6 * cells and not paragraph.rstrip().endswith(".")


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for match in PARAGRAPH.finditer(text):
        yield start, match.start()
        start = match.end()
    yield start, len(text)


def split_sentences(text: str) -> list[Sentence]:
    """The sentences of a text, to its end. Rows of tables are left out."""
    clean = blank_out(text)
    sentences = []
    for first, last in _paragraphs(text):
        if (first or "\n" in text[:last]) and _is_table(text[first:last]):
            continue
        for bounds in get_sentence_boundaries("en", clean[first:last]):
            start, end = first + bounds["start_index"], first + bounds["end_index"]
            while start < end:
                stop = end
                if end - start > LONGEST:
                    cut = BREAK.match(clean, start + LONGEST // 2, start + LONGEST)
                    stop = cut.end() if cut else start + LONGEST
                words = clean[start:stop].lstrip()
                if len(words.rstrip()) > 1:
                    sentences.append(Sentence(stop - len(words), words.rstrip()))
                start = stop
    return sentences


def find_quantities(words: str) -> tuple[list[Figure], list[DateWords]]:
    """A sentence's figures and dates, which never overlap."""
    lowered = words.replace("İ", "I").lower()  # the one letter whose lower case is longer
    dates = find_dates(words, lowered)
    for start, end, _ in dates:
        lowered = lowered[:start] + "#" * (end - start) + lowered[end:]
    return find_figures(lowered), dates
