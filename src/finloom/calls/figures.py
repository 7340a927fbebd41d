"""The results and the guidance that a company states for itself as a whole."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from finloom.calls.amounts import MEASURE, MEASURES, PER_SHARE, QUALIFIER, Amounts, find_amounts, join_ranges
from finloom.calls.lines import Line, Quote
from finloom.calls.periods import COMPARING, Mention, Period, mentions
from finloom.calls.wording import WORDING, listed, whole_words
from finloom.reader.dates import find_dates
from finloom.reader.sentences import find_quantities
from finloom.schema.records import Figure

WORDS = WORDING["figures"]
FORWARD, HAPPENED, SUPPOSING, PARTS, ADJUSTING = (
    whole_words(WORDS[name]) for name in ("forward", "happened", "supposing", "parts", "adjusting")
)
CUES = FORWARD, HAPPENED
ACTION = whole_words(f"(?P<{name}>{'|'.join(words)})" for name, words in WORDS["actions"].items())
BASIS, BEFORE = whole_words(WORDS["bases"]), listed("figures", "before")
QUALIFIERS = re.compile(rf"(?:\b(?:{QUALIFIER}),? )*$")
ON_A_BASIS = re.compile(rf"(?:on an?|^ ?as) ({QUALIFIER})(?: basis|\b)")
NAME = re.compile(r"(?<=[a-z,] )(?!Q\d|FY|GAAP|Slide|Page|E?D?EPS|EBITDA|Company|I\b|COVID|Non-|Adjusted)[A-Z][\w&]*")
PERIOD_AFTER = re.compile(r"(?: per(?: \w+){1,3}| of [\w ]{3,25})?(?: (?:for|in|during) (?:the |our )?(?:fiscal )?| )")
BOUND = re.compile(r"(at least|more than|over|nearly|almost|less than|up to)? $|(approximately|about|around|roughly) $")
# Sentences for which a period holds when no other is named: in results, and in guidance.
REMEMBERED = {False: 4, True: 8}
SAME = 0.03  # two figures within this share of each other are one, rounded differently


@dataclass(frozen=True)
class Stated:
    """A measure's `value`, or `low` to `high`, and its `change` in percent.

    `amount` is the figure as the sentence writes it, and `text` a line that reports it. `action` is `raises`, `lowers`
    or `reaffirms`, where the sentence says so of guidance.
    """

    text: str
    measure: str
    basis: str
    status: str
    period: Period | None
    amount: str
    value: float | None
    low: float | None
    high: float | None
    unit: str | None
    change: float | None
    action: str | None
    quote: Quote

    @property
    def label(self) -> str:
        return f"{self.basis} {MEASURES[self.measure]['name']}".strip()

    @property
    def key(self) -> tuple[str, str]:
        return self.measure, {"GAAP": "", "non-GAAP": "adjusted"}.get(self.basis, self.basis)


def _is_of_a_part(line: Line, masked: str, start: int, own_names: Collection[str]) -> bool:
    word = re.search(r"([a-z&]+)(?:'s?)? $", masked[:start])
    names = (name[0].lower() for name in NAME.finditer(line.spoken, 0, start) if masked[name.start()] != "x")
    is_named = (word and word[1] not in BEFORE and word[1] not in own_names) or set(names).difference(own_names)
    return bool(is_named or PARTS.search(masked, 0, start))


def _basis(lowered: str, qualifiers: str, found: Amounts) -> str:
    """How the measure is adjusted."""
    figure = found.figure
    unit = PER_SHARE.match(lowered, figure.end)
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
        if mention.start >= figure.end and PERIOD_AFTER.fullmatch(lowered, figure.end, mention.start):
            return mention.period
    if before := [mention for mention in named if mention.start < figure.end]:
        # "The fourth quarter of fiscal '21" may come as a quarter and then a year.
        is_split = len(before) > 1 and before[-2].period.is_quarter and before[-1].start - before[-2].end < 12
        return before[-1 - is_split].period
    later = [mention.period for mention in named if mention.period.part != "earlier"]
    return later[0] if len(later) == 1 and (later[0].is_quarter or not later[0].year or figure.low) else None


def _written(line: Line, figure: Figure) -> str:
    words = re.sub(r" per (?:diluted )?share", "", line.spoken[figure.start : figure.end].replace(" and ", " to "))
    words = re.sub(r" ?%", " percent", re.sub(r"%(?= to |-)", "", words)).replace("(", "")
    bound = BOUND.search(line.lowered, max(0, figure.start - 16), figure.start)
    return f"{'about' if bound[2] else bound[1] or ''} {words}".strip() if bound and figure.low is None else words


def _stated(line: Line, found: Amounts, basis: str, period: Period | None, is_forecast: bool) -> Stated:
    level, change, lowered = found.level, found.change, line.lowered
    actions = [str(match.lastgroup) for match in ACTION.finditer(lowered, 0, found.figure.start)]
    action = actions[-1] if actions and is_forecast else None
    says_loss = re.search(r"\bloss\b", lowered[found.start : max(found.end, found.figure.end + 5)])
    is_loss = bool(level and (level.value < 0 or says_loss))
    name = "sales" if lowered[found.start : found.end] == "sales" else MEASURES[found.measure]["name"]
    name = re.sub("earnings|income", "loss", name) if is_loss else name
    moves = ("down", "up") if is_forecast else ("fell", "rose")
    moved = f"{moves[found.direction > 0]} {_written(line, change)}" if change else ""
    amount = _written(line, level) if level else moved
    says = f"{moved} to {amount}" if level and change and found.measure == "revenue" and not is_forecast else amount
    if is_loss and "loss" not in name and not says.startswith(("-", "−")):
        says = f"negative {says}"
    if level and "share" in name and "continuing op" in lowered[max(0, found.start - 5) : level.end + 45]:
        says += " from continuing operations"
    view = action and ("view" if action == "reaffirms" or not level else "view to")
    when = period and ("quarterly" if period.part == "quarter" else str(period) if is_forecast else period.part)
    text = " ".join(filter(None, [action or "sees" * is_forecast, when, basis, name, view, says]))
    numbers = (level.value, level.low, level.high) if level else (None, None, None)
    value, low, high = (number and -abs(number) for number in numbers) if is_loss else numbers
    return Stated(
        f"{text[0].upper()}{text[1:]}.",
        found.measure,
        basis,
        "forecast" if is_forecast else "actual",
        period,
        f"a loss of {amount}" if is_loss else amount,
        value,
        *((high, low) if is_loss else (low, high)),
        level.unit if level else None,
        found.direction * change.value if change else None,
        action,
        line.quote,
    )


class FigureFinder:
    """Reads sentences in order, since one that names no period has that of the sentences just before it."""

    def __init__(self, quarter: int | None, own_names: Collection[str]) -> None:
        self._quarter, self._own_names = quarter, own_names
        self._context: dict[bool, tuple[int, str]] = {}
        self._count = 0

    def _period(self, own: Period | None, is_forecast: bool) -> Period | None:
        since, part = self._context.get(is_forecast, (0, ""))
        period = own or (Period(part) if part and self._count - since <= REMEMBERED[is_forecast] else None)
        # Only a year's last call reports on the year.
        if not is_forecast and not own and self._quarter != 4 and not (period and period.part in ("YTD", "H1")):
            period = Period("quarter") if self._quarter or not period else period
        if period and self._quarter and period.part.endswith("quarter"):
            return Period(f"Q{self._quarter % 4 + 1 if is_forecast else self._quarter}")
        return period

    def _figures(self, line: Line, masked: str, figures: list[Figure], named: list[Mention]) -> Iterator[Stated]:
        lowered = line.lowered
        for found in find_amounts(masked, figures):
            qualifiers = QUALIFIERS.search(lowered, max(0, found.start - 60), found.start)
            assert qualifiers
            clause = re.split(r"[;,] | and ", lowered[: min(found.start, found.figure.start)])[-1]
            if SUPPOSING.search(masked, 0, found.figure.start) or COMPARING.search(clause[-45:]):
                continue
            is_whole = MEASURES[found.measure]["unit"] == "share"
            if not is_whole and _is_of_a_part(line, masked, qualifiers.start(), self._own_names):
                continue
            is_forecast = _is_forecast(lowered, found.figure)
            period = self._period(_own_period(masked, named, found.figure), is_forecast)
            if not period or period.part not in ("earlier", "later"):
                yield _stated(line, found, _basis(lowered, qualifiers[0], found), period, is_forecast)

    def read(self, line: Line) -> list[Stated]:
        if line.quote.role in ("analyst", "operator"):
            return []
        self._count += 1
        masked, is_ahead, stated = line.lowered, bool(FORWARD.search(line.lowered)), []
        has_figure = line.is_claim and line.has_amount and "respectively" not in masked and MEASURE.search(masked)
        figures, dates = find_quantities(line.spoken) if has_figure else ([], find_dates(line.spoken, masked))
        named = list(mentions(masked, dates))
        if figures:
            for start, end, _ in dates:
                masked = masked[:start] + "x".ljust(end - start) + masked[end:]
            stated = list(self._figures(line, masked, join_ranges(masked, figures) if is_ahead else figures, named))
        periods = [mention.period for mention in named if mention.period.part not in ("earlier", "later")]
        if periods and (stated or not line.is_claim or line.topics.keys() & {"guidance", "earnings", "revenue"}):
            self._context[is_ahead] = self._count, periods[0].part
        elif stated and is_ahead in self._context:
            since, part = self._context[is_ahead]
            self._context[is_ahead] = (self._count if self._count - since <= REMEMBERED[is_ahead] else since), part
        return stated


def _is_same(one: Stated, other: Stated) -> bool:
    if one.value is None or other.value is None:
        return one.change == other.change
    return abs(one.value - other.value) <= SAME * abs(one.value)


def headline_figures(stated: Iterable[Stated], quarter: int | None) -> list[Stated]:
    """One figure for each measure, basis and period: the first, unless a later one is fuller."""
    chosen: dict[tuple[object, ...], Stated] = {}
    for figure in stated:
        part = figure.period.part if figure.period else ""
        if quarter and part[:1] == "Q" and (figure.status == "actual") != (part == f"Q{quarter}"):
            continue
        first = chosen.setdefault(key := (figure.status, figure.key, part), figure)
        adds_range = figure.low is not None and first.low is None
        adds_change = figure.measure == "revenue" and first.change is None and figure.change is not None
        if figure.value is not None and (
            first.value is None or (_is_same(first, figure) and (adds_range or adds_change))
        ):
            chosen[key] = figure
    dated = [figure for figure in chosen.values() if figure.period]
    return [
        figure
        for figure in chosen.values()
        if figure.period or not any(figure.measure == other.measure and _is_same(figure, other) for other in dated)
    ]
