"""Tell a table's kind from its header and, where that is not enough, its file's name."""

import re
from collections.abc import Mapping
from functools import lru_cache

from finloom.sources.columns import SPELLINGS, WORDS, Header, find_columns, squeeze

# For each kind, the columns that it cannot do without. A bar separates alternatives.
NEEDS = {
    "documents": ["text|title"],
    "prices": ["date", "close|adj_close"],
    "fundamentals": ["period_end"],
    "earnings": ["date"],
    "dividends": ["date", "dividend"],
    "splits": ["date", "ratio|new_shares"],
    "macro": ["date"],
    "companies": ["ticker"],
    "renames": ["old_ticker", "new_ticker", "date"],
    "membership": ["ticker", "start_date"],
    "facts": ["subject", "relation", "object"],
}
FIGURES = frozenset(spelling for spellings in WORDS["concepts"].values() for spelling in spellings)
TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.=&/-]{0,13}")
DAY = re.compile(r"\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[./]\d\d?[./]\d{4}|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}")
DECIMAL = re.compile(r"\d*\.\d+")
HINT = re.compile(
    r"earning|dividend|split|macro|fred|(?P<index>member|constituent|index|s&?p ?\d00|nifty|ftse|russell)"
)
PLAIN_DATES = ("date", "datadate", "reportdate", "enddate", "end", "", "unnamed0")


def period_columns(header: Header) -> list[str]:
    """The dates that head a statement with a row for each concept; none in any other table."""
    days = [name for name in header[1:] if DAY.fullmatch(name.strip())]
    others = {squeeze(name) for name in header[1:] if name not in days}
    return days if len(days) > 1 and others <= {"ttm", ""} and not DAY.fullmatch(header[0]) else []


def _is_wide(header: Header, date: str | None) -> bool:
    """Whether the columns beside the date are all tickers."""
    names = [name.strip() for name in header if name != date and name.strip()]
    known = {spelling for kind in SPELLINGS.values() for spellings in kind.values() for spelling in spellings}
    # Short words in lower case pass for tickers only if there are several and none has another meaning.
    are_lower = len(names) > 1 and all(n.islower() and len(n) <= 5 and squeeze(n) not in known for n in names)
    is_ticker = [bool(TICKER.fullmatch(n.upper() if are_lower else n)) and not DECIMAL.fullmatch(n) for n in names]
    return (
        date is not None
        and bool(names)
        and all(is_ticker)
        and sum(squeeze(n) in known for n in names) * 3 <= len(names)
    )


@lru_cache(maxsize=1024)
def _recognise(header: Header, overrides: tuple[tuple[str, str], ...], told: str | None, hint: str) -> str | None:
    has = {kind: find_columns(header, kind, dict(overrides)) for kind in SPELLINGS}
    fits = {kind: all(has[kind].keys() & need.split("|") for need in needs) for kind, needs in NEEDS.items()}
    names = {squeeze(name) for name in header}
    is_wide = _is_wide(header, has["prices"].get("date"))
    if period_columns(header) and told in (None, "fundamentals"):
        return "fundamentals"
    if told:
        is_named = told == "prices" and "date" in has["prices"] and "ticker" not in has["prices"] and len(header) > 1
        return told if fits[told] or is_named else None

    def spelt(kind: str, column: str) -> str:
        return squeeze(has[kind].get(column, "?"))

    # A company list may describe its companies, and posts may carry the day's price.
    is_prose = spelt("documents", "text") not in ("summary", "description") or "text" in dict(overrides)
    listed = has["companies"].keys()
    is_list = listed & {"cik", "sector", "industry"} or ("name" in listed and "title" not in has["documents"])
    is_dated = "published_at" in has["documents"]
    is_bars = fits["prices"] and bool(spelt("prices", "date"))
    has_figures = bool(names & (FIGURES - {"eps"})) or {"concept", "value"} <= has["fundamentals"].keys()
    is_priced = spelt("prices", "close") in ("price", "last") and "adj_close" not in has["prices"]
    if is_priced and names & {"side", "quantity", "qty"}:  # trades
        return None
    is_members = fits["membership"] and (hint == "index" or "index" in has["membership"] or not is_list)
    # FRED's older files head their dates DATE, and its ids are longer than tickers or have digits.
    is_fred = header[:1] == ("DATE",) and (len(header) == 2 or any(re.fullmatch(r"\w{6,}|\w*\d\w*", n) for n in header))
    is_series = 2 * len(names & WORDS["series"].keys()) >= len(header) - 1 > 0 or "observationdate" in names
    # In order. Each kind must also have the columns that it needs.
    signs = [
        ("facts", True),
        ("documents", "text" in has["documents"] and is_prose),
        ("renames", True),
        ("earnings", has["earnings"].keys() & {"eps_estimate", "announced_at"} and not is_bars),
        ("fundamentals", spelt("fundamentals", "period_end") not in PLAIN_DATES),
        ("companies", is_list and not is_dated and not is_members),
        ("documents", spelt("documents", "title").startswith("headline")),
        ("fundamentals", has_figures and is_priced),
        ("prices", True),
        ("fundamentals", has_figures and not is_wide),
        ("documents", True),
        ("earnings", spelt("earnings", "date") == "earningsdate" or "eps" in has["earnings"] or hint == "earning"),
        ("earnings", spelt("earnings", "release_time") == "releasetime"),
        ("dividends", spelt("dividends", "dividend") != "amount" or hint == "dividend" or "exdate" in names),
        ("splits", spelt("splits", "ratio") not in ("ratio", "factor") or hint == "split" or "ticker" in has["splits"]),
        ("membership", is_members),
        ("macro", "value" in has["macro"] and "ticker" not in has["companies"]),
        ("macro", is_series or (is_fred and is_wide) or hint in ("macro", "fred")),
        ("macro", names & WORDS["series"].keys() and not is_wide),
        ("companies", len(header) == 1 or listed & {"valid_from", "valid_to"}),
    ]
    return next((kind for kind, sign in signs if sign and fits[kind]), "prices" if is_wide else None)


def recognise(header: Header, overrides: Mapping[str, str], told: str | None = None, name: str = "") -> str | None:
    """The kind of table that has this header; if the kind is `told`, that one if the header can be its."""
    hint = HINT.search(name.casefold())
    return _recognise(header, tuple(overrides.items()), told, (hint.lastgroup or hint[0]) if hint else "")
