"""Money, percentages and counts as people write them: 12.1 mn, 3.9 mln dlrs, $2.3B, Rs 245 crore, 7-1/4 pct."""

import re

from finloom.reader.lexicon import LEXICON, any_of
from finloom.schema.records import Figure

CODES = {code.lower(): code for code in LEXICON["currency_codes"]["codes"]}
SIGNS = LEXICON["currency_signs"] | CODES
UNITS = LEXICON["units"] | LEXICON["cents"] | CODES
SCALES, NUMBER_WORDS = LEXICON["scales"], LEXICON["numbers"]

FRACTION = r"\d{1,4}[- ]\d{1,2}/(?:2|4|8|16|32)\b|\d/(?:2|4|8|16)\b"
DIGITS = FRACTION + r"|(?:\d{1,3}(?: \d{3}\b){1,4}|\d{1,15})(?:,\d{1,3}(?!\d)){0,5}(?:\.\d{1,9})?|\.\d{1,9}"
NUMBER = rf"{DIGITS}|{any_of(NUMBER_WORDS)}\b"
# Finding the numbers first and their surroundings afterwards is several times faster than one search for both.
ANCHOR = re.compile(rf"(?<![\d.])\.?\d|\b{any_of(NUMBER_WORDS)}\b")
SIGN = re.compile(rf"(?<![a-z]){any_of(SIGNS)} ?(?P<minus>[-−(])?$")
AMOUNT = re.compile(
    rf"(?P<number>{NUMBER})(?:(?!-[a-z]\b)\)?[ -]{{0,2}}(?P<scale>{any_of(SCALES)})(?![a-z&]))?"
    rf"(?:[ -]{{0,2}}(?P<unit>{any_of(UNITS)})(?![a-z]))?"
)
RANGE = re.compile(rf"(?P<word> to | and | ?[-–] ?)(?:{any_of(SIGNS)} ?)?")
RATIO = re.compile(rf"[- ]for[- ]({NUMBER})")
MOVE_BEFORE = re.compile(rf"\b{any_of(LEXICON['moves'])} (?:about |approximately )?$")
NEGATIVE_BEFORE = re.compile(r"(?:(?:^|[ (])[-−]|\b(?:of|was|were|to) \(|negative )$")
LONGER_NUMBER = re.compile(r"(?:ty[- ]|hundred (?:and )?|point )$")  # "twenty-five" is not five


def _number(words: str) -> float:
    if words in NUMBER_WORDS:
        return float(NUMBER_WORDS[words])
    if "/" in words:
        *whole, above, below = map(int, re.split(r"[- /]", words))
        return sum(whole) + above / below
    # A last group of under three digits follows a decimal comma: "12,1 mn".
    return float(re.sub(r",(\d{1,2})$", r".\1", words).replace(",", "").replace(" ", ""))


def _value(amount: re.Match[str], scale: str | None, unit: str | None) -> float:
    value = _number(amount["number"]) * SCALES.get(scale, 1) / (100 if unit in LEXICON["cents"] else 1)
    return float(f"{value:.12g}")


def _range_end(lowered: str, start: int, low: re.Match[str], is_money: bool) -> re.Match[str] | None:
    """The upper end of "$2.10 to $2.20", but not of "rose 5% to $3 million" or "from 5% to 7%"."""
    joint = RANGE.match(lowered, low.end())
    if not joint or not (high := AMOUNT.match(lowered, joint.end())):
        return None
    before = lowered[max(0, start - 30) : start]
    if MOVE_BEFORE.search(before) or (joint["word"] == " and " and "between" not in before):
        return None
    if low["unit"] not in (None, high["unit"]) or (joint.end() > joint.end("word") and not is_money):
        return None
    if is_money and not low["unit"] and high["unit"] and UNITS[high["unit"]] == "%":
        return None
    bottom = _value(low, low["scale"] or high["scale"], high["unit"])
    top = _value(high, high["scale"], high["unit"])
    # "rose $2 million to $40 million" is a change and a level; the ends of a range lie close together.
    return (
        high
        if bottom < top <= bottom * (2 if low["scale"] or low["unit"] not in (None, "%") or is_money else 4)
        else None
    )


def find_figures(lowered: str) -> list[Figure]:
    """The figures of a lower-case sentence whose dates are blanked out."""
    figures: list[Figure] = []
    position = 0
    while anchor := ANCHOR.search(lowered, position):
        start, position = anchor.span()
        if not (low := AMOUNT.match(lowered, start)):
            continue
        position = low.end()
        sign = SIGN.search(lowered, max(0, start - 7), start)
        currency = SIGNS[sign[0].rstrip(" -−(")] if sign else None
        start = sign.start() if sign else start
        before = lowered[max(0, start - 12) : start]
        if before[-1:].isalnum() or (low["number"] in NUMBER_WORDS and LONGER_NUMBER.search(before)):
            continue
        if ratio := RATIO.match(lowered, position):
            position = ratio.end()
            figures.append(Figure(start, position, _number(low["number"]) / (_number(ratio[1]) or 1), "ratio"))
            continue
        high = _range_end(lowered, start, low, bool(currency)) or low
        position = high.end()
        unit = currency or UNITS.get(high["unit"])
        is_bare = not (unit or high["scale"])
        if lowered[position : position + 1].isalpha() or (is_bare and low["number"] in NUMBER_WORDS):
            continue
        ends = _value(low, low["scale"] or high["scale"], high["unit"]), _value(high, high["scale"], high["unit"])
        if high is not low:
            figures.append(Figure(start, position, float(f"{sum(ends) / 2:.12g}"), unit, *ends))
        else:
            is_negative = (sign and sign["minus"]) or NEGATIVE_BEFORE.search(before)
            figures.append(Figure(start, position, -ends[0] if is_negative else ends[0], unit))
    return figures
