"""StockTwits messages, and tables of posts with no header that begin with the author's Bullish or Bearish tag."""

import csv
import html
import re
from collections.abc import Iterator

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked_text
from finloom.sources.text.dating import assume_date
from finloom.sources.text.tickers import listed_tickers
from finloom.sources.text.twitter import Json, dig, objects
from finloom.sources.times import date_in_path

TAGGED = re.compile(r'\s*"?(?i:bullish|bearish)"? *([,;\t|])(?!"?(?i:bullish|bearish|neutral)"?[,;\t|\r\n])')
CASHTAG = re.compile(r"(?<![\w$])\$([A-Za-z]{1,6}(?:\.[A-Za-z])?)(?![\w])")


def message_cells(message: Json) -> Json:
    """What a message's nested fields say, under Finloom's names for columns."""
    cells = {
        "ticker": [symbol.get("symbol") for symbol in objects(message.get("symbols"))],
        "label": dig(message, "entities", "sentiment", "basic") or dig(message, "sentiment", "name"),
        "author": dig(message, "user", "username"),
    }
    return {name: value for name, value in cells.items() if value}


def _post(cells: list[str], options: SourceOptions) -> Document:
    if len(cells) != 2:
        raise InputError("it is not a tag and a post.")
    label, text = (html.unescape(checked_text(cell)).strip() for cell in cells)
    tickers = listed_tickers(CASHTAG.findall(text), options.market_zone)
    return Document(text, "stocktwits", tickers=tickers, label=label, genre="post")


def read_tagged(file: File, options: SourceOptions) -> Iterator[Document | Problem]:
    start, day = TAGGED.match(file.head(options.encoding)), date_in_path(file.trail)
    delimiter = start[1] if start else ","
    rows = csv.reader(file.text(options.encoding), delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        line = rows.line_num + 1
        try:
            if cells := [cell for cell in next(rows) if cell.strip()]:
                yield assume_date(_post(cells, options), path=day, line=None)
        except StopIteration:
            return
        except csv.Error:
            yield Problem(file.place, line, f"a quotation mark is unmatched, up to row {rows.line_num}.")
        except InputError as error:
            yield Problem(file.place, line, str(error))
