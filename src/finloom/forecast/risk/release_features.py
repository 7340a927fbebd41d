"""When the next release will move a stock, and how far its earlier ones and those of other companies did."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from finloom.forecast.risk.outcomes import HORIZONS, Floats, windows
from finloom.forecast.risk.price_features import QUARTER, YEAR, Activity, smooth
from finloom.forecast.risk.sources import Sources

JUMP = 3.0  # the volatility of a reaction day over that of a quiet one, where nothing else is known
DOUBT = 2.0  # that guess counts for this many of a company's own releases
MEMORY = 12  # releases after which one counts for half
AFTERMATH = 5


class Reactions:
    """What followed each release, from the day on which all of it was known."""

    def __init__(self, sources: Sources, activity: Activity, releases: pd.DataFrame) -> None:
        self._shape, self._activity = sources.daily.shape, activity
        day, column = releases["day"].to_numpy(), releases["column"].to_numpy()
        unsure = releases["unsure"].to_numpy()

        def around(matrix: pd.DataFrame, steps: range, start: np.ndarray = day) -> Floats:
            return windows(matrix.to_numpy(), start, column, steps)

        first, second = around(activity.stir, range(2)).T
        reacted = day + (unsure & (second > first))
        move = around(activity.moves, range(1), reacted)[:, 0]
        span = around(activity.spans, range(1), reacted)[:, 0]
        usual = np.exp(around(activity.usual, range(-1, 0))[:, 0])
        known = sources.panel.first_day(releases["known_at"])
        self.rows = pd.DataFrame(
            {
                "column": column,
                "day": reacted,
                "ready": np.maximum(day + unsure, known),
                "lateness": np.where(unsure, np.tanh(second - first), np.where(releases["timing"] == "post", 1, -1)),
                "move": move,
                "span": np.where(np.isnan(span), move, span),
                "ratio": np.minimum(np.where(np.isnan(span), move, (move + span) / 2) / usual, 5 * JUMP),
                "aftermath": np.log(around(activity.moves, range(1, AFTERMATH + 1), reacted).mean(1) / usual + 0.1),
            }
        )

    def own(self, values: pd.Series, wait: int = 0, memory: float = MEMORY) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Days by securities: the fading mean of a company's values so far, and how many it is worth."""
        rows = self.rows.assign(value=values, ready=self.rows["ready"] + wait).dropna(subset="value")
        rows = rows[rows["ready"] < self._shape[0]].sort_values(["column", "ready"], kind="stable")
        groups, fade = rows.groupby("column")["value"], 0.5 ** (1 / memory)
        means = groups.ewm(halflife=memory).mean().to_numpy() if len(rows) else np.empty(0)
        worth = (1 - fade ** (groups.cumcount() + 1)) / (1 - fade)
        return self.latest(rows, means), self.latest(rows, worth.to_numpy()).fillna(0)

    def latest(self, rows: pd.DataFrame, values: Floats) -> pd.DataFrame:
        matrix, kept = np.full(self._shape, np.nan), (rows["ready"] < self._shape[0]).to_numpy()
        matrix[rows["ready"][kept], rows["column"][kept]] = values[kept]
        return pd.DataFrame(matrix).ffill()

    def totals(self, values: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Days by securities: the sum and the number of the values that became known on each."""
        rows = self.rows[values.notna() & (self.rows["ready"] < self._shape[0])]
        sums, counts = np.zeros((2, *self._shape))
        np.add.at(sums, (rows["ready"], rows["column"]), values[rows.index])
        np.add.at(counts, (rows["ready"], rows["column"]), 1)
        return pd.DataFrame(sums), pd.DataFrame(counts)

    def everyones(self, half_life: int) -> Floats:
        """For each day, the recent ratio of reaction days to quiet ones over all companies."""
        sums, counts = (
            smooth(part.sum(axis=1).to_frame(), half_life)[0].to_numpy() * half_life
            for part in self.totals(self.rows["ratio"])
        )
        return np.asarray((sums + 5 * JUMP) / (counts + 5))

    def due(self) -> pd.DataFrame:
        """Days by securities: the day of the next release if it keeps to last year's, else a quarter after the last."""
        last = self.rows["day"]
        again = self.rows.groupby("column")["day"].shift(3) + YEAR
        return self.latest(self.rows, again.where((again - last).between(30, 100), last + QUARTER).to_numpy(float))


def _lateness(reactions: Reactions, activity: Activity, rows: pd.DataFrame) -> Floats:
    """With unknown timing, the chance that the second day reacts: from the company's habit and the first's stir."""
    place = rows["day"].to_numpy(), rows["column"].to_numpy()
    habit, worth = (part.to_numpy()[place] for part in reactions.own(reactions.rows["lateness"]))
    odds = 6 * np.nan_to_num(habit) * worth / (worth + 2)
    odds += np.where(rows["steps"] == 0, np.nan_to_num(3 * (0.55 - activity.stir.to_numpy()[place])), 0)
    return np.where(rows["unsure"], expit(odds.clip(-3.5, 3.5)), 0.0)


def release_features(reactions: Reactions, activity: Activity, rows: pd.DataFrame) -> pd.DataFrame:
    """`release_N` is the chance that a known release moves one of the next N days, or for 0 the origin's own.

    `due_N` is that of one that has no date yet. `jump` is the log of the reaction day's volatility over the
    guess of `JUMP` times the usual.
    """
    day, steps, past = rows["day"].to_numpy(), rows["steps"].to_numpy(), reactions.rows
    place, late = (day, rows["column"].to_numpy()), _lateness(reactions, activity, rows)
    usual = activity.usual.to_numpy()[place]

    def own(values: pd.Series, guess: Floats | float, wait: int = 0, memory: float = MEMORY) -> Floats:
        mean, worth = (part.to_numpy()[place] for part in reactions.own(values, wait, memory))
        return np.asarray((np.nan_to_num(mean) * worth + guess * DOUBT) / (worth + DOUBT))

    found = {"release_0": (1 - late) * (steps == 0)}
    for horizon in (1, *HORIZONS):
        found[f"release_{horizon}"] = (1 - late) * ((steps >= 1) & (steps <= horizon)) + late * (steps < horizon)
    ahead = np.where(np.isnan(steps), reactions.due().to_numpy()[place] - day, np.nan)
    for horizon in HORIZONS[1:]:
        found[f"due_{horizon}"] = np.nan_to_num(ndtr((horizon - ahead) / 4) * ndtr(ahead / 4))
    typical = reactions.everyones(250)[day]
    by_ratio = np.log(own(past["ratio"], typical)) + usual
    guess = typical * np.exp(activity.levels[250].to_numpy()[place])
    by_move, by_span = (np.log(own(past[name], guess)) for name in ("move", "span"))
    jump = (by_ratio + by_move + by_span) / 3
    since = day - reactions.latest(past, past["day"].to_numpy(float)).to_numpy()[place]
    found |= {
        "jump": jump - usual - np.log(JUMP),
        "jump_by_ratio": by_ratio - jump,
        "jump_lately": np.log(own(past["span"], np.exp(jump), memory=2)) - jump,
        "jump_of_others": np.log(reactions.everyones(10)[day] / typical),
        "aftermath": own(past["aftermath"], 0.0, wait=AFTERMATH),
        "just_released": np.nan_to_num(0.5 ** (since / 3)),
    }
    return pd.DataFrame(found, rows.index)
