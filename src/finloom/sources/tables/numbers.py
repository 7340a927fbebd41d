"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from finloom.schema.errors import InputError

DECORATION = re.compile(r"[\s$€£¥₹'’]|^(?:Rs\.?|USD|EUR|GBP|INR)|(?:USD|EUR|GBP|INR)$")
POINT = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})?(\.\d*)?([eE][-+]?\d+)?")
COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?([eE][-+]?\d+)?")
LARGEST = 1e30  # no figure is larger, and sums and products of these cannot overflow
ENDINGS = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12, "%": 1.0}


def _bare(words: str) -> tuple[str, float]:
    """The digits with their sign, and what a letter after them multiplies them by."""
    bare = re.sub(r"^\((.*)\)$", r"-\1", DECORATION.sub("", words).replace("−", "-"))
    return (bare[:-1], ENDINGS[bare[-1]]) if bare[-1:] in ENDINGS else (bare, 1.0)


def has_decimal_comma(cells: Iterable[str]) -> bool:
    seen = [_bare(words)[0] for words in cells]
    votes = sum(bool(COMMA.fullmatch(words)) - bool(POINT.fullmatch(words)) for words in seen)
    # One comma before three digits, as in 1,234, fits both; several, as in 1,234,567, fit only the point.
    if not votes and (unclear := next((words for words in seen if "," in words and POINT.fullmatch(words)), None)):
        raise InputError(f"the comma in {unclear} could mark thousands or decimals. Save it with decimal points.")
    return votes > 0


def read_number(words: str, decimal_comma: bool = False) -> float:
    bare, scale = _bare(words)
    try:
        value = float(bare.replace(".", "").replace(",", ".") if decimal_comma else bare.replace(",", ""))
    except ValueError:
        value = math.nan
    if not ((COMMA if decimal_comma else POINT).fullmatch(bare) and abs(value) < LARGEST):
        raise InputError(f"{words[:40]!r} is not a number.")
    return value * scale
