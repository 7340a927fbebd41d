"""A figure that a company states, as numbers and as a line for a summary."""

import re
from dataclasses import dataclass

from finloom.calls.amounts import MEASURE, MEASURES, Amounts
from finloom.calls.lines import Line, Quote
from finloom.calls.periods import Period
from finloom.calls.wording import AROUND, WORDING, whole_words
from finloom.schema.records import Figure

ACTION = whole_words(f"(?P<{name}>{'|'.join(words)})" for name, words in WORDING["figures"]["actions"].items())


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


def _written(line: Line, figure: Figure) -> str:
    words = re.sub(r" per (?:diluted )?share", "", line.spoken[figure.start : figure.end].replace(" and ", " to "))
    words = re.sub(r" ?%", " percent", re.sub(r"%(?= to |-)", "", words)).replace("(", "")
    bound = AROUND["bound"].search(line.lowered, max(0, figure.start - 16), figure.start)
    return f"{'about' if bound[2] else bound[1] or ''} {words}".strip() if bound and figure.low is None else words


def _action(lowered: str, found: Amounts) -> str | None:
    """What was done to this guidance. In "we raised prices and expect EPS of", nothing was."""
    if not (actions := list(ACTION.finditer(lowered, 0, found.figure.start))):
        return None
    done, *later = AROUND["next_clause"].split(lowered[actions[-1].end() : found.figure.start])
    named = {match.lastgroup for match in MEASURE.finditer(done)}
    is_of_this = found.measure in named if named else not done.strip() or AROUND["guidance"].search(done)
    return actions[-1].lastgroup if is_of_this or not later else None


def state(line: Line, found: Amounts, basis: str, period: Period | None, is_forecast: bool) -> Stated:
    level, change, lowered = found.level, found.change, line.lowered
    action = _action(lowered, found) if is_forecast else None
    says_loss = re.search(r"\bloss\b", lowered[found.start : max(found.end, found.figure.end + 5)])
    is_loss = bool(level and (level.value < 0 or says_loss))
    name = "sales" if lowered[found.start : found.end] == "sales" else MEASURES[found.measure]["name"]
    name = re.sub("earnings|income", "loss", name) if is_loss else name
    moves = ("down", "up") if is_forecast else ("fell", "rose")
    moved = f"{moves[found.direction > 0]} {_written(line, change)}" if change else ""
    amount = _written(line, level) if level else moved
    says = f"{moved} to {amount}" if level and change and found.measure == "revenue" and not is_forecast else amount
    is_on_the_year = found.previous and AROUND["year_before"].match(lowered, found.previous.end)
    if found.previous and is_on_the_year and found.measure == "revenue" and not (change or is_forecast):
        says += f" versus {_written(line, found.previous)}"
    if is_loss and "loss" not in name and not says.startswith(("-", "−")):
        says = f"negative {says}"
    if level and "share" in name and "continuing op" in lowered[max(0, found.start - 5) : level.end + 45]:
        says += " from continuing operations"
    view = action and ("view:" if not level else "view" if action == "reaffirms" else "view to")
    has_year = period and is_forecast and str(period.year) in lowered  # "FY22" is not written out
    when = period and ("quarterly" if period.part == "quarter" else str(period) if has_year else period.part)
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
