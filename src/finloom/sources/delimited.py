"""CSV and its relatives, whatever the delimiter, and with any title rows above the header."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from finloom.schema.inputs import Problem
from finloom.sources.columns import recognise
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import LONGEST_TEXT, Row

DELIMITERS = ",\t;|"
TITLE_ROWS = 20


def find_header(head: str, options: SourceOptions, title_rows: int = TITLE_ROWS) -> tuple[int, str] | None:
    """The index and delimiter of the first line that names the columns of a known kind."""
    for index, line in enumerate(islice(io.StringIO(head, newline=None), title_rows + 1)):
        splits = [(tuple(next(csv.reader([line], delimiter=delimiter), ())), delimiter) for delimiter in DELIMITERS]
        header, delimiter = max(splits, key=lambda split: len(split[0]))
        is_title = len(header) == 1 and any(
            d in later for later in head.splitlines()[index + 1 : index + 4] for d in "\t;"
        )
        if not is_title and recognise(header, options.columns, options.kind):
            return index, delimiter
    return None


def read_rows(file: File, options: SourceOptions) -> Iterator[Row | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_TEXT))
    head = file.head(options.encoding)
    skipped, delimiter = find_header(head, options) or (0, max(DELIMITERS, key=head.partition("\n")[0].count))
    # Tab-separated files are often written with no quoting at all, so a stray quote there is only a character.
    reader = csv.reader(
        islice(file.text(options.encoding), skipped, None), delimiter=delimiter, strict=delimiter != "\t"
    )
    header: list[str] = []
    while True:
        line = skipped + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            last = skipped + reader.line_num
            reach = f", which takes in the lines to {last}" if last > line else ""
            yield Problem(file.place, line, f"a quotation mark is unmatched{reach} ({error}).")
            continue
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if not header:
            header = cells
        elif any(cells[len(header) :]) or (len(cells) < len(header) and any(header[len(cells) :])):
            yield Problem(file.place, line, f"it has {len(cells)} fields where the header has {len(header)}.")
        else:
            yield Row(line, dict(zip(header, cells, strict=False)))
