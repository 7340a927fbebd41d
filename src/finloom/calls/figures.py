"""The results and the guidance that a company states for itself as a whole."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from finloom.calls.amounts import MEASURE, MEASURES, QUALIFIER, Amounts, find_amounts, join_ranges
from finloom.calls.lines import Line
from finloom.calls.periods import COMPARING, Mention, Period, compared_quarters, mentions
from finloom.calls.stated import Stated, state
from finloom.calls.wording import AROUND, WORDING, listed, whole_words
from finloom.reader.dates import MONTHS, find_dates
from finloom.reader.sentences import find_quantities
from finloom.schema.records import Figure

WORDS = WORDING["figures"]
FORWARD, HAPPENED, SUPPOSING, PARTS, ADJUSTING = (
    whole_words(WORDS[name]) for name in ("forward", "happened", "supposing", "parts", "adjusting")
)
CUES = FORWARD, HAPPENED
BASIS, BEFORE = whole_words(WORDS["bases"]), listed("figures", "before")
QUALIFYING = listed("terms", "qualifiers")
QUALIFIERS = re.compile(rf"(?:\b(?:{QUALIFIER}),? )*$")
ON_A_BASIS = re.compile(rf"(?:on an?(?: daily)?|^ ?as) ({QUALIFIER})(?: basis|\b)")
# Sentences for which a period holds when no other is named: in results, and in guidance.
REMEMBERED = {False: 4, True: 8}
LEAST_GUIDED = 0.3  # of the quarter's revenue; guidance for less is that of some part
SAME = 0.03  # two sums of money within this share of each other are one, rounded differently


def names_a_part(line: Line, end: int, own_names: Collection[str]) -> bool:
    """Whether the sentence, up to `end`, speaks of a segment, or has a name that is not the company's."""
    names = {name.lower() for name in AROUND["name"].findall(line.spoken, 0, end)} - MONTHS.keys() - QUALIFYING
    # "Aerospace delivered sales of" is told from "We delivered" and "Revenue increased" by its first word.
    first, verb, *_ = *line.words, "", ""
    is_verb = verb.endswith("ed") or verb in ("had", "grew")
    if is_verb and first.isalpha() and first not in BEFORE | QUALIFYING and verb not in QUALIFYING:
        names |= set() if line.terms[0].is_subject or MEASURE.match(line.lowered) else {first}
    return bool(names.difference(own_names) or PARTS.search(line.lowered, 0, end))


def _is_of_a_part(line: Line, masked: str, start: int, own_names: Collection[str]) -> bool:
    word = re.search(r"([a-z&]+)(?:'s?)? $", masked[:start])
    return bool(word and word[1] not in BEFORE and word[1] not in own_names) or names_a_part(line, start, own_names)


def _basis(lowered: str, qualifiers: str, found: Amounts) -> str:
    """How the measure is adjusted."""
    figure = found.figure
    unit = AROUND["per_share"].match(lowered, figure.end)
    end = unit.end() if unit else figure.end
    named = BASIS.findall(f"{qualifiers} {unit[0] if unit else ''}")
    if found.measure == "eps" and "operating" in lowered[found.start : found.end]:
        named.append("operating")
    stated = ON_A_BASIS.search(re.split(r"\d", lowered[: found.start])[-1]) or ON_A_BASIS.search(
        re.split(r"[\d,$]| or | and ", lowered[max(end, found.end) :])[0]
    )
    if not named and stated:
        named = BASIS.findall(stated[1])
    if not named and ADJUSTING.search(lowered, 0, figure.start):
        named = ["adjusted"]
    return " ".join(dict.fromkeys(named)).replace("gaap", "GAAP")


def _is_forecast(lowered: str, figure: Figure) -> bool:
    ahead, past = (max((m.start() for m in cue.finditer(lowered, 0, figure.start)), default=-1) for cue in CUES)
    is_hinted = figure.low is not None or lowered.startswith((" is our", " is expected"), figure.end)
    return ahead > past or (is_hinted and past < 0)


def _own_period(lowered: str, named: Sequence[Mention], figure: Figure) -> Period | None:
    """The period just after the figure, else the last before it, else the sentence's only one."""
    for mention in named:
        if mention.start >= figure.end and AROUND["period_after"].fullmatch(lowered, figure.end, mention.start):
            return mention.period
    if before := [mention for mention in named if mention.start < figure.end]:
        # "The fourth quarter of fiscal '21" may come as a quarter and then a year.
        is_split = len(before) > 1 and before[-2].period.is_quarter and before[-1].start - before[-2].end < 12
        return before[-1 - is_split].period
    later = [mention.period for mention in named if mention.period.part != "earlier"]
    return later[0] if len(later) == 1 and (later[0].is_quarter or not later[0].year or figure.low) else None


