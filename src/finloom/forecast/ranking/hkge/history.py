"""A ranking's `Cases.context`: each day's prices, and facts with the trading days on which they are in the graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.ranking.hkge.indicators import channels
from finloom.forecast.ranking.knowledge import Knowledge
from finloom.forecast.ranking.neighbours import ENDS, NEIGHBOURS
from finloom.forecast.ranking.panel import Panel

MEMORY = 5  # trading days for which an event stays in the graph
CLEAR_TONE = 0.2
TRIPLE = ["head", "relation", "tail"]
# For each input: its relations, and the ends that hear from the other. Any other fact is heard at both ends, as a tie
# of partners if it always holds, and else as an event.
HEARD = {**NEIGHBOURS, "sector": (["in_sector"], ENDS), "tone": (["good_tone", "bad_tone"], ["subject"])}


@dataclass(frozen=True)
class History:
    """Days count from the first close. `places` has each case's `day` and `column`, and `companies` each column's.

    `facts` is sorted by `day`, the first close at which a fact was known, and holds to before `until`. `along` and
    `against` say which way its messages may pass.
    """

    horizon: int
    places: pd.DataFrame
    companies: NDArray[np.object_]
    channels: NDArray[np.float32]
    facts: pd.DataFrame


def _spells(facts: pd.DataFrame, panel: Panel, zone: str) -> pd.DataFrame:
    """Repeats of an event count once a day, and those of a standing fact once while it holds."""
    day, standing = panel.first_day(facts["known_at"]), facts["holds"] == "always"
    end = np.where(facts["holds"] == "instant", 0, panel.end_day(facts["holds_until"]))
    clock = facts["known_at"].dt.tz_convert(zone).dt
    calendar = {"month": clock.month, "day_of_month": clock.day, "hour": clock.hour + 1}
    facts = facts.assign(
        day=day,
        until=np.where(standing, end, np.maximum(end, day + MEMORY)),
        input=np.where(standing, "partners", "events"),
        copy=np.where(standing, -1, day),
        **{name: values.mask(standing, 0) for name, values in calendar.items()},
    ).sort_values(["known_at", *TRIPLE, "head_type", "tail_type", "copy", "until"], ignore_index=True)
    fact = facts.groupby([*TRIPLE, "copy"], sort=False).ngroup()
    covered = facts["until"].groupby(fact).cummax().groupby(fact).shift(fill_value=0)
    facts["day"] = np.maximum(facts["day"], covered)
    spells = facts[facts["day"] < facts["until"]].sort_values("day", kind="stable", ignore_index=True)
    return spells[[*TRIPLE, "head_type", "tail_type", "input", "day", "until", *calendar]]


def _tone(tone: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """The tone of a company's texts between two closes, as an event where it is clear."""
    days = tone.groupby([tone["company"].rename("head"), pd.Series(panel.first_day(tone["known_at"]), tone.index)])
    tone = days.agg(known_at=("known_at", "max"), mean=("sentiment", "mean")).reset_index("head")
    tone = tone[tone["mean"].abs() > CLEAR_TONE]
    relation = np.where(tone["mean"] > 0, "good_tone", "bad_tone")
    return tone.assign(
        relation=relation, tail="concept:tone", head_type="organization", tail_type="concept", holds="instant"
    )


def _is_heard(facts: pd.DataFrame, end: str, inputs: Sequence[str]) -> pd.Series:
    named = [relation for relations, _ in HEARD.values() for relation in relations]
    heard = [r for name, (relations, ends) in HEARD.items() if name in inputs and end in ends for r in relations]
    return facts["relation"].isin(heard) | (~facts["relation"].isin(named) & facts["input"].isin(inputs))


@dataclass
class Histories:
    """Called with an instant and inputs, it gives the context. Nothing is worked out until then."""

    knowledge: Knowledge
    panel: Panel
    places: pd.DataFrame
    horizon: int

    @cached_property
    def _channels(self) -> NDArray[np.float32]:
        return channels(self.panel)

    @cached_property
    def _facts(self) -> pd.DataFrame:
        edges, tone = self.knowledge.facts, self.knowledge.tone
        names = {"subject_id": "head", "object_id": "tail", "subject_type": "head_type", "object_type": "tail_type"}
        facts = pd.concat([edges.rename(columns=names), _tone(tone, self.panel)], ignore_index=True)
        return _spells(facts, self.panel, self.knowledge.view.market.zone)

    def __call__(self, instant: pd.Timestamp, inputs: Sequence[str]) -> History:
        days = int(self.panel.closes.searchsorted(instant, "right"))
        facts = self._facts[self._facts["day"] < days]
        allowed = {"along": _is_heard(facts, "object", inputs), "against": _is_heard(facts, "subject", inputs)}
        facts = facts.assign(until=facts["until"].clip(upper=days), **allowed).query("along or against")
        companies = self.panel.securities["company"].to_numpy(object)
        prices = self._channels[:days] if "prices" in inputs else np.zeros_like(self._channels[:days])
        return History(self.horizon, self.places[self.places["day"] < days], companies, prices, facts)
