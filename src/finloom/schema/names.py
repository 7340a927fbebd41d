"""The forms under which names and tickers are compared."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

from cleanco.termdata import terms_by_type

_WORDS = tomllib.loads(files("finloom.schema").joinpath("names.toml").read_text(encoding="utf-8"))
TRADE_WORDS, COMMON_WORDS = frozenset(_WORDS["trade_words"]), frozenset(_WORDS["common_words"])
SHARE_CLASS = re.compile(r"\(?\b(class|series|cl) [a-c]\b\)?|\(the\)|\.com\b|['’]s?(?!\w)|[.'’]")
CLASS_SUFFIX = re.compile(r"[./ ]([ABC])$")
PREFERRED = re.compile(r"(?<=[A-Z])(?:p|[$^]|[ /-]PR?[ -]?|\.PR\.?)([A-Z])$")  # .PA is Paris


@cache
def legal_forms() -> frozenset[str]:
    forms = {re.sub(r"[./]", "", term) for terms in terms_by_type.values() for term in terms}
    return frozenset(forms | {"and", "cos", "companies", "group", "holding", "holdings"})


@lru_cache(maxsize=262_144)
def name_key(name: str, entity_type: str = "organization") -> str:
    """A name without case, accents or punctuation and, for an organization, without its legal form."""
    if entity_type == "concept":
        return name.casefold()
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    words = re.findall(r"\w+", SHARE_CLASS.sub("", plain).replace("&", " and "))
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while entity_type == "organization" and len(words) > 1 and words[-1] in legal_forms():
        words.pop()
    return " ".join(words) or plain


@lru_cache(maxsize=65_536)
def ticker_key(ticker: str) -> str:
    """One spelling for a security: `$brk.b` and `BRK/B` are `BRK-B`. Exchange suffixes such as `.L` stay."""
    plain = PREFERRED.sub(r"-P\1", unicodedata.normalize("NFKC", ticker).strip().lstrip("$"))
    return CLASS_SUFFIX.sub(r"-\1", plain.upper())


def is_generic(key: str) -> bool:
    return key in TRADE_WORDS or key in COMMON_WORDS or key in legal_forms()


def short_key(key: str) -> str:
    """A listed name as people say it: "cisco" for "cisco systems". Only words of trade are dropped."""
    words = key.split()
    while len(words) > 1 and (words[-1] in TRADE_WORDS or words[-1] in legal_forms()):
        words.pop()
    return key if words[-1] in COMMON_WORDS else " ".join(words)
