"""The tickers that a document is filed under."""

import re
from typing import Any

from finloom.schema.names import ticker_key
from finloom.sources.rows import as_words
from finloom.sources.text.settings import WORDS

TICKER_LIST = re.compile(r"[^,;|\[\]'\"]+")
NO_TICKER = ("N-A", "#N-A", "NULL", "NONE", "NAN", "-")  # NA is one
EXCHANGES: dict[str, list[str]] = WORDS["exchanges"]


def _ticker(words: str, market_zone: str) -> str:
    """NSE:TCS keeps its prefix in a store of New York, where TCS is another company."""
    exchange, colon, symbol = words.upper().partition(":")
    is_local = colon and any(exchange in EXCHANGES.get(zone, ()) for zone in (market_zone, "America/New_York"))
    return ticker_key(symbol if is_local else words)


def listed_tickers(value: Any, market_zone: str) -> tuple[str, ...]:
    if value is None:
        return ()
    listed = value if isinstance(value, list) else TICKER_LIST.findall(as_words(value) or "")
    tickers = (_ticker(words, market_zone) for item in listed if (words := as_words(item)))
    return tuple(dict.fromkeys(ticker for ticker in tickers if ticker not in NO_TICKER))
