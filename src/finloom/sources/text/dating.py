"""When a text became public, from the several times that it may state. Where they differ, the latest holds."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Stamp
from finloom.sources.text.settings import WORDS
from finloom.sources.times import TimeReader

MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?i:[a-z]{0,6})\.?"
DAY = (
    rf"(?:{MONTH}\s\d\d?(?:st|nd|rd|th)?,?\s\d{{4}}|\d\d?(?:st|nd|rd|th)?[\s-]{MONTH},?[\s-]\d{{4}}|\d{{4}}-\d\d-\d\d)"
)
WEEKDAY = r"(?:(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6})\.?,? )?"
DASH = r"(?:[–—]|--?)"
PLACE = r"[A-Z][\w.'’-]*(?:(?:,? | & | and |/)[A-Z][\w.'’-]*){0,7}"
WIRE = r"(?:\([^()\n]{2,30}\)|/[\w -]{2,30}/)"
# As in "AUSTIN, Texas, March 3, 2021 /PRNewswire/ -- Acme said", which prose must follow.
DATELINE = re.compile(
    rf"^[ \t]*(?P<place>{PLACE})(?:, ?| ?{DASH} ?| ?\(){WEEKDAY}(?P<day>{DAY})\)?"
    rf"(?: ?{WIRE} ?{DASH}?| ?{DASH}| ?:)(?=[^\n]{{0,200}}\b[a-z]{{2,}} [^\n]{{0,80}}\b[a-z]{{2,}}\b)",
    re.MULTILINE,
)
LABELLED = re.compile(
    rf"^[ \t]*(?=[A-Z])(?i:{'|'.join(WORDS['datelines']['labels'])})[ \t]*[:,–—-]?\s{{0,4}}{WEEKDAY}(?P<day>{DAY})",
    re.MULTILINE,
)
PERIOD_END = re.compile(rf"(?i:end(?:ed|ing)):?\s+(?P<day>{DAY})")
REPORT = re.compile(r"(?<![a-z\d])(?:10-?[kq]|20-?f)(?![a-z])|(?:annual|quarterly).?report", re.IGNORECASE)
NOT_PLACES = frozenset(WORDS["datelines"]["not_places"])
YEAR = re.compile(r"(?:19|20)\d\d")
ZONE = re.compile(r"\b(?![AP]M\b|OCT\b|SEPT\b)[A-Z]{1,3}T\b")
TOP = 2500  # characters in which a dateline is looked for


def stated_time(words: str) -> Stamp | None:
    """A time as prose or a publisher's metadata writes it, or None. A zone that is not known is left off."""
    words = " ".join(words.split())
    for spelling in (words, ZONE.sub(lambda zone: WORDS["zones"].get(zone[0], ""), words)):
        try:
            at = TimeReader(None)(spelling).at
        except InputError:
            continue
        # Publishers write a bare date as midnight, with a zone or without.
        return Stamp(at.replace(tzinfo=None), date_only=True) if at.time() == time.min else Stamp(at)
    return None


def instant_of(stamp: Stamp, market_zone: str, own_zone: str | None = None) -> datetime:
    """As the store will read it."""
    if stamp.at.tzinfo:
        return stamp.at
    at = datetime.combine(stamp.at, time.max) if stamp.date_only else stamp.at
    zones = [own_zone] if own_zone else [market_zone] if stamp.date_only else ["UTC", market_zone]
    return max(at.replace(tzinfo=ZoneInfo(zone)) for zone in zones)


def _repeats(vague: Stamp, exact: Stamp) -> bool:
    """Whether one stamp is only another without its zone or its hour."""
    clocks = [exact.at, exact.at.astimezone(UTC)] if exact.at.tzinfo else [exact.at]
    if vague.date_only:
        return not exact.date_only and any(clock.date() == vague.at.date() for clock in clocks)
    gaps = (abs(clock.replace(tzinfo=vague.at.tzinfo) - vague.at).total_seconds() for clock in clocks)
    return not vague.at.tzinfo and bool(exact.at.tzinfo) and min(gaps) < 60


def latest(stamps: Iterable[Stamp | None], market_zone: str) -> Stamp | None:
    found = [stamp for stamp in dict.fromkeys(stamps) if stamp]
    telling = (stamp for stamp in found if not any(_repeats(stamp, other) for other in found))
    return max(telling, key=lambda stamp: instant_of(stamp, market_zone), default=None)


def latest_day(days: Iterable[str]) -> Stamp | None:
    return max(filter(None, map(stated_time, days)), default=None)


def dateline(text: str) -> Stamp | None:
    """The day in a dateline, or after a label such as "For immediate release", near the top of a text."""
    top = text[:TOP].replace("\xa0", " ")
    if not YEAR.search(top):
        return None
    lines = (
        line for line in DATELINE.finditer(top) if NOT_PLACES.isdisjoint(re.findall(r"\w+", line["place"].lower()))
    )
    return latest_day(line["day"] for line in (*lines, *LABELLED.finditer(top)))


def assume_date(document: Document, *, path: Stamp | None, line: Stamp | None) -> Document:
    """Give a document that states no time the later of the days in its path and its dateline."""
    ends = (stated_time(found["day"]) for found in PERIOD_END.finditer(document.text, 0, 2 * TOP)) if path else ()
    if path in ends or (path and REPORT.search(document.source)):
        path = None  # a report is often named after the end of its period
    if not document.published and (path or line):
        by_line = line and (not path or line.at >= path.at)
        document.published, document.dated_by = (line, "dateline") if by_line else (path, "path")
    return document
