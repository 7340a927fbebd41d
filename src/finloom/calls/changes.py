"""What changed between two calls of one company."""

from collections.abc import Iterator
from dataclasses import dataclass

from finloom.calls.lines import Quote
from finloom.calls.reading import CallReading
from finloom.calls.scenarios import Match
from finloom.calls.stated import Stated
from finloom.calls.summary import weight
from finloom.calls.tone import tone_of

LEAST_SENTENCES, LEAST_RATIO = 5, 2.5  # for a topic to count as having grown or shrunk
LEAST_TONE = 0.2
LARGEST_RATIO, LARGEST_POINTS = 1.6, 15


@dataclass(frozen=True)
class Change:
    """`kind` is guidance, result, scenario, topic or tone. `quote` is from this call, and `before` from the last."""

    kind: str
    name: str
    change: str
    text: str
    quote: Quote | None = None
    before: Quote | None = None


def _is_same_period(old: Stated, new: Stated, last: int | None, quarter: int | None) -> bool:
    if not (old.period and new.period and old.period.part == new.period.part):
        return False
    if old.period.year and new.period.year:
        return old.period.year == new.period.year
    # With no year named, the calls must follow each other. A fourth quarter's call guides for another year.
    follows = bool(last and quarter and quarter == last % 4 + 1)
    return follows and (new.status == "actual" or quarter != 4) and old.period.part[0] in "QFH"


def _numbers(old: Stated, new: Stated) -> tuple[float, float] | None:
    """Two levels or two changes, unless they are so far apart that one may be of a segment or another period."""
    if old.value is None and new.change is not None and old.change is not None:
        return (old.change, new.change) if abs(new.change - old.change) < LARGEST_POINTS else None
    if old.value is None or new.value is None or old.unit != new.unit:
        return None
    # A quarter's profit does swing that far.
    may_swing = new.measure not in ("revenue", "capex") and (
        new.status == "forecast" or bool(new.period and new.period.is_quarter)
    )
    is_near = old.value * new.value > 0 and 1 / LARGEST_RATIO < new.value / old.value < LARGEST_RATIO
    return (old.value, new.value) if is_near or may_swing else None


def _against_guidance(now: CallReading, last: CallReading) -> Iterator[Change]:
    guided = [figure for figure in last.figures if figure.status == "forecast"]
    for new in now.figures:
        alike = (old for old in guided if old.key == new.key and _is_same_period(old, new, last.quarter, now.quarter))
        old = next(alike, None)
        if not old or not (numbers := _numbers(old, new)):
            continue
        was, value = numbers
        amount = new.amount if old.value is not None else f"{value:+g} percent"
        if new.status == "forecast":
            change = "raised" if value > was + 1e-9 else "lowered" if value < was - 1e-9 else "unchanged"
            is_resized = change == "unchanged" and old.low is not None and new.low is not None and old.low != new.low
            change = ("narrowed" if (new.low or 0) > (old.low or 0) else "widened") if is_resized else change
            since = f", from {old.amount}" * (change != "unchanged")
            text = f"{new.period} {new.label} guidance {change}: {amount}{since}."
            yield Change("guidance", new.measure, change, text, new.quote, old.quote)
        else:
            if old.value is None:  # the ends of a range of growth are not kept
                continue
            low, high = (was if end is None else end for end in (old.low, old.high))
            change = "above" if value > high else "below" if value < low else "within"
            text = f"{new.period} {new.label} of {new.amount} was {change} the guidance of {old.amount}."
            yield Change("result", new.measure, change, text, new.quote, old.quote)


def _firsts(reading: CallReading) -> dict[str, Match]:
    best = sorted(reading.matches, key=lambda match: weight(match.line, match.scenario.topic))
    return {match.scenario.name: match for match in best}


def _scenarios(now: CallReading, last: CallReading) -> Iterator[Change]:
    new, old = _firsts(now), _firsts(last)
    for name in (scenario.name for scenario in now.bank.scenarios):
        words = name.replace("_", " ")
        if name in new and name not in old:
            yield Change("scenario", name, "new", f"New on this call: {words}.", new[name].quote)
        elif name in old and name not in new:
            yield Change("scenario", name, "gone", f"Not said again: {words}.", None, old[name].quote)


def _topics(now: CallReading, last: CallReading) -> Iterator[Change]:
    shares, earlier = now.topic_shares(), last.topic_shares()
    for topic in now.bank.topics:
        sides = ((now, shares[topic], earlier[topic], "more"), (last, earlier[topic], shares[topic], "less"))
        for reading, share, other, change in sides:
            lines = [line for line in reading.claims if topic in line.topics]
            if len(lines) >= LEAST_SENTENCES and share >= max(LEAST_RATIO * other, other + 0.03):
                quote = max(lines, key=lambda line: weight(line, topic)).quote
                text = f"{change.title()} on {topic}: {shares[topic]:.0%} of sentences, from {earlier[topic]:.0%}."
                yield Change("topic", topic, change, text, *((quote, None) if reading is now else (None, quote)))


def find_changes(now: CallReading, last: CallReading) -> list[Change]:
    changes = [*_against_guidance(now, last), *_scenarios(now, last), *_topics(now, last)]
    tone, was = tone_of(now.claims)["tone"], tone_of(last.claims)["tone"]
    if abs(tone - was) >= LEAST_TONE:
        change, sign = ("brighter", 1) if tone > was else ("darker", -1)
        example = max(now.claims, key=lambda line: sign * tone_of([line])["tone"], default=None)
        text = f"The tone is {change}: {tone:+.2f}, from {was:+.2f}."
        changes.append(Change("tone", "tone", change, text, example.quote if example else None))
    return changes
