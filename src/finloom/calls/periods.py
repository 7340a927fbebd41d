"""The quarter or year that a figure on a call is for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from finloom.calls.lines import Line
from finloom.calls.wording import WORDING, whole_words
from finloom.reader.dates import DateWords, find_dates

COMPARING = whole_words(WORDING["figures"]["comparing"])
UNNAMED = whole_words(f"(?P<{part}>{words})" for part, words in WORDING["periods"].items())
CLAUSE_END = re.compile(r"[,;]| and ")
QUARTER = re.compile(r"quarter|q\d|\dq")
FADING = 0.9  # of each vote for the call's quarter, against the vote before


class Period(NamedTuple):
    """`part` is Q1 to Q4, `quarter`, `next quarter`, FY, `next year`, H1, H2, YTD, `earlier` or `later`."""

    part: str
    year: int | None = None

    def __str__(self) -> str:
        return f"{self.part} {self.year}" if self.year else self.part

    @property
    def is_quarter(self) -> bool:
        return self.part[0] == "Q" or self.part.endswith("quarter")


class Mention(NamedTuple):
    start: int
    end: int
    period: Period


def _period(symbol: str) -> Period | None:
    length, end = symbol.split(":")
    if length in ("day", "1"):
        return None
    if end[0] == "@":
        names = ("FY", "next year") if length == "12" else ("quarter", "next quarter")
        return Period("earlier" if end[1] == "-" else names[end != "@0"])
    year, month = end.split("-")
    if year == "last":
        return Period("earlier")
    if length == "12":
        part = "FY"
    elif length == "3":
        part = f"Q{int(month[1:]) // 3}" if month[0] == "F" else "quarter"
    else:
        part = f"H{int(month[1:]) // 6}" if length == "6" and month[0] == "F" else "YTD"
    return Period(part, int(year) if year.isdigit() and part != "quarter" else None)


def mentions(lowered: str, dates: Sequence[DateWords]) -> Iterator[Mention]:
    """The periods that a sentence names, but for those that it compares with."""
    found = [Mention(start, end, period) for start, end, symbol in dates if (period := _period(symbol))]
    for match in UNNAMED.finditer(lowered):
        if not any(date.start < match.end() + 2 and match.start() < date.end + 2 for date in found):
            found.append(Mention(*match.span(), Period(str(match.lastgroup))))
    for mention in sorted(found):
        clause = max((end.end() for end in CLAUSE_END.finditer(lowered, 0, mention.start)), default=0)
        is_compared = COMPARING.search(lowered, max(clause, mention.start - 60), mention.start)
        if not (is_compared or lowered.startswith((" of last", " a year ago", " last year"), mention.end)):
            yield mention


def _quarters(words: str) -> list[int]:
    lowered = words.lower()
    named = mentions(lowered, find_dates(words, lowered)) if QUARTER.search(lowered) else ()
    return [int(period.part[1]) for _, _, period in named if period.part[0] == "Q"]


def reported_quarter(title: str | None, lines: Sequence[Line]) -> int | None:
    """The fiscal quarter that the call reports on: its title's, else the one that it names first and most.

    A quarter that is still ahead is a vote for the one before it.
    """
    if named := _quarters((title or "").replace("İ", "I")):
        return named[0]
    votes, weight = defaultdict[int, float](float), 1.0
    for line in lines:
        for quarter in _quarters(line.spoken)[:1]:
            is_ahead = line.looks_ahead and line.is_claim
            votes[(quarter - 2) % 4 + 1 if is_ahead else quarter] += weight / (1 + is_ahead)
            weight *= FADING
    second, most = sorted([0, 0, *votes.values()])[-2:]
    return max(votes, key=votes.__getitem__) if most > 1.2 * second else None


def compared_quarters(words: str) -> set[str]:
    """The quarters that a sentence names only to compare with."""
    periods = (_period(date.symbol) for date in find_dates(words, words.lower()))
    return {period.part for period in periods if period and period.part[0] == "Q"} - {f"Q{n}" for n in _quarters(words)}
