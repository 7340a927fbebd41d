"""Read the entry, target and stop prices that a report states. Where in doubt, none is read."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from finloom.forecast.stance.phrases import WORDS

ROLES = ("entry", "target", "stop")
HEAD = re.compile(
    r"""(?<![\w$#@])(?=[beilnopst])(?:
        (?P<entry>entry|entries|enter(?:ed|ing)?(?:\ (?:long|short))?(?=\ ?(?:at|@|around|near|above|below)))
      | (?P<trade>(?:buy(?:ing)?|bought|long(?:ed)?|sell(?:ing)?|short(?:ed|ing)?))
        (?:[ -](?:limit|stop|zone|area|range|price|entry)
          | (?:\ (?:(?-i:\$?[A-Z][A-Z./]{1,9})|gold|silver|oil|bitcoin))?(?:\ now)?
            (?:(?=\ ?(?:[@:]|(?:at|around|near|above|below|between|from)\b))|(?P<bare>(?=\ \$?\d))))
      | (?P<target>target(?:s|ing)?|tgts?|tps?|t/p|pts?|take[ -]{0,2}profits?|objectives?
            |next\ stop(?![ -]?loss)|t(?=[1-5]\b))
      | (?P<stop>stop[ -]{0,2}loss(?:es)?|stops?|s[/.]?l|invalidation)
    )(?![^\W\d])
    (?:[1-9](?![\d.,]\d|\d)|\ ?\#?[1-9](?=\ ?[:=@)]|\ ?[-–]\ |\ (?:at|is)\b|\ [$€£¥₹]?\d))?""",
    re.IGNORECASE | re.VERBOSE,
)
LINKING = re.compile(
    r"""(?:[^\w\n$€£¥₹.!?,;+-]|[-–](?=\D)|(?<=\w)-|\n\W{0,3}\d[.)]\ (?=\W?\d)|(?<=:\ )1[.)]\ (?=\W?\d)
    |\n(?=\W{0,3}\d(?![.)]\ ))|\b(?:
        at|is|are|of|was|be|will|would|should|set|placed|moved|raised|lowered|cut|to|around|near|about|approx|above|below
        |under|over|just|between|from|price|prices|level|levels|zone|area|range|point|remains|stays|now|rs\.?|usd|inr
    )(?![^\W\d])){0,14}""",
    re.IGNORECASE | re.VERBOSE,
)
NUMBER = re.compile(r"[$€£¥₹]?[ ]?(?P<digits>\d+(?:[.,]\d+)*|\.\d+)(?P<thousands>k\b)?\$?", re.IGNORECASE)
NEXT = re.compile(
    r" ?(?P<range>[-–~]|to\b) ?| ?(?:, (?:and |then )?|[/&|;]|and\b|then\b|or\b) ?|\s+\d[.)] (?=\W?\d)|[ \n]+"
)
# A percentage, a ratio, a time, a date, a list's number, a number that goes on after a space or an apostrophe,
# or a distance.
NO_PRICE = re.compile(
    r" ?%|['’]\d|: ?\$?\d|/\d{1,2}\b(?![.,]\d)|-\d\d-\d| 0\d\d\b|\) ?\d| ?[-–] ?[\d.]+ ?%"
    r"| (?:dollars? )?(?:away|(?:below|above|under|from) (?:the |my )?(?:entry|current|here))",
    re.IGNORECASE,
)
# The first target, or a year.
COUNTED = re.compile(
    r"(?:target|tp) [1-5](?![.,]?\d|k| ?[-–:=@)]| at| is| \W?\d)"
    r"|\w+ from 20[0-3]\d\b|\D{1,20}20[0-3]\d (?:high|low|top|peak)",
    re.IGNORECASE,
)
WORD = re.compile(r"[ -]?([^\W\d_]+)")
# "Won't stop", "the Fed's inflation target" and "20 pts" announce no level.
NO_HEAD = re.compile(
    r"(?:n['’]?t|\bnot|\bnever|\bnon|\bto|\bwill|\binflation|\brevenue|\bsales|\bdelivery|\bproduction|\bgrowth|\bearnings"
    r"|\beps|\bmargin|\brate|\bbest|\bwho|\bno one|\bnobody|\blast)[ -]$",
    re.IGNORECASE,
)
# Pasted text has spaces that do not break. One for one, so that offsets hold.
SPACES = re.compile("[\t\u00a0\u2009\u202f]")
# "110,120,130" and "1100,1200" are lists, as no price is written so.
LISTED = re.compile(r"(?<![\d.,])(?:[1-9]\d\d(?:,[1-9]\d\d){2,}|\d{4,}(?:,[1-9]\d{3,})+)(?!,?\d)")
UNCLEAR = re.compile(r"([1-9]\d{0,2})[.,](\d{3})")  # thousands, decimals or two prices
FARTHEST = 3  # prices in one list are within this factor of their neighbour
NEAR = 1.5  # and a signal's entry is within this one of its stop or target


class Level(NamedTuple):
    role: str
    value: float
    start: int
    end: int


def _value(digits: str) -> float | None:
    """A comma parts thousands where it can, and is otherwise a decimal point."""
    if len(digits) > 24:
        return None
    if re.fullmatch(r"[1-9]\d{0,2}(,\d\d)*(,\d{3})+(\.\d+)?|\d*\.?\d+", digits):
        return float(digits.replace(",", ""))
    if re.fullmatch(r"(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+", digits):
        return float(digits.replace(".", "").replace(",", "."))
    return None


def _price(text: str, at: int, role: str) -> Level | None:
    if not (number := NUMBER.match(text, at)) or NO_PRICE.match(text, number.end()):
        return None
    if word := WORD.match(text, number.end()):
        is_attached = word.start(1) == number.end() and not word[1].lower().startswith(("usd", "eur", "ish"))
        if is_attached or word[1].lower() in WORDS["units"]:
            return None
    if not (value := _value(number["digits"])):
        return None
    end = number.end("thousands" if number["thousands"] else "digits")
    return Level(role, round(value * 1000, 6) if number["thousands"] else value, number.start("digits"), end)


def _prices(text: str, at: int, role: str) -> Iterator[Level]:
    """A price, or a list or range of them."""
    level = _price(text, at, role)
    while level:
        gap = NEXT.match(text, level.end + (text[level.end : level.end + 1] == "$"))
        following = gap and _price(text, gap.end(), role)
        if gap and following:
            if gap["range"] and text[following.end - 1] in "kK" and level.value * 1000 / FARTHEST < following.value:
                level = level._replace(value=round(level.value * 1000, 6))
            if not 1 / FARTHEST < following.value / level.value < FARTHEST:
                if gap[0] == " " and following.end - following.start == 3:
                    return  # "25 700" may be one number
                following = None
        elif gap and gap["range"] and NUMBER.match(text, gap.end()):
            return  # as in "20-30 pips"
        yield level
        level = following or None


def _opens_a_signal(text: str, last: Level) -> bool:
    """In "SELL EURUSD 1.0850 SL 1.09", only the level that follows tells the price from a quantity."""
    rest = text[last.end : last.end + 60].lstrip(" ,;|\r\n")
    head = HEAD.match(rest)
    following = read_levels(rest) if head and (head["target"] or head["stop"]) else []
    return bool(following) and 1 / NEAR < following[0].value / last.value < NEAR


def _settled(text: str, levels: list[Level]) -> Iterator[Level]:
    """A number such as "27.500" or "110,120" is read so as to lie near a price that is spelled clearly, if one is."""
    unclear = [UNCLEAR.fullmatch(text, level.start, level.end) for level in levels]
    clear = [level.value for level, parts in zip(levels, unclear, strict=True) if not parts]

    def fits(reading: list[Level]) -> bool:
        return any(all(1 / FARTHEST < level.value / value < FARTHEST for level in reading) for value in clear)

    for level, parts in zip(levels, unclear, strict=True):
        readings = [[level]]
        if parts:
            if "," in parts[0] and parts[2][0] != "0":
                readings.append([Level(level.role, float(parts[part]), *parts.span(part)) for part in (1, 2)])
            readings += [[level._replace(value=float(mark.join(parts.groups())))] for mark in ("", ".")]
        yield from next(filter(fits, readings), [level])


def read_levels(text: str) -> list[Level]:
    """In the order of the text. `start` and `end` are those of the number."""
    text = LISTED.sub(lambda listed: listed[0].replace(",", ";"), SPACES.sub(" ", text))
    found: dict[int, Level] = {}
    first_side = None
    for head in HEAD.finditer(text):
        role = next(name for name in ("trade", *ROLES) if head[name])
        earlier = text[max(0, head.start() - 14) : head.start()]
        if NO_HEAD.search(earlier) and not (role == "trade" and earlier.lower().endswith(("to ", "will "))):
            continue
        if head[0].lower() in ("pt", "pts") and re.search(r"\d ?$", earlier) and not head[0].isupper():
            continue
        link = LINKING.match(text, head.end())
        assert link
        if COUNTED.match(text, head.start()):
            continue
        levels = list(_prices(text, link.end(), "entry" if role == "trade" else role))
        if levels and head["bare"] is not None and not _opens_a_signal(text, levels[-1]):
            continue
        if "from" in link[0].lower() and role in ("target", "stop"):
            levels = levels[1:]  # "target raised from 5 to 6"
        elif "from" in link[0].lower() and role == "trade":
            levels = levels[:1]  # "long from 5 to 6"
        if role == "trade" and levels:
            side = head["trade"][0].lower() == "s"
            first_side = side if first_side is None else first_side
            if side != first_side:
                continue  # in "buy at 5, sell at 6" the sale is no entry
        found |= {level.start: level for level in levels if level.start not in found}
    return list(_settled(text, [found[start] for start in sorted(found)]))


def side_of_levels(levels: list[Level]) -> int:
    """1 if the first target, entry and stop lie as in a long trade, -1 as in a short one, and else 0."""
    first = {level.role: level.value for level in reversed(levels)}
    ordered = [first[role] for role in ("stop", "entry", "target") if role in first]
    steps = {(later > earlier) - (later < earlier) for earlier, later in pairwise(ordered)}
    return steps.pop() if len(steps) == 1 else 0
