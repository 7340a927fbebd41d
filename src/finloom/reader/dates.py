"""Dates, quarters and years in a sentence, as the symbols of `schema.periods`."""

import re
from typing import NamedTuple

from finloom.reader.lexicon import LEXICON, any_of
from finloom.schema.periods import RELATIVE_YEARS

MONTHS = {name: number for number, names in enumerate(LEXICON["months"], 1) for name in names.split("|")}
ORDINALS, SHIFTS, LENGTHS = LEXICON["ordinals"] | {"last": 4, "final": 4}, LEXICON["shifts"], LEXICON["lengths"]

MONTH, YEAR = any_of(MONTHS), r"(?:19|20)\d\d"
FISCAL = r"(?:fiscal[ ]year|fiscal|full[- ]year|fy)"
OF_YEAR = rf"[ ,]{{0,2}}(?:of[ ])?(?:{FISCAL}[ ]?)?"
CUE = re.compile(rf"\b(?:(?:{MONTH}|months?|quarter|qtr|half|year)\b|{YEAR}|q[1-4]|[1-4]q|h[12]\b|fy)")
PERIOD = re.compile(
    rf"""\b(?:
        (?P<shift>{any_of(SHIFTS)})[ ](?:fiscal[ ])?(?P<unit>month|quarter|year)(?![ ]of[ ](?:{FISCAL}[ ]?)?{YEAR})
      | (?:(?:{any_of(ORDINALS)}[- ])?(?P<length>{any_of(LENGTHS)})(?:[ ]period)?[ ]end(?:ed|ing)[ ]
          |(?P<from_month>{MONTH})[ ]?(?:[-–]|to|through)[ ]?)?
        (?:(?P<day_first>[0-3]?\d)[ ])?(?P<month>{MONTH})\b\.?
        (?:[ ](?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\d%]|[.,]\d|[ ](?:pct|mln|million|percent)))?
        (?P<month_quarter>[ ](?:quarter|qtr))?(?:,?[ ](?:of[ ])?(?P<month_year>{YEAR}))?
      | (?:(?:{FISCAL}[ ]?)?(?P<year_first>{YEAR})[ ])?
        (?:(?P<ordinal>{any_of(ORDINALS)})[- ]{{1,3}}(?:fiscal[ ])?(?P<part>quarter|qtr|half)
          |q(?P<q>[1-4])|(?P<q_first>[1-4])q|h(?P<h>[12])
          |(?:first[ ]|(?=nine))(?P<months>{any_of(LEXICON["numbers"])})[- ]months)
        (?:{OF_YEAR}(?P<part_year>{YEAR}|(?<=['qy])\d\d|'\d\d)|[ ](?:of[ ])?(?P<part_shift>{any_of(SHIFTS)})[ ]year)?
        (?![ ]end(?:ed|ing))
      | (?<![$€£.,])(?:{FISCAL}[ ]?)?(?P<year>{YEAR}|(?<=fy)\d\d)
        (?![.,]\d|%|[ ](?:jobs|workers|employees|shares|dlrs|mln|mn|million|billion|crore)\b)
    )(?!\w)""",
    re.VERBOSE,
)


class DateWords(NamedTuple):
    start: int
    end: int
    symbol: str


def _year(words: str | None) -> str:
    digits = (words or "*").lstrip("'")
    return ("19" if digits >= "70" else "20") + digits if len(digits) == 2 else digits


def _month_symbol(match: re.Match[str]) -> str:
    year, month, day = _year(match["month_year"]), MONTHS[match["month"]], match["day"] or match["day_first"]
    length = 3 if match["month_quarter"] else LENGTHS.get(match["length"])
    if match["from_month"]:
        length = (month - MONTHS[match["from_month"]]) % 12 + 1
    if length:
        # A quarter of thirteen weeks that ends on April 2 is March's.
        return f"{length}:{year}-{month - (int(day or 31) <= 7):02}"
    return f"day:{year}-{month:02}-{int(day):02}" if day else f"1:{year}-{month:02}"


def _symbol(match: re.Match[str]) -> str:
    if match["shift"]:
        return f"{LENGTHS[match['unit']]}:@{SHIFTS[match['shift']]}"
    if match["year"]:
        return f"12:{_year(match['year'])}-{'' if match[0] == match['year'] else 'F'}12"
    if match["month"]:
        return _month_symbol(match)
    length = LEXICON["numbers"].get(match["months"]) or (6 if match["h"] or match["part"] == "half" else 3)
    number = int(match["q"] or match["q_first"] or match["h"] or ORDINALS.get(match["ordinal"], 1))
    year = _year(match["part_year"] or match["year_first"])
    if match["part_shift"]:
        year = list(RELATIVE_YEARS)[SHIFTS[match["part_shift"]] + 1]
    return f"{length}:{year}-F{min(12, length * number):02}"


def find_dates(sentence: str, lowered: str) -> list[DateWords]:
    if not CUE.search(lowered):
        return []
    return [
        DateWords(*match.span(), _symbol(match))
        for match in PERIOD.finditer(lowered)
        # "may" and "march" are also verbs.
        if match[0].rstrip(".") not in ("may", "march", "mar")
        or (sentence[match.start()].isupper() and "in " in lowered)
    ]
