"""Choose the reader of a text format from a file's name and first bytes."""

import logging
import os
import re
from collections.abc import Callable, Iterator

from finloom.schema.inputs import Document, Problem, Table
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.text import call_sets, feed, filing, kaggle, responses, stocktwits
from finloom.sources.text.page import read_page
from finloom.sources.text.pdf import read_pdf
from finloom.sources.text.plain import read_plain
from finloom.sources.text.reuters import read_reuters

log = logging.getLogger("finloom")

TextReader = Callable[[File, SourceOptions], Iterator[Document | Table | Problem]]
READERS: dict[str, TextReader] = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_page),
    **dict.fromkeys([".rss", ".atom", ".xml"], feed.read_feed),
    ".pdf": read_pdf,
    **dict.fromkeys([".sgm", ".sgml"], read_reuters),
    **dict.fromkeys([".text", ".md", ".vtt", ".srt"], read_plain),
}
TEXT_SUFFIXES = (".txt", *READERS)
PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*){0,9}<(?:!doctype html|html)\b", re.IGNORECASE | re.DOTALL)
FORM_INDEX = re.compile(r"\s*Description: +[^\n]*Index of EDGAR")
SAVED_WITH_PAGE = re.compile(r"(.*)_files[/\\]")


def _pass_over(file: File, options: SourceOptions) -> Iterator[Document]:
    """For what comes with texts and is none. A user who named the file itself is told."""
    if "/" not in file.trail:
        log.warning(f"{file.place}: passed over, as it only goes with other files and holds no text to read.")
    yield from ()


def _by_name(file: File, suffix: str) -> TextReader | None:
    name, folder = file.name.lower(), file.folder
    if name in ("text.txt", "text.csv", "features.csv") and (
        call_sets.MAEC.fullmatch(folder) or call_sets.BY_COMPANY.fullmatch(folder)
    ):
        if name == "text.csv" and "sentence" not in file.head(None).partition("\n")[0].lower():
            return None
        return _pass_over if name == "features.csv" else call_sets.read_call_folder
    if folder in ("ects", "gt_summaries") and call_sets.ECTSUM.fullmatch(file.name):
        return call_sets.read_ectsum if folder == "ects" else _pass_over
    if suffix in call_sets.AUDIO or kaggle.TAGS.fullmatch(name):
        return _pass_over
    # A browser saves a page's pictures, scripts and adverts in a folder named after it.
    page = SAVED_WITH_PAGE.match(file.place) if "_files" in file.trail else None
    return _pass_over if page and any(os.path.exists(page[1] + end) for end in (".html", ".htm")) else None


def _by_content(head: str, suffix: str) -> TextReader | None:
    start = head.lstrip()[:1]
    if start in ("{", "["):
        return responses.read_responses if responses.is_response(head) else None
    if filing.SUBMISSION.match(head):
        return filing.read_submission
    if start == "<" and READERS.get(suffix) is not read_reuters:
        if feed.FEED.match(head):
            return feed.read_feed
        return filing.read_filing if filing.is_filing(head) else read_page if PAGE.match(head) else None
    if head.startswith("%PDF-"):
        return read_pdf
    if head.startswith("window.YTD."):  # the rest of an archive is private messages, likes and settings
        return responses.read_responses if responses.ARCHIVE.match(head) else _pass_over
    if suffix in (".csv", ".tsv") and stocktwits.TAGGED.match(head):
        return stocktwits.read_tagged
    return _pass_over if FORM_INDEX.match(head) else None


def text_reader(file: File, options: SourceOptions) -> TextReader | None:
    """None for a table, and for a `.txt` that may be one: if it is not, `read_plain` reads it."""
    # Folders hold such lines of JSON by the hundred thousand, a few to a file.
    if options.kind not in (None, "documents") or file.stream.peek(1).startswith((b'{"text":', b'{"created_at":')):
        return None
    suffix = file.suffix
    return _by_name(file, suffix) or _by_content(file.head(options.encoding), suffix) or READERS.get(suffix)
