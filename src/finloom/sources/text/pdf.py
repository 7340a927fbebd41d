"""The text layer of a PDF. The file's own dates say when it was made, not when it was public, and are not used."""

import re
from collections.abc import Iterator
from contextlib import closing
from statistics import quantiles

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked_text
from finloom.sources.text.content import whole_bytes
from finloom.sources.text.plain import finish

MOST_PAGES = 5000
FIGURE = r"[($€£-]*\d(?:[\d,.]*\d)?[)%]*"
TABLE_ROW = re.compile(rf"(?:^| ){FIGURE}(?: [$€£%])* {FIGURE}(?: ?%)?$")
PAGE_NUMBER = re.compile(r"(?:Page )?\d{1,4}(?: of \d+)?|- ?\d+ ?-")
DATE_AT_END = re.compile(r"\b\d\d? (?:19|20)\d\d$")
SOFT_HYPHEN = re.compile("[\x02\ufffe\xad]")  # PDFium's mark for a hyphen at the end of a line
FULL_LINE = 0.7  # of the usual width


def _paragraphs(pages: list[str]) -> str:
    """PDF has only lines. One that stops short ends a paragraph, and one that ends in figures is a row of a table."""
    lines = [" ".join(line.split()) for page in pages for line in SOFT_HYPHEN.sub("", page).splitlines()]
    lines = [line for line in lines if line and not PAGE_NUMBER.fullmatch(line)]
    width = quantiles(map(len, lines), n=10, method="inclusive")[-1] if len(lines) > 1 else 0
    pieces = []
    for line in lines:
        if TABLE_ROW.search(line[-80:]) and not DATE_AT_END.search(line):
            pieces.append("\n\n")
        else:
            pieces.append(line + ("\n" if len(line) >= FULL_LINE * width else "\n\n"))
    return re.sub(r"\n{3,}", "\n\n", "".join(pieces)).strip()


def read_pdf(file: File, options: SourceOptions) -> Iterator[Document | Problem]:
    import pypdfium2

    pages, scanned = [], 0
    try:
        with closing(pypdfium2.PdfDocument(whole_bytes(file, 500, "a PDF"))) as pdf:
            if len(pdf) > MOST_PAGES:
                raise InputError(f"it is over the limit of {MOST_PAGES:,} pages. Split it.")
            for page in pdf:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range())
                    scanned += not pages[-1].strip()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError("it needs a password. Save a copy without one.") from None
        raise InputError(f"it is not a PDF, or is damaged or cut short ({error})") from None
    remedy = "as in a scan. Run it through OCR first."
    if scanned == len(pages):
        raise InputError(f"its pages hold no text, {remedy}")
    if not (text := checked_text(_paragraphs(pages))):
        raise InputError("it holds only tables, which are not read from PDF.")
    yield finish(Document(text, file.name), file, options)
    if 2 * scanned > len(pages):
        yield Problem(file.place, None, f"{scanned:,} of its {len(pages):,} pages hold no text, {remedy}")
