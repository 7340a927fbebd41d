"""The amounts that one sentence gives for a measure such as revenue: its level, and its change in percent.

Only listed words may stand between a measure and its amounts. So a sentence that is worded in any other way gives no
figure, rather than a wrong one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from finloom.calls.periods import COMPARING
from finloom.calls.wording import AROUND, WORDING, listed, whole_words
from finloom.schema.records import Figure

MEASURES = WORDING["measures"]
MEASURE = whole_words(f"(?P<{name}>{measure['says']})" for name, measure in MEASURES.items())
RISES, FALLS = listed("figures", "rises"), listed("figures", "falls")
BETWEEN = listed("figures", "between") | RISES | FALLS
WORD = re.compile(r"[a-z]+")
QUALIFIER = "|".join([*WORDING["figures"]["bases"], *listed("figures", "neutral")])
LEADS_TO_MEASURE = re.compile(rf"(?: per (?:diluted )?share)? (?:of |in )?(?:(?:{QUALIFIER}) )*")
PROFITS = ("net_income", "operating_income")
LARGEST_PER_SHARE = 500


@dataclass
class Amounts:
    """`direction` is 1 or -1, for `change`. `start` and `end` are those of the measure's name."""

    measure: str
    start: int
    end: int
    level: Figure | None = None
    change: Figure | None = None
    direction: int = 0
    previous: Figure | None = None

    @property
    def figure(self) -> Figure:
        figure = self.level or self.change
        assert figure
        return figure


def join_ranges(lowered: str, figures: Sequence[Figure]) -> list[Figure]:
    """The reader takes "from $2 to $3" and "up 5% to 7%" for moves. In guidance they are mostly ranges."""
    joined: list[Figure] = []
    for figure in figures:
        low = joined[-1] if joined else None
        if low and low.low is None and figure.low is None and low.unit in (figure.unit, None):
            before, gap = lowered[max(0, low.start - 24) : low.start], lowered[low.end : figure.start]
            is_from = (
                before.endswith("from ") and "rang" not in before and AROUND["moving"].search(lowered, 0, low.start)
            )
            is_move = is_from and not AROUND["onward"].match(lowered, figure.end)
            is_range = re.fullmatch(r"(?: per (?:diluted )?share)? to ", gap) or (
                gap == " and " and re.search("between|range", before)
            )
            widest = 9 if figure.unit == "%" or "rang" in before else 1.6
            if is_range and not is_move and low.value < figure.value < low.value * widest:
                middle = (low.value + figure.value) / 2
                joined[-1] = replace(figure, start=low.start, value=middle, low=low.value, high=figure.value)
                continue
        joined.append(figure)
    return joined


def _direction(words: Sequence[str]) -> int:
    return next((1 if word in RISES else -1 for word in reversed(words) if word in RISES or word in FALLS), 0)


def _is_money(figure: Figure) -> bool:
    return figure.unit is not None and figure.unit.isupper()


def _fits(unit: str, figure: Figure, masked: str) -> bool:
    if unit == "%":
        return figure.unit == "%"
    if unit == "share":
        return _is_money(figure) and abs(figure.value) < LARGEST_PER_SHARE
    is_bare_money = figure.unit is None and bool(AROUND["not_a_count"].match(masked, figure.end))
    return (_is_money(figure) or is_bare_money) and abs(figure.value) >= 100_000


def _role(masked: str, last: int, figure: Figure, following: Figure | None, unit: str) -> str:
    """Whether a figure is a `level`, a `change` or a `previous` one, by the words since the one before."""
    gap, after = masked[last : figure.start], masked[figure.end : following.start if following else None]
    is_left_behind = following and following.unit == figure.unit and AROUND["leads_to_next"].fullmatch(after)
    if figure.low is not None and gap.split() == ["from"] and not is_left_behind:
        return "level"  # "we forecast EPS from $1 to $2"
    if (is_left_behind and "from" in gap.split()) or (COMPARING.search(gap) and not AROUND["arrives"].search(gap)):
        return "previous"
    if AROUND["move_after"].match(after) or AROUND["by"].search(gap):
        return "change"
    moves = [word.end() for word in WORD.finditer(gap) if word[0] in RISES or word[0] in FALLS]
    is_rate = figure.unit == "%" and unit != "%"
    return "change" if moves and (is_rate or not AROUND["level_after"].search(gap, moves[-1])) else "level"