class FigureFinder:
    """Reads sentences in order, since one that names no period has that of the sentences just before it."""

    def __init__(self, quarter: int | None, own_names: Collection[str]) -> None:
        self._quarter, self._own_names = quarter, own_names
        self._context: dict[bool, tuple[int, str]] = {}
        self._count = 0

    def _period(self, own: Period | None, is_forecast: bool, lowered: str) -> Period | None:
        since, part = self._context.get(is_forecast, (0, ""))
        # Speakers pass from the year's results to the quarter's without saying so.
        part = "" if part == "FY" and (not is_forecast or "quarter" in lowered) else part
        period = own or (Period(part) if part and self._count - since <= REMEMBERED[is_forecast] else None)
        # Only a year's last call reports on the year.
        if not is_forecast and not own and self._quarter != 4 and not (period and period.part == "YTD"):
            period = Period("quarter") if self._quarter else period
        if period and self._quarter and period.part.endswith("quarter"):
            return Period(f"Q{self._quarter % 4 + 1 if is_forecast else self._quarter}")
        return period

    def _figures(self, line: Line, masked: str, figures: list[Figure], named: list[Mention]) -> Iterator[Stated]:
        lowered, compared = line.lowered, compared_quarters(line.spoken)
        for found in find_amounts(masked, figures):
            qualifiers = QUALIFIERS.search(lowered, max(0, found.start - 60), found.start)
            assert qualifiers
            clause = re.split(r"[;,] | and ", lowered[: min(found.start, found.figure.start)])[-1]
            if SUPPOSING.search(masked, 0, found.figure.start) or COMPARING.search(clause[-45:]):
                continue
            if line.is_disowned or AROUND["taken_back"].match(lowered, found.figure.end):
                continue
            is_whole = MEASURES[found.measure]["unit"] == "share" or "consolidated" in qualifiers[0]
            if not is_whole and _is_of_a_part(line, masked, qualifiers.start(), self._own_names):
                continue
            is_forecast = _is_forecast(lowered, found.figure)
            period = self._period(_own_period(masked, named, found.figure), is_forecast, lowered)
            if (
                period
                and found.change
                and period.is_quarter
                and compared
                and period.part not in compared
                and "year" not in lowered
            ):
                found.change = None
            if (found.level or found.change) and not (period and period.part in ("earlier", "later")):
                yield state(line, found, _basis(lowered, qualifiers[0], found), period, is_forecast)

    def read(self, line: Line) -> list[Stated]:
        if line.quote.role in ("analyst", "operator"):
            return []
        self._count += 1
        masked, is_ahead, stated = line.lowered, bool(FORWARD.search(line.lowered)), []
        has_figure = line.is_claim and line.has_amount and MEASURE.search(masked)
        figures, dates = find_quantities(line.spoken) if has_figure else ([], find_dates(line.spoken, masked))
        named = list(mentions(masked, dates))
        if figures:
            for start, end, _ in dates:
                masked = masked[:start] + "x".ljust(end - start) + masked[end:]
            stated = list(self._figures(line, masked, join_ranges(masked, figures) if is_ahead else figures, named))
        periods = [mention.period for mention in named if mention.period.part not in ("earlier", "later", "H1", "H2")]
        if periods and (stated or not line.is_claim or line.topics.keys() & {"guidance", "earnings", "revenue"}):
            self._context[is_ahead] = self._count, periods[0].part
        elif stated and is_ahead in self._context:
            since, part = self._context[is_ahead]
            self._context[is_ahead] = (self._count if self._count - since <= REMEMBERED[is_ahead] else since), part
        return stated


def _is_same(one: Stated, other: Stated) -> bool:
    if one.value is None or other.value is None:
        return one.change == other.change
    leeway = SAME if MEASURES[one.measure]["unit"] == "money" else 0
    return abs(one.value - other.value) <= leeway * abs(one.value)


def headline_figures(stated: Iterable[Stated], quarter: int | None) -> list[Stated]:
    """One figure for each measure, basis and period: the first, unless a later one is fuller."""
    chosen: dict[tuple[object, ...], Stated] = {}
    for figure in stated:
        part = figure.period.part if figure.period else ""
        if quarter and part[:1] == "Q" and (figure.status == "actual") != (part == f"Q{quarter}"):
            continue
        first = chosen.setdefault(key := (figure.status, figure.measure, figure.basis, part), figure)
        adds_range = first.low is None and (figure.low or math.inf) <= (first.value or 0) <= (figure.high or 0)
        adds_change = figure.measure == "revenue" and first.change is None and figure.change is not None
        if figure.value is not None and (
            first.value is None or adds_range or (adds_change and _is_same(first, figure))
        ):
            chosen[key] = figure
    # The same figure may come again with another label, or with no period. The first that has a period stands.
    kept: list[Stated] = []
    for figure in sorted(chosen.values(), key=lambda figure: figure.period is None):
        alike = (
            k
            for k in kept
            if k.measure == figure.measure and (figure.period or k.period or "")[:1] == (k.period or "")[:1]
        )
        if not any(_is_same(k, figure) and (k.key == figure.key or not (k.basis and figure.basis)) for k in alike):
            kept.append(figure)
    sales = [
        f.value for f in kept if (f.status, f.measure) == ("actual", "revenue") and f.period and f.period.is_quarter
    ]
    least = LEAST_GUIDED * next(filter(None, sales), 0)
    parts = [f for f in kept if (f.status, f.measure) == ("forecast", "revenue") and (f.value or least) < least]
    return [figure for figure in chosen.values() if figure in kept and figure not in parts]
