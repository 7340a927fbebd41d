"""The turns of a call, as StreetEvents, the Motley Fool, Seeking Alpha and "Name: speech" files lay them out."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from finloom.schema.inputs import Turn
from finloom.sources.text.recorded import Recorded
from finloom.sources.text.speakers import CALLS, LOWER_CASE, NAME, Role, Speaker, described, labelled_speaker, role_of

HEADINGS = {words: part for part, listed in CALLS["headings"].items() for words in listed}
ROSTERS: dict[str, Role | None] = {"executives": "executive", "analysts": "analyst", "participants": None}
LINE = re.compile(r"(?:\*\*)?[^\W_][^\n]*|[(\[\"“$<][^\n]*")  # not a ruled line, nor a line's bullet
INLINE = re.compile(r"(?P<label>[^:\n]{2,150}?) ?:(?:\*\*)? +(?=\S)")
SIDE_AFTER = re.compile(r" [QA]$")  # FactSet's, after a speaker's post
DURATION = re.compile(r"Duration: \d+ minutes")
TITLE = re.compile(rf"^.{{0,150}}(?:{'|'.join(CALLS['titles'])}).{{0,80}}$", re.IGNORECASE | re.MULTILINE)
CUE = re.compile("|".join(CALLS["question_cues"]), re.IGNORECASE)
LONGEST_HEADER = 3000  # characters before the first speaker, without the lists of participants


class _Speech(NamedTuple):
    speaker: Speaker
    in_questions: bool
    lines: list[tuple[int, int]]


class Call:
    """Walks a text's lines. With `inline`, a speaker's name begins the line of their speech."""

    def __init__(self, text: str, *, inline: bool) -> None:
        self.text, self._written, self._inline = text.replace("\xa0", " "), text, inline
        self.header: list[str] = []
        self.speeches: list[_Speech] = []
        self._listed: dict[str, tuple[Speaker, Role | None]] = {}
        self._part = "header"
        self._has_sections = self._is_speech = self._has_bare_names = False
        self._undescribed: Speaker | None = None
        for line in LINE.finditer(self.text):
            if not self._take(line[0].rstrip(), line.start()):
                break

    def _take(self, line: str, start: int) -> bool:
        """Whether the call goes on after this line."""
        heading = len(line) < 50 and HEADINGS.get(" ".join(re.findall(r"\w+", line.lower().replace("&", " and "))))
        if heading and line[0].isupper() and not line.endswith("."):
            if self.speeches and heading in ROSTERS:
                return False
            if heading == "end":
                self._is_speech = False
                return True
            # A slide may be called "Presentation", but a call never goes back to it.
            if not (self.speeches and self._part == "questions"):
                self._part = heading
            self._has_sections |= heading == "questions"
            return True
        if DURATION.fullmatch(line):
            return not self.speeches
        if self._describe_last(line):
            return True
        speaker, skipped = self._speaker(line)
        if self._part in ROSTERS and not (speaker and (skipped or speaker.is_operator or speaker.key in self._listed)):
            self._list(line, speaker)
        elif speaker:
            self._part = "questions" if self._part == "questions" else "presentation"
            self._is_speech = True
            lines = [(start + skipped, start + len(line))] if skipped else []
            self.speeches.append(_Speech(speaker, self._part == "questions", lines))
        elif self._is_speech:
            self.speeches[-1].lines.append((start, start + len(line)))
        elif not self.speeches:
            self.header.append(line)
        return bool(self.speeches) or sum(map(len, self.header)) <= LONGEST_HEADER

    def _describe_last(self, line: str) -> bool:
        """Take the line under a bare name for their post or firm, if it is one."""
        last = self.speeches[-1] if self._is_speech else None
        if not last or last.lines or last.speaker != Speaker(last.speaker.name) or last.speaker.is_operator:
            return False
        if len(line) > 150 or LOWER_CASE.search(line):
            return False
        speaker = described(last.speaker.name, SIDE_AFTER.sub("", line))
        listed, _ = self._listed.get(speaker.key, (None, None))
        if is_description := speaker.has_role or bool(listed and listed.affiliation == speaker.affiliation):
            self.speeches[-1] = last._replace(speaker=speaker)
        return is_description

    def _speaker(self, line: str) -> tuple[Speaker | None, int]:
        """Who a line names, and where in it their speech begins, if it does."""
        # An operator's name, and one in angle brackets, begin a line in layouts where no other does.
        may_begin = self._inline or line.startswith(("<", "Operator:"))
        if may_begin and (found := INLINE.match(line)) and (speaker := labelled_speaker(found["label"])):
            return speaker, found.end()
        if self._inline and self._part not in ROSTERS:
            return None, 0
        if self._listed and len(line) < 60 and line[-1] not in ".?!," and Speaker(line).key in self._listed:
            return Speaker(line.rstrip(":")), 0
        if not (speaker := None if not self.speeches and TITLE.match(line) else labelled_speaker(line)):
            return None, 0
        if not (speaker.has_role or speaker.title or speaker.affiliation):
            return speaker if self._is_bare_name(speaker, line) else None, 0
        is_plain = speaker.has_role or line.endswith("]") or self._part in ROSTERS
        return speaker if is_plain or self._is_expected(speaker) else None, 0

    def _is_bare_name(self, speaker: Speaker, line: str) -> bool:
        """A heading looks the same. But if one follows the operator's first words, speakers are named so."""
        if line.endswith(("]", "}")) or speaker.key in self._listed:
            return True
        if self._listed or self._part in ROSTERS or line.endswith(".") or len(line.split()) > 4:
            return False
        last = self.speeches[-1] if self._is_speech else None
        self._has_bare_names |= bool(last and last.speaker.is_operator and last.lines and len(self.speeches) == 1)
        return self._has_bare_names

    def _is_expected(self, speaker: Speaker) -> bool:
        """The line "Ann Lee - Brook Street" looks like "North America - Retail", but she has been named before."""
        if speaker.key in self._listed or any(speech.speaker == speaker for speech in self.speeches):
            return True
        last = self.speeches[-1] if self.speeches else None
        return bool(last and (last.speaker.is_operator or any(speaker.name in self.text[a:b] for a, b in last.lines)))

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
        return described("", line).has_role

    def spoken(self) -> Iterator[tuple[Turn, str]]:
        """Each turn, and its words."""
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
            affiliation = speaker.affiliation or listed.affiliation
            yield Turn(start, end, speaker.name, affiliation, role, section), self._written[start:end]

    def is_call(self) -> bool:
        """A release that announces a call, and ends in a list of contacts, is not one."""
        said = [speech for speech in self.speeches if speech.lines]
        if len(said) < 2:
            return False
        header = "\n".join(self.header)
        is_mostly_speech = sum(end - start for speech in said for start, end in speech.lines) > len(header)
        if any(speech.speaker.is_operator for speech in said):
            return is_mostly_speech or self._has_sections
        # Notes on a call have lines such as "Net Income: up", but no one in them has a post or speaks twice.
        speakers = [speech.speaker for speech in said]
        has_people = self._listed or any(s.has_role for s in speakers) or len(set(speakers)) < len(speakers) - 1
        return bool(has_people) and bool(TITLE.search(header)) + is_mostly_speech + self._has_sections > 1


def parse_call(text: str) -> Call | Recorded | None:
    """In the layout that finds the most turns that are not the operator's."""
    if (recorded := Recorded(text)).is_call():
        return recorded
    calls = [call for inline in (False, True) if (call := Call(text, inline=inline)).is_call()]
    return max(calls, key=lambda call: sum(not speech.speaker.is_operator for speech in call.speeches), default=None)


def find_turns(text: str) -> tuple[Turn, ...]:
    """The turns of a transcript whose text must stay as it is. Any other text has none."""
    call = parse_call(text)
    return tuple(turn for turn, _ in call.spoken()) if call else ()
