"""STOCKnowledge's sector files: a GICS code, its name and any number of tickers on each line."""

from collections import defaultdict
from collections.abc import Iterator

from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row

HEADER = "sector\tdescription\tnode_list"
LEVELS = {2: "sector", 6: "industry"}  # by the digits in the code


def read_rows(file: File, options: SourceOptions) -> Iterator[Row]:
    companies: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for line in file.text(options.encoding):
        code, *rest = line.strip().split("\t")
        if code.isdigit() and len(code) in LEVELS:
            for ticker in rest[1:]:
                companies[ticker][LEVELS[len(code)]] = rest[0]
    for ticker, groups in companies.items():
        yield Row(None, {"ticker": ticker, "sector": None, "industry": None} | groups)
