"""Values as the page writes them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from finloom.api.plain import Row, rows_of

SCALES = ((1e12, "tn"), (1e9, "bn"), (1e6, "m"))
CONTEXT = 110
WEIGHED = re.compile(r"\[?(\w+)(?: ([+-][\d.e+-]+))?(?:\] |$)(.*)", re.DOTALL)
INITIALS = re.compile(r"\b(eps|ebitda|gdp|roe|roa)\b")


def _is_missing(value: object) -> bool:
    return value is pd.NaT or value is pd.NA or (isinstance(value, float) and value != value)


def rows(frame: pd.DataFrame) -> list[Row]:
    """Whatever is missing is None."""
    return [{name: None if _is_missing(value) else value for name, value in row.items()} for row in rows_of(frame)]


def words(identifier: str) -> str:
    """A relation or a concept."""
    return INITIALS.sub(lambda found: found[0].upper(), identifier.replace("_", " "))


def name_of(claim: Row, end: str) -> str:
    name: str = claim[end] or claim[f"{end}_id"]
    return words(name) if claim[f"{end}_type"] == "concept" else name


def sentence(claim: Row) -> str:
    """Any status but `actual` comes first, so that it cannot be cut off or overlooked."""
    status = "" if claim["status"] == "actual" else f"{claim['status'].capitalize()}: "
    return f"{status}{name_of(claim, 'subject')} {words(claim['relation'])} {name_of(claim, 'object')}"


def amount(value: float) -> str:
    for size, suffix in SCALES:
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def figure(stated: Mapping[str, Any]) -> str:
    ends = [stated["value"]] if stated.get("low") is None else [stated["low"], stated["high"]]
    number, unit = "–".join(map(amount, ends)), stated["unit"] or ""
    return {"change": "by ", "previous": "from "}.get(stated["role"], "") + (
        f"{number}%" if unit == "%" else f"{number} {unit}".strip()
    )


def weighed(line: str) -> tuple[str, str, str]:
    """The feature and its weight that a forecast's reason or evidence starts with, if any, and the rest."""
    found = WEIGHED.fullmatch(line)
    if not found:
        return "", "", line
    return re.sub(r" (\d+)$", r" \1d", words(found[1])), (found[2] or "").replace("-", "\N{MINUS SIGN}"), found[3]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def web_link(url: str | None) -> str | None:
    """A document's `url` is whatever its file said, and only a web address may become a link."""
    return url if url and re.match(r"https?://", url, re.IGNORECASE) else None


def unwrapped(text: str) -> str:
    """Line breaks that only wrap the text become spaces, and those between paragraphs stay."""
    return re.sub(r"\s*\n\s*", lambda gap: " " if gap[0] == "\n" else "\n", text)


def around(text: str | None, side: str) -> str:
    """The words just `before` or `after` a sentence."""
    text = unwrapped(text or "")
    if len(text) <= CONTEXT:
        return text
    return "… " + text[-CONTEXT:].partition(" ")[2] if side == "before" else text[:CONTEXT].rpartition(" ")[0] + " …"


def pieces(text: str, spans: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """The text cut at the ends of the spans, each piece with the roles of those that cover it.

    Offsets count Python's characters and a browser's do not, so the cutting is done here.
    """
    placed = [span for span in spans if span["start"] is not None]
    cuts = sorted({0, len(text), *(min(max(span[end], 0), len(text)) for span in placed for end in ("start", "end"))})
    for start, end in pairwise(cuts):
        roles = dict.fromkeys(span["role"] for span in placed if span["start"] <= start < span["end"])
        yield unwrapped(text[start:end]), " ".join(roles)
