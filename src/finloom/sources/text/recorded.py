"""The turns of a call that a machine transcribed: timed lines, subtitles and numbered speakers.

No list of participants says who is who, so the operator and the start of the questions are told by what is said.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from finloom.schema.inputs import Turn
from finloom.sources.text.speakers import CALLS, NAME, Role, Speaker, labelled_speaker, role_of

CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
SPAN = rf"{CLOCK}(?: ?(?:-+>|[-–]) ?{CLOCK})?"
STAMP = rf"(?:\[{SPAN}\]|\({SPAN}\)|{SPAN}(?![\w:]| ?(?i:[ap]\.?m\b)))"
UNKNOWN = "unknown speaker"  # Otter's name for everyone whom it cannot place
NUMBERED = rf"(?i:(?:(?:unknown |unidentified )?speaker|spk)(?:[ _-]?\d{{1,3}}|[ _-][a-z])|{UNKNOWN})\b"
IS_NUMBERED = re.compile(NUMBERED)
SIGN = re.compile(rf"^\W{{0,3}}(?:{STAMP}|{NUMBERED})|{STAMP}(?:\W{{0,3}}$|\**:)", re.MULTILINE)
LINE = re.compile(r"\S[^\n]*")
TIMING = re.compile(rf"{CLOCK} ?--> ?{CLOCK}(?: +\w+:\S+)*")
CUE_ID = re.compile(rf"^(?:\d+|(?<=\n\n)\S+|(?<=\n\r\n)\S+)(?=[ \r]*\n{CLOCK} ?-->)", re.MULTILINE)
ASIDES = re.compile(r"^(?:WEBVTT|NOTE|STYLE|REGION)\b.*(?:\n(?!.*-->)\S.*)*", re.MULTILINE)
CREDIT = re.compile(r"Transcribed by \S+")
LEADING_STAMP = re.compile(rf"(?:\*\*)?{STAMP}(?:\*\*)?:?\s*(?:[-–|] )?")
LABELS = [
    re.compile(r"<v(?:\.\S+)? (?P<label>[^<>]{1,150})>\s*"),
    re.compile(rf"\[(?P<label>[^\[\]]{{2,150}})\](?::|\s+{STAMP}:?)\s*"),
    re.compile(rf"(?P<label>[^:]{{2,150}}?):?\s+(?:[-–|] )?{STAMP}(?:\*\*)?(?::(?:\*\*)?\s*|$)"),
    re.compile(r"(?P<label>[^:]{2,150}?) ?:(?:\*\*)?(?:\s+|$)"),
    re.compile(rf"[\[(]?(?P<label>{NUMBERED})(?:[\])]\s*|$)"),
]
TAG = re.compile(r"</?(?:[vcibu]\b|\d)[^<>]*>")
CALLS_ON = re.compile(r"question (?:\w+ ){0,3}(?:comes?|coming|is|be) from\b", re.IGNORECASE)
OPERATES = re.compile(rf"{CALLS_ON.pattern}|listen[- ]only|press (?:the )?star|now disconnect", re.IGNORECASE)
SAYS_CALL = re.compile("|".join(CALLS["titles"]), re.IGNORECASE)
OPENING = 3000  # characters in which the first speaker, and words such as "earnings call", are looked for
MARKED = 0.8  # the least share of turns with a time or a number; a vendor's layout may have a stray one
LONGEST_QUESTION = LONGEST_ANNOUNCEMENT = 2000  # characters


@dataclass
class Speech:
    """`lines` are the stretches of the text that hold its words. Subtitles may name no speaker."""

    speaker: Speaker
    lines: list[tuple[int, int]] = field(default_factory=list)


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _speaker(label: str) -> Speaker | None:
    label = label.strip("* ")
    if IS_NUMBERED.fullmatch(label):
        return Speaker(label)
    return labelled_speaker(label) or (Speaker(label) if NAME.fullmatch(label) else None)


class Recorded:
    """Walks a text's lines. A speaker's successive lines are one turn, as a sentence may run over several."""

    def __init__(self, text: str) -> None:
        self.text = text = text.replace("\xa0", " ")
        self.header: list[str] = []
        self.speeches: list[Speech] = []
        self._names: set[str] = set()
        self._marked = 0  # lines with a time or a speaker's number
        self._has_cues = self._is_timed = False
        if SIGN.search(text, 0, OPENING):
            shown = ASIDES.sub(_blank, text) if text.lstrip().startswith("WEBVTT") else text
            for line in LINE.finditer(CUE_ID.sub(_blank, shown)):
                self._take(line[0].rstrip(), line.start())
        self.speeches = [speech for speech in self.speeches if speech.lines]

    def _take(self, line: str, start: int) -> None:
        if CREDIT.fullmatch(line):
            return
        stamp = TIMING.fullmatch(line) or LEADING_STAMP.match(line)
        skipped = stamp.end() if stamp else 0
        self._has_cues |= bool(stamp and ">" in stamp[0])
        speaker, end = self._label(line, skipped, is_timed=bool(stamp) or self._is_timed)
        self._marked += bool(stamp or (speaker and (SIGN.search(line) or LEADING_STAMP.match(line, end))))
        if speaker and not (self.speeches and self.speeches[-1].speaker.name == speaker.name):
            self.speeches.append(Speech(speaker))
            self._names.add(speaker.name)
        if speaker and (stamp := LEADING_STAMP.match(line, end)) and not stamp[0][0].isdigit():
            end = stamp.end()
        self._is_timed = bool(skipped) and end == len(line) and not speaker
        if end == len(line):
            return
        if self._has_cues and not self.speeches:
            self.speeches.append(Speech(Speaker("")))
        if self.speeches:
            self.speeches[-1].lines.append((start + end, start + len(line)))
        else:
            self.header.append(line)

    def _label(self, line: str, at: int, *, is_timed: bool) -> tuple[Speaker | None, int]:
        """Who a line names, and where their words begin. With no time beside it, "Revenue:" is no speaker."""
        for pattern in LABELS:
            if (found := pattern.match(line, at)) and (speaker := _speaker(found["label"])):
                if not self.speeches and SAYS_CALL.search(found["label"]):
                    break
                is_sure = pattern is LABELS[0] or IS_NUMBERED.fullmatch(speaker.name) or speaker.has_role
                is_named = not self.speeches or self.speeches[0].speaker.name
                has_time = is_timed or re.search(CLOCK, found[0]) or LEADING_STAMP.match(line, found.end())
                if is_sure or (is_named and (has_time or speaker.name in self._names)):
                    return speaker, found.end()
        return None, at

    def _words(self, speech: Speech) -> str:
        words = " ".join(self.text[start:end] for start, end in speech.lines)
        return html.unescape(TAG.sub("", words)) if self._has_cues else words

    def _operators(self, said: list[str]) -> set[str]:
        """Those who do little but call on others. An executive who does so says much else."""
        own = defaultdict(list)
        for speech, words in zip(self.speeches, said, strict=True):
            own[speech.speaker].append(words)
        return {
            speaker.name
            for speaker, turns in own.items()
            if speaker.is_operator
            or (
                len(own) > 1
                and not speaker.has_role
                and max(map(len, turns)) < LONGEST_ANNOUNCEMENT
                and 2 * sum(bool(OPERATES.search(words)) for words in turns) > len(turns)
            )
        }

    def _first_question(self, said: list[str], operators: set[str]) -> int | None:
        """The first speech that calls on someone, or in which a newcomer asks something."""
        heard: set[str] = set()
        for at, (speech, words) in enumerate(zip(self.speeches, said, strict=True)):
            name = speech.speaker.name
            if CALLS_ON.search(words):
                return at + (name not in operators)
            if name not in operators:
                own = (w for other, w in zip(self.speeches, said, strict=True) if other.speaker.name == name)
                asks = [] if name in heard or not heard else ["?" in w and len(w) < LONGEST_QUESTION for w in own]
                if asks and 3 * sum(asks) >= len(asks):
                    return at
                heard.add(name)
        return None

    def spoken(self) -> Iterator[tuple[Turn, str]]:
        """Each turn, and its words without the times and labels that lie among them."""
        said = [self._words(speech) for speech in self.speeches]
        operators = self._operators(said)
        first = self._first_question(said, operators)
        roles: dict[str, Role | None] = dict.fromkeys(operators, "operator")
        for at, (speech, words) in enumerate(zip(self.speeches, said, strict=True)):
            speaker, in_questions = speech.speaker, first is not None and at >= first
            if speaker.name not in roles:
                after: Role | None = "operator" if at and CALLS_ON.search(said[at - 1][-300:]) else None
                # Where the questions cannot be told from the presentation, speaking early proves nothing.
                is_unsure = in_questions or first is None or speaker.name.casefold() == UNKNOWN
                roles[speaker.name] = role_of(speaker, listed_as=None, in_questions=is_unsure, after=after)
            section: Literal["presentation", "questions"] = "questions" if in_questions else "presentation"
            span, role = (speech.lines[0][0], speech.lines[-1][1]), roles[speaker.name] if speaker.name else None
            yield Turn(*span, speaker.name or None, speaker.affiliation, role, section), words

    def is_call(self) -> bool:
        """A chat or a wire of timed headlines looks much the same, but has no operator and does not call itself one."""
        speakers = [speech.speaker for speech in self.speeches]
        if sum(end - start for speech in self.speeches for start, end in speech.lines) <= sum(map(len, self.header)):
            return False
        if self._marked < max(2, MARKED * len(speakers)):
            return False
        says_so = bool(SAYS_CALL.search(self.text, 0, OPENING) or CALLS_ON.search(self.text))
        if len(speakers) < 2:
            return self._has_cues and says_so
        if any(speaker.has_role or IS_NUMBERED.fullmatch(speaker.name) for speaker in speakers):
            return True
        return self._has_cues or (says_so and any(" " in speaker.name for speaker in speakers))
