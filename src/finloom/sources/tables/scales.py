"""Whether a statement's figures are in thousands or millions."""

import re
from functools import cache

from finloom.sources.columns import WORDS
from finloom.sources.options import SCALES
from finloom.sources.tables.sheet import Sheet

ANY = "|".join(f"(?P<{name}>{words})" for name, words in WORDS["scales"].items())
CURRENCY = r"(?:usd|eur|gbp|inr|rs\.?|[$€£₹])"
IN_NAME = re.compile(
    rf"[ _(\[,]+(?:in[ _])?{CURRENCY}?[ _',]*(?:{ANY})(?:usd|eur)?(?![a-z\d])(?:[ _](?:of )?{CURRENCY})?[)\]]?",
    re.IGNORECASE,
)
# A lone letter in a title, as in "Form 10 K", is no scale unless a currency comes with it.
LETTER = re.compile(r"(?<![$€£₹])(?<!usd )(?<!eur )\b[kmb]\b", re.IGNORECASE)


def _named(words: str) -> float | None:
    found = IN_NAME.search(f" {words}")
    return SCALES[found.lastgroup] if found and found.lastgroup else None


def of_unit(words: str) -> float | None:
    return float(words) if re.fullmatch("1(000)*", words) else _named(words)


@cache
def of_name(name: str, own_words: str, share_scale: float) -> float:
    """0 where a figure's name leaves it to the row or the file."""
    if stated := _named(name):
        return stated
    if "%" in name or re.search(WORDS["unscaled"], own_words):
        return 1.0
    return share_scale if "shares" in own_words.split("_") else 0.0


def of_file(sheet: Sheet, corner: str) -> tuple[float, float]:
    """The scale of money, and that of shares where the title gives them another, or else 0."""
    clauses = re.split(r"[;\n]|except|, (?=\D)", LETTER.sub("", f"{sheet.title}\n{corner}").casefold())
    about_shares = [clause for clause in clauses if re.search(r"(?<!per[ -])share", clause)]
    money = next(filter(None, (_named(clause) for clause in clauses if clause not in about_shares)), None)
    shares = next(filter(None, map(_named, about_shares)), 1.0 if about_shares else 0.0)
    is_macrotrends = not set(sheet.header).isdisjoint(WORDS["macrotrends"])
    scale = money or (shares if shares > 1 else 1e6 if is_macrotrends else SCALES[sheet.options.scale or "units"])
    sheet.notes += [f"in {name}" for name, size in SCALES.items() if size == scale > 1]
    return scale, shares
