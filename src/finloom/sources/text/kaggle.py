"""Kaggle's tweets about companies, whose tickers are in a `Company_Tweet.csv` beside them."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem
from finloom.sources.files import File
from finloom.sources.walk import Walk

COLUMNS = ("tweet_id", "post_date", "body")
TAGS = re.compile(r"company_tweet\.csv(\.\w+)?", re.IGNORECASE)


def _read_tags(file: File) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow import csv

    if TAGS.fullmatch(file.name):
        types = {"tweet_id": pa.int64(), "ticker_symbol": pa.string()}
        layout = csv.ParseOptions(delimiter=max(",;\t", key=file.head(None).partition("\n")[0].count))
        columns = csv.ConvertOptions(column_types=types, include_columns=list(types))
        try:
            yield (
                csv.read_csv(file.stream, parse_options=layout, convert_options=columns).drop_null().sort_by("tweet_id")
            )
        except pa.ArrowException as error:
            raise InputError(f"it is not a table of tweet_id and ticker_symbol ({error}).") from None


def tickers_by_tweet(file: File) -> tuple[Callable[[str], list[str]] | None, list[Problem]]:
    """Look up a tweet's tickers by its id. There are four million, so they are kept as sorted arrays."""
    home = next(path for path in Path(file.place).absolute().parents if path.exists())
    paths = [path for path in home.iterdir() if TAGS.fullmatch(path.name)] if home.is_dir() else [home]
    found = list(Walk(sorted(paths)).read(_read_tags)) if paths else []
    problems = [item for item in found if isinstance(item, Problem)]
    if (table := next((item for item in found if not isinstance(item, Problem)), None)) is None:
        return None, problems
    ids, tags = table["tweet_id"].to_numpy(), table["ticker_symbol"].combine_chunks().dictionary_encode()
    codes, symbols = tags.indices.to_numpy(), tags.dictionary.to_pylist()

    def tickers(number: str) -> list[str]:
        if not (number.isdecimal() and int(number) < 1 << 63):
            return []
        return [symbols[code] for code in codes[ids.searchsorted(int(number)) : ids.searchsorted(int(number), "right")]]

    return tickers, problems
