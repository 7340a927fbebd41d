"""Call transcripts, as StreetEvents, the Motley Fool, Seeking Alpha and "Name: speech" files lay them out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from finloom.schema.inputs import Document, Stamp, Turn
from finloom.schema.names import ticker_key
from finloom.sources.text.dating import DAY, latest, stated_time
from finloom.sources.text.speakers import CALLS, NAME, Role, Speaker, described, named_speaker, role_of

HEADINGS = {words: part for part, listed in CALLS["headings"].items() for words in listed}
ROSTERS: dict[str, Role | None] = {"executives": "executive", "analysts": "analyst", "participants": None}
LINE = re.compile(r"[^\W_][^\n]*|[(\[\"“$<][^\n]*")  # not a ruled line, nor a line's bullet
RULE = re.compile(r"^[ \t]*[-=_*.]{5,}[ \t]*$", re.MULTILINE)
INLINE = re.compile(rf"(?P<name>{NAME.pattern})(?: \((?P<about>[^()]{{2,80}})\))? ?: +(?=\S)")
DURATION = re.compile(r"Duration: \d+ minutes")
TITLE = re.compile(rf"^.{{0,150}}(?:{'|'.join(CALLS['titles'])}).{{0,80}}$", re.IGNORECASE | re.MULTILINE)
CUE = re.compile("|".join(CALLS["question_cues"]), re.IGNORECASE)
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
COMPANY = [
    re.compile(rf"{QUARTER} \d{{4}} (?!Earnings|Results|Conference)(.+?) (?:Earnings|Results|Conference) "),
    re.compile(rf"^(?!{QUARTER})(.+?),? (?:- )?{QUARTER} "),
]
LONGEST_HEADER = 3000  # characters before the first speaker, without the lists of participants


class _Speech(NamedTuple):
    speaker: Speaker
    in_questions: bool
    lines: list[tuple[int, int]]


class _Call:
    """Walks a text's lines. With `inline`, a speaker's name begins the line of their speech."""

    def __init__(self, text: str, *, inline: bool) -> None:
        self.text, self._inline = text, inline
        self.header: list[str] = []
        self.speeches: list[_Speech] = []
        self._listed: dict[str, tuple[Speaker, Role | None]] = {}
        self._part = "header"
        self._has_sections = False
        self._undescribed: Speaker | None = None
        for line in LINE.finditer(text):
            if not self._take(line[0].rstrip(), line.start()):
                break

    def _take(self, line: str, start: int) -> bool:
        """Whether the call goes on after this line."""
        heading = len(line) < 50 and HEADINGS.get(" ".join(re.findall(r"\w+", line.lower().replace("&", " and "))))
        if heading and not line.endswith("."):
            if self.speeches and heading not in ("presentation", "questions"):
                return False
            # A slide may be called "Presentation", but a call never goes back to it.
            if not (self.speeches and self._part == "questions"):
                self._part = heading
            self._has_sections |= heading == "questions"
            return True
        if DURATION.fullmatch(line):
            return not self.speeches
        speaker, skipped = self._speaker(line)
        if self._part in ROSTERS and not (speaker and (skipped or speaker.is_operator or speaker.key in self._listed)):
            self._list(line, speaker)
        elif speaker:
            self._part = "questions" if self._part == "questions" else "presentation"
            lines = [(start + skipped, start + len(line))] if skipped else []
            self.speeches.append(_Speech(speaker, self._part == "questions", lines))
        elif self.speeches:
            self.speeches[-1].lines.append((start, start + len(line)))
        else:
            self.header.append(line)
        return sum(map(len, self.header)) <= LONGEST_HEADER

    def _speaker(self, line: str) -> tuple[Speaker | None, int]:
        """Who a line names, and where in it their speech begins, if it does."""
        if self._inline:
            found = INLINE.match(line)
            if found and (" " in found["name"] or Speaker(found["name"]).is_operator):
                return described(found["name"], found["about"] or ""), found.end()
            return named_speaker(line) if self._part in ROSTERS else None, 0
        if self._listed and len(line) < 60 and line[-1] not in ".?!," and Speaker(line).key in self._listed:
            return Speaker(line.rstrip(":")), 0
        return None if not self.speeches and TITLE.match(line) else named_speaker(line), 0

    def _list(self, line: str, speaker: Speaker | None) -> None:
        """An entry in a list of participants takes one line, or one for the name and one for the rest."""
        if self._undescribed and not (NAME.fullmatch(line) and not self._is_description(line)):
            speaker, self._undescribed = described(self._undescribed.name, line), None
        elif not speaker and NAME.fullmatch(line):
            speaker = self._undescribed = Speaker(line)
        if speaker:
            self._listed[speaker.key] = speaker, ROSTERS[self._part]
        else:
            self.header.append(line)

    @staticmethod
    def _is_description(line: str) -> bool:
        return described("", line).title is not None

    def turns(self) -> Iterator[Turn]:
        roles: dict[str, Role | None] = {}
        role: Role | None = None
        is_cued = False
        for speaker, under_heading, lines in self.speeches:
            listed, listed_as = self._listed.get(speaker.key, (speaker, None))
            speaker = speaker if speaker.title or speaker.affiliation else listed
            if not lines:
                continue
            start, end = lines[0][0], lines[-1][1]
            if speaker.is_operator and roles.keys() - {speaker.key} and CUE.search(self.text, start, end):
                is_cued = True
            in_questions = under_heading if self._has_sections else is_cued
            if speaker.key not in roles:
                roles[speaker.key] = role_of(speaker, listed_as=listed_as, in_questions=in_questions, after=role)
            role = roles[speaker.key]
            is_cued |= role == "analyst"
            section: Literal["presentation", "questions"] = (
                "questions" if (under_heading if self._has_sections else is_cued) else "presentation"
            )
            yield Turn(start, end, speaker.name, speaker.affiliation or listed.affiliation, role, section)

    def is_call(self) -> bool:
        """A release that announces a call, and ends in a list of contacts, is not one."""
        said = [speech for speech in self.speeches if speech.lines]
        if len(said) < 2:
            return False
        header = "\n".join(self.header)
        is_mostly_speech = sum(end - start for speech in said for start, end in speech.lines) > len(header)
        if any(speech.speaker.is_operator for speech in said):
            return is_mostly_speech or self._has_sections
        has_title = bool(TITLE.search(header))
        return (has_title and is_mostly_speech) or (self._has_sections and (has_title or is_mostly_speech))


def _parse(text: str) -> _Call | None:
    return next((call for inline in (False, True) if (call := _Call(text, inline=inline)).is_call()), None)


def find_turns(text: str) -> tuple[Turn, ...]:
    """The turns of a transcript whose text must stay as it is. Any other text has none."""
    call = _parse(text)
    return tuple(call.turns()) if call else ()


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
    if code := RIC.search("\n".join(titles)):
        document.tickers = (code[1],)
    names = (pattern.search(RIC.sub("", title)) for pattern in COMPANY for title in titles)
    document.company = next((name[1] for name in names if name), None)


def as_call(document: Document, market_zone: str) -> Document:
    """If the document is a transcript, one that holds only what was said, with its turns, time and issuer."""
    if not (call := _parse(document.text)):
        return document
    speeches, turns, start = [], [], 0
    for turn in call.turns():
        said = DIRECTION.sub("", RULE.sub("", call.text[turn.start : turn.end]))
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
