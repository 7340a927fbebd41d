"""Dates, quarters and years in a sentence, as the symbols of `schema.periods`."""

import re
from typing import NamedTuple

from finloom.reader.lexicon import LEXICON, any_of
from finloom.schema.periods import RELATIVE_YEARS

MONTHS = {name: number for number, names in enumerate(LEXICON["months"], 1) for name in names.split("|")}
ORDINALS, SHIFTS = LEXICON["ordinals"], LEXICON["shifts"]
LENGTHS = {"month": 1, "quarter": 3, "qtr": 3, "half": 6, "year": 12, "three": 3, "six": 6, "nine": 9, "twelve": 12}

YEAR = r"(?:19|20)\d\d"
FISCAL = r"(?:fiscal year|fiscal|full[- ]year|fy)"
CUE = re.compile(rf"\b(?:{any_of([*MONTHS, *LENGTHS])}\b|{YEAR}|q[1-4]|[1-4]q|h[12]\b|fy)")
PERIOD = re.compile(
    rf"""\b(?:
        (?P<shift>{any_of(SHIFTS)})[ ](?:fiscal[ ])?(?P<unit>month|quarter|year)
      | (?:(?:{any_of(ORDINALS)}[- ])?(?P<length>quarter|qtr|year|three|six|nine|twelve)
           (?:[- ]months?)?(?:[ ]period)?[ ]end(?:ed|ing)[ ])?
        (?:(?P<day_first>[0-3]?\d)[ ])?(?P<month>{any_of(MONTHS)})\b\.?
        (?:[ ](?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\d%]|[.,]\d|[ ](?:pct|mln|million|percent)))?
        (?:,?[ ](?P<month_year>{YEAR}))?
      | (?:(?:{FISCAL}[ ]?)?(?P<year_first>{YEAR})[ ])?
        (?:(?P<ordinal>{any_of(ORDINALS)})[- ]{{1,3}}(?:fiscal[ ])?(?P<part>quarter|qtr|half)
          |q(?P<q>[1-4])|(?P<q_first>[1-4])q|h(?P<h>[12])|(?P<nine>(?:first[ ])?nine[- ]months))
        (?:[ ,]{{0,2}}(?:of[ ])?(?:{FISCAL}[ ]?)?(?P<part_year>{YEAR}|(?<=['qy])\d\d|'\d\d)
          |[ ](?:of[ ])?(?P<part_shift>{any_of(SHIFTS)})[ ]year)?(?![ ]end(?:ed|ing))
      | (?<![$.,])(?:{FISCAL}[ ]?)?(?P<year>{YEAR}|(?<=fy)\d\d)(?![.,]\d|%|[ ](?:jobs|workers|employees|shares|dlrs))
    )(?!\w)""",
    re.VERBOSE,
)


class DateWords(NamedTuple):
    start: int
    end: int
    symbol: str


def _year(words: str | None) -> str:
    return "*" if words is None else words.lstrip("'").rjust(3, "0").rjust(4, "2")


def _symbol(match: re.Match[str]) -> str:
    if match["shift"]:
        return f"{LENGTHS[match['unit']]}:@{SHIFTS[match['shift']]}"
    if match["year"]:
        return f"12:{_year(match['year'])}-{'' if match[0] == match['year'] else 'F'}12"
    if match["month"]:
        year, month, day = _year(match["month_year"]), MONTHS[match["month"]], match["day"] or match["day_first"]
        if match["length"]:
            # A quarter of thirteen weeks that ends on April 2 is March's.
            return f"{LENGTHS[match['length']]}:{year}-{month - (int(day or 31) <= 7):02}"
        return f"day:{year}-{month:02}-{int(day):02}" if day else f"1:{year}-{month:02}"
    length = 9 if match["nine"] else 6 if match["h"] or match["part"] == "half" else 3
    number = int(match["q"] or match["q_first"] or match["h"] or ORDINALS.get(match["ordinal"], 1))
    year = _year(match["part_year"] or match["year_first"])
    if match["part_shift"]:
        year = list(RELATIVE_YEARS)[SHIFTS[match["part_shift"]] + 1]
    return f"{length}:{year}-F{length * number:02}"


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
