"""What other companies have reported: those whose growth has moved with a company's, and those linked to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from finloom.forecast.revenue.history import Features, Track, quietly
from finloom.forecast.revenue.questions import DAY, reach
from finloom.forecast.revenue.statements import Floats, Ints, Statements

RECORD = 20  # periods over which companies are compared
LIMIT = 3.0  # swings; a merger at one peer says nothing of the others


def standardised(values: Floats) -> Floats:
    """Rows whose products are correlations, shrunk toward zero where a row is short. A gap counts as the mean."""
    centred = np.nan_to_num(values - quietly(np.nanmean, values)[:, None])
    size = np.sqrt((centred**2).sum(1)) + 1e-9
    return np.asarray(centred * (np.sqrt(np.isfinite(values).mean(1)) / size)[:, None])


@dataclass(frozen=True)
class Field:
    """Every company as known at one origin. Arrays have a row for each code, and are NaN for those not reporting."""

    at: int
    rows: Ints
    """The cases of this origin."""
    codes: Ints
    """Their companies."""
    last: Ints
    ends: Floats
    turn: Floats
    """The last change in growth, in swings."""
    surprise: Floats
    """The last move beyond that usual for its season, in swings."""
    record: Floats
    """Growth and then its changes, standardised, counted back from the origin."""
    length: float

    @property
    def newer(self) -> Floats:
        """How much of a period each company has reported beyond each case's."""
        ahead = np.nan_to_num(self.ends - self.ends[self.codes, None]) / self.length
        return np.where(ahead > 0.15, ahead.clip(max=1), 0)


def fields(statements: Statements, asked: pd.DataFrame) -> Iterator[Field]:
    own, year, code = statements.own, statements.per_year, np.arange(len(statements.companies))
    for rows in asked.groupby("at").indices.values():
        at = int(asked["at"].iloc[rows[0]])
        now = statements.slot(code, at // DAY)
        last, _ = own.latest(code, now, at, reach(statements) + 2)
        track = Track(statements, code, last, at)
        back = np.arange(1, RECORD + 2) - (now - last)[:, None]
        growth = np.take_along_axis(track.growth, back.clip(0, track.growth.shape[1] - 1), 1)
        growth = np.where((back >= 0) & (back < track.growth.shape[1]), growth, np.nan) / track.swing[:, None]
        changes = (growth[:, :-1] - growth[:, 1:]).clip(-LIMIT, LIMIT)
        around = (growth - quietly(np.nanmedian, growth)[:, None]).clip(-2 * LIMIT, 2 * LIMIT)
        # Earlier years' seasons hold those years' pace too, which would pass for a surprise common to all companies.
        drift = np.nan_to_num(track.growth[:, 1] - quietly(np.nanmedian, track.growth[:, 1:])) / year
        yield Field(
            at,
            np.asarray(rows),
            asked["code"].to_numpy()[rows],
            last,
            own.ends[own.row(code, last, at)],
            ((track.growth[:, 0] - track.growth[:, 1]) / track.swing).clip(-LIMIT, LIMIT),
            ((track.surprise(0) - drift) / track.swing).clip(-LIMIT, LIMIT),
            np.hstack([standardised(around), standardised(changes)]),
            statements.length,
        )


@dataclass(frozen=True)
class Circle:
    """A weight for each case and company. `doubt` is that of a silent member, so that a few do not count in full."""

    weights: Floats
    doubt: float


def _others(field: Field, weights: Floats) -> Floats:
    weights[np.arange(len(field.codes)), field.codes] = 0
    return weights


def by_record(field: Field) -> dict[str, Circle]:
    """Companies whose growth has been alike, by the cube of their correlation, and then all of them."""
    alike = _others(field, field.record[field.codes] @ field.record.T / 2)
    return {"alike": Circle(alike.clip(0) ** 3, 0.3), "all": Circle(_others(field, np.ones_like(alike)), 20.0)}


def by_sector(field: Field, lists: pd.DataFrame) -> Circle:
    """A company is in the sector of the latest list known that gives it one."""
    latest = lists[lists["at"] <= field.at].groupby("code")["sector"].last()
    sector = pd.factorize(latest.reindex(range(len(field.last))))[0]
    return Circle(_others(field, ((sector[field.codes, None] == sector) & (sector >= 0)).astype(float)), 3.0)


def by_links(field: Field, links: pd.DataFrame) -> Circle:
    holding = links.loc[(links["at"] <= field.at) & (links["until"] > field.at), ["code", "peer"]].drop_duplicates()
    pairs = holding.merge(pd.DataFrame({"code": field.codes}).reset_index(names="row"))
    weights = np.zeros((len(field.codes), len(field.last)))
    weights[pairs["row"], pairs["peer"]] = 1
    return Circle(weights, 2.0)


def features(field: Field, circles: dict[str, Circle]) -> Features:
    """For each circle, the mean turn and surprise, and the surprise of members that have reported later months."""
    found = {}
    for name, circle in circles.items():
        for kind, weights, values in (
            ("turn", circle.weights, field.turn),
            ("surprise", circle.weights, field.surprise),
            ("newer", circle.weights * field.newer, field.surprise),
        ):
            total = weights @ np.isfinite(values).astype(float)
            mean = weights @ np.nan_to_num(values) / (total + circle.doubt)
            found[f"{name}_{kind}"] = np.where(total > 0, mean, np.nan)
    return found
