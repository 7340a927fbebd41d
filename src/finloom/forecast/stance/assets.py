"""One name for an asset, however a post or a vendor writes it."""

import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache

from finloom.forecast.stance.phrases import packaged
from finloom.schema.names import ticker_key

_PAIRS = tomllib.loads(packaged("pairs.toml"))
SAME: dict[str, str] = _PAIRS["same"]
QUOTES = "|".join(_PAIRS["quotes"].split())
# Tickers of shares have up to five letters, so GBTC is no pair.
PAIR = re.compile(rf"(?:\w+:)?(?=.{{6}})(?P<base>[A-Z0-9]{{2,}})[-/_]?(?P<quote>{QUOTES})(?:\.P|\.X|=X|[-_.]?PERP)?")
COIN = re.compile(r"(?P<base>[A-Z0-9]+)\.X")
CASHTAG = re.compile(r"(?<![\w$])\$([A-Za-z]{1,12}(?:[./-](?:[A-CXx]|USDT?)\b)?)(?!\w)")


@lru_cache(maxsize=65_536)
def asset_key(ticker: str) -> str:
    """BTCUSD, BTC/USDT, BINANCE:BTCUSDT and BTC.X are BTC-USD. A share keeps its ticker."""
    key = ticker_key(ticker)
    if found := PAIR.fullmatch(key) or COIN.fullmatch(key):
        base, quote = found["base"], found.groupdict().get("quote", "USD")
        return f"{SAME.get(base, base)}-{SAME.get(quote, quote)}"
    return f"{SAME.get(key, key)}-USD" if key in _PAIRS["coins"] else key


def assets_of(tickers: Sequence[str], text: str) -> list[str]:
    """A document's tags or, if it has none, its cashtags."""
    return list(dict.fromkeys(map(asset_key, tickers if len(tickers) else CASHTAG.findall(text))))


def spellings(asset: str) -> list[str]:
    """The keys that a user's word may mean, likeliest first: ETH is a share, or else ether."""
    return [key := asset_key(asset), f"{key}-USD"]
