"""Who speaks on a call: the lines that name a speaker, and the role that follows from them."""

import re
from typing import Literal, NamedTuple

from finloom.schema.names import name_key
from finloom.sources.text.settings import WORDS

Role = Literal["executive", "analyst", "operator"]
CALLS = WORDS["calls"]
WORD = r"[^\W\d_a-z][\w.'’-]*"
NAME = re.compile(rf"{WORD}(?:,? (?:{WORD}|van|von|de[lnr]?|da|di|la|bin|\({WORD}\)(?= \w)|[\"“]{WORD}[\"”])){{0,5}}")
NUMBERED = re.compile(r"(.+?)\s*\[\d+\]")
SEPARATOR = re.compile(r" +(?:--|[–—-]) +|(?<=\w)(?:--|—)(?=\w)")
LOWER_CASE = re.compile(r"(?<![\w'’&.-])(?!(?:and|of|the|for|in|at|to|de|plc)\b)[a-z]+\b")
ANALYST, EXECUTIVE = (
    re.compile(rf"\b(?:{'|'.join(CALLS[name])})\b", re.IGNORECASE) for name in ("analyst_words", "executive_words")
)
# What vendors put around a name: Markdown's stars, Bloomberg's link, and Q or A for the side that it is on.
DECORATION = re.compile(r"\*\*| ?\{BIO [^{}]*\}|^<|>(?=:?$)")
SIDE = re.compile(r"([QA]) [-–] ")
SIDES = {"Q": "Analyst", "A": "Executive"}
BESIDE = re.compile(r"(?P<name>[^,()]{3,60}?)(?:, (?P<after>.{2,})| \((?P<inside>[^()]{2,80})\))")
GOES_ON = re.compile(
    r"(?:[,;?!]| and|(?<!Inc)(?<!Corp)(?<!Co)(?<!Ltd)\.)$"
)  # a line of a sentence that introduces people
LONGEST_LINE = 250


class Speaker(NamedTuple):
    name: str
    affiliation: str | None = None
    title: str | None = None

    @property
    def key(self) -> str:
        return name_key(self.name, "person")

    @property
    def is_operator(self) -> bool:
        return self.name.casefold() in CALLS["operators"]

    @property
    def has_role(self) -> bool:
        words = f"{self.title} {self.affiliation}"
        return self.is_operator or self.title == self.name or bool(EXECUTIVE.search(words) or ANALYST.search(words))


def described(name: str, description: str) -> Speaker:
    """From what follows a name: "Acme Corp - CFO", a title alone or a firm alone."""
    first, *rest = SEPARATOR.split(description.strip())
    is_title = EXECUTIVE.search(first) or first.casefold().endswith("analyst")
    if is_title and not (rest and ANALYST.search(rest[-1])):
        return Speaker(name, None, description.strip())
    return Speaker(name, first or None, " - ".join(rest) or None)


def named_speaker(line: str) -> Speaker | None:
    """The speaker that a line such as "Ann Lee -- CFO" or "Ann Lee,  Acme - CFO  [2]" introduces."""
    if len(line) > LONGEST_LINE:
        return None
    if numbered := NUMBERED.fullmatch(line):
        name, _, description = numbered[1].partition(",  " if ",  " in line else ",")
        return described(name.strip(), description.strip(" -")) if NAME.fullmatch(name.strip()) else None
    name, *description = SEPARATOR.split(line.rstrip(":"), maxsplit=1)
    if not NAME.fullmatch(name):
        return None
    if not description:
        is_unnamed = name.partition(" ")[0].casefold() in CALLS["unnamed"]
        return Speaker(name, title=name if is_unnamed else None) if is_unnamed or Speaker(name).is_operator else None
    speaker = described(name, description[0])
    has_role = speaker.has_role
    is_prose = len(LOWER_CASE.findall(description[0])) > has_role or re.search(r"[?!]$|[\d%]\.?$", line)
    return None if is_prose or " " not in name or (line.endswith(".") and not has_role and "," not in line) else speaker


def labelled_speaker(label: str) -> Speaker | None:
    """As `named_speaker`, but also "Ann Lee, CFO", "Ann Lee (Acme)", "Q - Ann Lee", "CFO" and a bare name."""
    if len(label) > LONGEST_LINE:
        return None
    label = DECORATION.sub("", label).rstrip(": ")
    if side := SIDE.match(label):
        speaker = labelled_speaker(label[side.end() :])
        return speaker and speaker._replace(title=SIDES[side[1]] if side[1] == "Q" else speaker.title or SIDES["A"])
    if speaker := named_speaker(label):
        return speaker
    if (found := BESIDE.fullmatch(label)) and " " in found["name"] and NAME.fullmatch(found["name"]):
        about = found["after"] or found["inside"]
        speaker = described(found["name"], about)
        if not (LOWER_CASE.search(about) or GOES_ON.search(about)) and (found["inside"] or speaker.has_role):
            return speaker
    if label.casefold() in CALLS["posts"]:
        return Speaker(label, title=label)
    return Speaker(label) if " " in label and NAME.fullmatch(label) else None


def role_of(speaker: Speaker, *, listed_as: Role | None, in_questions: bool, after: Role | None) -> Role | None:
    """`after` is the role of whoever spoke before this speaker's first turn."""
    if speaker.is_operator:
        return "operator"
    if listed_as:
        return listed_as
    if ANALYST.search(f"{speaker.title} {speaker.affiliation}"):
        return "analyst"
    is_called_on = in_questions and after == "operator"
    if EXECUTIVE.search(speaker.title or ""):
        # Brokers have directors and vice presidents too.
        return "analyst" if is_called_on and speaker.affiliation else "executive"
    return "analyst" if is_called_on else None if in_questions else "executive"
