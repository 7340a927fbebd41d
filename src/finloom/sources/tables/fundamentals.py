"""Financial statements with a column for each concept, a row for each figure, or a column for each period."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Table
from finloom.schema.names import name_key
from finloom.sources.columns import WORDS, find_columns, squeeze
from finloom.sources.kinds import period_columns
from finloom.sources.tables import scales
from finloom.sources.tables.companies import read_cik
from finloom.sources.tables.periods import period_months
from finloom.sources.tables.sheet import Sheet

DIGIT = re.compile(r"\d")
NUMBER_LIKE = re.compile(r"[-+(−$€£¥₹\s]*[\d.][\d.,'’\s]*([eE][-+]?\d+)?[)\s$€£%a-zA-Z]{0,8}")
RANKS = {
    spelling: (id_, rank) for id_, spellings in WORDS["concepts"].items() for rank, spelling in enumerate(spellings)
}


@cache
def _own_words(name: str) -> str:
    name = WORDS["own_words"].get(name, name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", scales.IN_NAME.sub("", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def concepts(names: list[str]) -> dict[str, str]:
    """Where several names could be one concept, the best takes its id and the others keep their own words."""
    own = {name: _own_words(name) for name in names}
    best: dict[str, str] = {}
    for (concept, _), words in sorted(
        (RANKS[squeeze(words)], words) for words in own.values() if squeeze(words) in RANKS
    ):
        best.setdefault(concept, words)
    ids = {words: concept for concept, words in best.items()}
    return {name: ids.get(words, f"other_{words}" if words in best else words) for name, words in own.items()}


def _holds_numbers(column: pa.ChunkedArray) -> bool:
    """Whether most of the first cells with a digit in them are numbers, and not dates or codes."""
    if not pa.types.is_string(column.type) and not pa.types.is_large_string(column.type):
        return bool(
            pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
        )
    cells = (words for start in range(0, len(column), 64) for words in column.slice(start, 64).to_pylist())
    first = list(islice(filter(DIGIT.search, filter(None, cells)), 9))
    return bool(first) and 2 * sum(bool(NUMBER_LIKE.fullmatch(words.strip())) for words in first) >= len(first)


def _turn(sheet: Sheet, days: list[str]) -> None:
    """Make a statement with a column for each period into one with a row for each figure."""
    names = sheet.cells[0]
    sheet.stack(
        [{"concept": names, "period_end": pa.repeat(day, len(names)), "value": sheet.cells[day]} for day in days]
    )
    sheet.columns = find_columns(sheet.header, "fundamentals", {})
    sheet.notes.append("a column for each period")


def _end_to_end(columns: Iterable[pa.ChunkedArray]) -> pa.Array:
    return pa.concat_arrays([chunk for column in columns for chunk in getattr(column, "chunks", [column])])


def _keys(sheet: Sheet) -> dict[str, pa.Array]:
    keys = {"cik": sheet.convert("cik", read_cik, pa.int64()), "period_end": sheet.days("period_end")}
    keys["ticker"] = sheet.ticker_column("ticker") if "cik" in sheet.columns else sheet.tickers()
    keys |= sheet.stated("published_at")
    sheet.reject(pc.and_(pc.is_null(keys["ticker"]), pc.is_null(keys["cik"])), "it has no ticker.")
    sheet.require(keys, "period_end")
    early = pc.less(pc.cast(keys["stated_at"], pa.date32()), keys["period_end"])
    sheet.reject(early, "it is published before its period ends, which would be look-ahead.")
    return keys | {"months": period_months(sheet, keys), "currency": sheet.words("currency")}


def read_fundamentals(sheet: Sheet) -> Iterator[Table]:
    """One row a figure, in units. Columns of words, such as a name, are not concepts."""
    corner = ""
    if days := period_columns(sheet.header):
        corner = sheet.header[0]
        _turn(sheet, days)
    scale, share_scale = scales.of_file(sheet, corner)
    if {"concept", "value"} <= sheet.columns.keys():
        columns = ["value"]
        names, which = sheet.distinct("concept")
        sheet.require({"concept": sheet.words("concept")}, "concept")
        which = which.fill_null(0).to_numpy()
    else:
        names = columns = [
            name
            for name in sheet.others()
            if squeeze(name) not in WORDS["not_concepts"] and _holds_numbers(sheet.raw(name))
        ]
        which = np.arange(len(names)).repeat(len(sheet))
    if not names:
        if any(pc.any(pc.not_equal(sheet.raw(name).cast(pa.string()), "")).as_py() for name in sheet.others()):
            raise InputError("it has a period_end but no column of figures.")
        return
    keys, values = _keys(sheet), _end_to_end(sheet.numbers(columns).values())
    ids = concepts(names)
    row = np.tile(np.arange(len(sheet)), len(columns))
    # A figure's own heading comes first, then its row's unit, then the file's.
    by_name = np.array([scales.of_name(name, _own_words(name), share_scale) for name in names])[which]
    by_row = sheet.convert("unit", scales.of_unit, pa.float64()).fill_null(scale).to_numpy()[row]
    factors = np.where(by_name > 0, by_name, by_row)
    if (factors > 1).any():  # a cell such as 1.2B has its own scale
        cells = _end_to_end(sheet.raw(name).cast(pa.string()) for name in columns)
        factors[pc.match_substring_regex(cells, r"[KMBT%]\W*$").fill_null(False).to_numpy(zero_copy_only=False)] = 1
    is_marked = sheet.words("adds_up").is_valid().to_numpy(zero_copy_only=False)
    figures = {
        **{name: column.take(row) for name, column in keys.items()},
        "concept": pa.array([ids[name] for name in names]).take(which),
        "value": pc.if_else(factors > 1, pc.round(pc.multiply(values, factors), 2), values),
        "adds_up": np.array([ids[name] in WORDS["additive"] for name in names])[which] | is_marked[row],
    }
    is_kept = sheet.kept()[row] & values.is_valid().to_numpy(zero_copy_only=False)
    yield sheet.table("fundamentals", pa.table(figures).filter(is_kept))
    if "name" in sheet.columns:
        named = sheet.finish(
            {"cik": keys["cik"], "name": sheet.words("name"), "key": sheet.convert("name", name_key, pa.string())}
        )
        yield Table("companies", named.drop_null().group_by(named.column_names).aggregate([]))