def _following(name: re.Match[str], masked: str, figures: Sequence[Figure], own: Amounts) -> Iterator[Amounts]:
    """`figures` are those between the measure's name and the next one's."""
    measure, unit = own.measure, MEASURES[own.measure]["unit"]
    per_share = Amounts("eps", *name.span()) if measure in PROFITS else own
    last, role, direction = name.end(), "level", 0
    for figure, following in zip_longest(figures, figures[1:]):
        words = WORD.findall(masked, last, figure.start)
        is_per_share = unit == "share" or (measure in PROFITS and bool(AROUND["per_share"].match(masked, figure.end)))
        # No part of a company has earnings per share, so there a few other words do no harm.
        if sum(word not in BETWEEN for word in words) > 3 * is_per_share:
            if last > name.end() or len(words) > 12 or not (unit == "share" or measure in PROFITS):
                break
            last, role = figure.end, "unsure"
            continue
        if words[:1] == ["and"] and last == name.end() and not {"was", "were", "to"} & set(words):
            break
        if (
            AROUND["bygone"].match(masked, figure.end)
            and figure.unit != "%"
            and not AROUND["arrives"].search(masked, last, figure.start)
        ):
            role = "previous"
        elif not (words[-1:] == ["or"] or (role == "previous" and words[-1:] == ["and"])) or last == name.end():
            role = _role(masked, last, figure, following, unit)
        after = AROUND["move_after"].match(masked, figure.end)
        direction = _direction(after[0].split() if after else words) or direction
        if measure == "net_income" and "," not in masked[last : figure.start]:
            is_per_share |= bool(AROUND["cents"].fullmatch(masked, figure.start, figure.end))
        target = per_share if is_per_share and _fits("share", figure, masked) else own
        is_change = role == "change" and figure.unit == "%" and direction and not measure.endswith("margin")
        is_other = AROUND["other_change"].match(masked, figure.end) or "sequential" in masked[: figure.start]
        if is_change and not own.change and not is_other:
            own.change, own.direction = figure, direction
        is_level = role == "level" or (role == "unsure" and target is not own)
        if is_level and measure != "comparable_sales" and _fits(MEASURES[target.measure]["unit"], figure, masked):
            target.level = target.level or figure
        if role == "previous" and own.level and own.level.end == last and _fits(unit, figure, masked):
            own.previous = figure
        last = figure.end
    yield from (found for found in ([own] if per_share is own else [own, per_share]) if found.level or found.change)


def _leading(name: re.Match[str], masked: str, figures: Sequence[Figure]) -> Figure | None:
    """The level in "$330 million of adjusted EBITDA"."""
    figure = next((figure for figure in reversed(figures) if figure.end <= name.start()), None)
    if not figure or figure.unit == "%" or not LEADS_TO_MEASURE.fullmatch(masked, figure.end, name.start()):
        return None
    if figure.value > LARGEST_PER_SHARE and not re.search(r"\b(?:we|company)\b", masked[: figure.start]):
        return None  # "Retail set a record with $900 million in sales"
    if (after := MEASURE.match(masked, name.end() + 1)) and after.lastgroup == "unnamed":
        return None  # "a $0.30 EPS headwind"
    is_change = _direction(WORD.findall(masked, 0, figure.start)[-3:]) or AROUND["by"].search(masked, 0, figure.start)
    return figure if _fits(MEASURES[str(name.lastgroup)]["unit"], figure, masked) and not is_change else None


def _is_in_a_list(found: Amounts, names: Sequence[re.Match[str]], masked: str) -> bool:
    """In "sales and income were $9 million and $2 million", the first figure is not the last measure's."""
    before = [name.end() for name in names if name.end() <= found.start]
    is_joined = before and not re.search(r"\d", masked[before[-1] : found.start])
    return bool((is_joined or "respectively" in masked) and AROUND["listed"].match(masked, found.figure.end))


def find_amounts(masked: str, figures: Sequence[Figure]) -> Iterator[Amounts]:
    """`masked` is a lower-case sentence with each of its dates as an x and spaces."""
    names: list[re.Match[str]] = []
    for name in MEASURE.finditer(masked):
        # "Earnings per share was a net loss of" and "a net loss of $9 million, or a loss of" name one measure.
        follows = names[-1].lastgroup if names else None
        is_restated = follows in ("eps", "net_income") and AROUND["restated"].search(masked, 0, name.start())
        if not (is_restated and name[0].endswith("loss")):
            names.append(name)
    for name, following in zip_longest(names, names[1:]):
        if "name" in MEASURES[str(name.lastgroup)]:
            own = Amounts(str(name.lastgroup), name.start(), name.end(), _leading(name, masked, figures))
            stop = following.start() if following else len(masked)
            found = _following(name, masked, [f for f in figures if name.end() <= f.start < stop], own)
            yield from (each for each in found if not _is_in_a_list(each, names, masked))
