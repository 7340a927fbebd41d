"""A call's transcript as a document: only what was said, with the time and issuer of its header."""

import re
from dataclasses import replace

from finloom.schema.inputs import Document, Stamp
from finloom.schema.names import ticker_key
from finloom.sources.text.dating import DAY, latest, stated_time
from finloom.sources.text.speakers import CALLS
from finloom.sources.text.turns import TITLE, parse_call

RULE = re.compile(r"^[ \t]*[-=_*.]{5,}[ \t]*$", re.MULTILINE)
DIRECTION = re.compile(rf" ?[(\[](?:{'|'.join(CALLS['directions'])})[)\]]\.?", re.IGNORECASE)
TIME = re.compile(
    rf"(?P<day>{DAY})(?:[\s,/|]+(?:at )?(?P<clock>\d\d?:\d\d(?::\d\d)?(?: ?(?i:[ap]\.?m\b\.?))?)"
    r"(?: ?(?P<zone>(?:UTC|[A-Z]{1,3}T)\b(?:[+-]\d[\d:]*)?|Eastern|Central|Pacific))?)?"
)
PERIOD_END = re.compile(r"(?i:ended|ending|as of) $")
QUARTER = r"(?:Q[1-4]|FY|(?:Full|Half) Year|(?:First|Second|Third|Fourth) Quarter)"
LISTED = re.compile(
    r"^(?P<name>[^()\n]{2,80}?) ?\((?:[A-Za-z ]+: ?)?(?P<ticker>[A-Z][A-Z.]{0,6})(?: [-+\d.%]+)?\)", re.M
)
RIC = re.compile(r"^([A-Z]{1,5})(?:\.(?:O|OQ|N|A))? - ", re.MULTILINE)
TICKER = re.compile(r"(?:\b(?i:nyse|nasdaq)[A-Za-z]{0,8}|Ticker): ?([A-Z][A-Z.]{0,6})\b")
COMPANY = [
    re.compile(rf"{QUARTER} \d{{4}} (?!Earnings|Results|Conference)(.+?) (?:Earnings|Results|Conference) "),
    re.compile(rf"^(?!F?{QUARTER})(?:[^:]*: )?(.+?),? (?:- )?{QUARTER} "),
]


def _held_at(header: str, market_zone: str) -> Stamp | None:
    stamps = []
    for found in TIME.finditer(header):
        if not PERIOD_END.search(header, 0, found.start()):
            zone = {"Eastern": "ET", "Central": "CT", "Pacific": "PT"}.get(found["zone"], found["zone"])
            stamps.append(stated_time(f"{found['day']} {(found['clock'] or '').replace('.', '')} {zone or ''}"))
    return latest(stamps, market_zone)


def _name_issuer(document: Document, header: str) -> None:
    titles = TITLE.findall(header)
    document.title = document.title or max(titles, key=len, default=None)
    if listed := LISTED.search(header):
        document.company, document.tickers = listed["name"].strip(), (ticker_key(listed["ticker"]),)
        return
    if code := RIC.search("\n".join(titles)) or TICKER.search(header):
        document.tickers = (ticker_key(code[1]),)
    names = (pattern.search(RIC.sub("", title)) for pattern in COMPANY for title in titles)
    document.company = next((name[1] for name in names if name), None)


def as_call(document: Document, market_zone: str) -> Document:
    """If the document is a transcript, one that holds only what was said, with its turns, time and issuer."""
    if not (call := parse_call(document.text)):
        return document
    speeches, turns, start = [], [], 0
    for turn, words in call.spoken():
        said = DIRECTION.sub("", RULE.sub("", words))
        if said := re.sub(r"\n\s*\n", "\n\n", said).strip():
            speeches.append(said)
            turns.append(turn._replace(start=start, end=start + len(said)))
            start += len(said) + 2
    if not speeches:
        return document
    header = "\n".join(call.header)
    document = replace(document, text="\n\n".join(speeches), turns=tuple(turns), genre="call")
    document.published = latest([document.published, _held_at(header, market_zone)], market_zone)
    _name_issuer(document, header)
    return document
