"""One stock's Bayesian VAR: its forecast, its posterior with ArviZ's diagnostics, and its record day by day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from finloom.forecast.charts import Chart
from finloom.forecast.risk.bayesian_var.gibbs import Posterior, sample
from finloom.forecast.risk.bayesian_var.regressions import PRIOR, Regressions, ahead_of, trailing_of
from finloom.forecast.risk.outcomes import HORIZONS, Floats, Numbers
from finloom.schema.errors import NotEnoughData, UsageError
from finloom.store.view import View

TERMS = ["intercept", *(f"past_{horizon}" for horizon in HORIZONS), "sigma"]
BOUNDS = (0.025, 0.975)
LEAST_RETURNS = 3 * max(HORIZONS)
MOST_DRAWS, AT_ONCE = 1_000_000, 200_000  # of all chains: for one day, and for the days that are sampled together
WORST_R_HAT, LEAST_ESS = 1.01, 400  # Vehtari et al. (2021)


@dataclass(frozen=True)
class Settings:
    days: int = 100
    window: int = 250
    chains: int = 4
    draws: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in {"days": 0, "window": 30, "chains": 2, "draws": 100, "seed": 0}.items():
            if not isinstance(value := getattr(self, name), int | np.integer) or not least <= value < 2**31:
                raise UsageError(f"--{name} must be a whole number from {least}, not {value!r}.")
        if self.chains * self.draws > MOST_DRAWS:
            raise UsageError(f"--chains times --draws is over the limit of {MOST_DRAWS:,}.")


@dataclass(frozen=True, repr=False, eq=False)
class RollingVar:
    ticker: str
    settings: Settings
    rolling: pd.DataFrame
    """For each `origin` and `horizon`: `log_vol`, with 95% from `low` to `high`, the `past` and the `actual`."""
    posterior: pd.DataFrame
    """The last origin's terms, with their intervals and diagnostics."""
    errors: pd.DataFrame
    """For each horizon, the absolute error as a share of the actual log volatility, over `settings.days` origins."""

    @property
    def forecast(self) -> pd.DataFrame:
        return self.rolling.tail(len(HORIZONS)).drop(columns="actual").reset_index(drop=True)

    @property
    def findings(self) -> list[str]:
        r_hat, size = self.posterior["r_hat"].max(), self.posterior[["ess_bulk", "ess_tail"]].to_numpy().min()
        verdict = "agree" if r_hat < WORST_R_HAT and size >= LEAST_ESS else "are too short to trust (raise --draws)"
        return [
            f"The chains {verdict}: R-hat is at most {r_hat:.3f}, and the effective sample size at least {size:,.0f}.",
            "It knows nothing of earnings dates. For a forecast that does, run `finloom forecast risk`.",
        ]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            f"Log volatility of {self.ticker}, with 95% intervals": self.forecast,
            "Absolute errors of the rolling forecasts, as shares of the actual log volatility": self.errors,
            "The posterior at the last origin": self.posterior,
        }

    @property
    def charts(self) -> list[Chart]:
        names = {"log_vol": "forecast", "low": "forecast low", "high": "forecast high", "actual": "actual"}
        lines = [
            Chart(f"The next {horizon} days", "line", rows.set_index("origin")[list(names)].rename(columns=names))
            for horizon, rows in self.rolling.groupby("horizon")
        ]
        tables = [Chart(title, "table", table.set_index("horizon")) for title, table in self.tables.items()]
        return [tables[0], *lines, *tables[1:]]

    def summary(self) -> str:
        tables = [
            f"{title}\n{rows.to_string(index=False, float_format='{:.3f}'.format)}"
            for title, rows in self.tables.items()
            if len(rows)
        ]
        return "\n\n".join([*tables, "\n".join(self.findings)])

    def __repr__(self) -> str:
        return self.summary()


def diagnosed(draws: Floats) -> pd.DataFrame:
    """Horizons by `TERMS` by chains by draws, as a row a term."""
    from arviz_stats.base import array_stats as arviz

    pooled = draws.reshape(*draws.shape[:2], -1)
    columns = {
        "mean": pooled.mean(axis=2),
        "sd": pooled.std(axis=2, ddof=1),
        **dict(zip(("low", "high"), np.quantile(pooled, BOUNDS, axis=2), strict=True)),
        **{f"mcse_{method}": arviz.mcse(draws, method=method) for method in ("mean", "sd")},
        "ess_bulk": arviz.ess(draws, method="bulk").round().astype(int),
        "ess_tail": arviz.ess(draws, method="tail", prob=(0.05, 0.95)).round().astype(int),
        "r_hat": arviz.rhat(draws),
    }
    index = pd.MultiIndex.from_product([HORIZONS, TERMS], names=["horizon", "term"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()


def terms_of(posterior: Posterior, level: float) -> Floats:
    """The last window's draws of `TERMS`, with the intercept of log volatilities as they are."""
    draws = np.concatenate([posterior.coefficients[-1], np.sqrt(posterior.variances[-1, :, None])], axis=1)
    draws[:, 0] += level * (1 - draws[:, 1:-1].sum(axis=1))
    return draws


def error_table(rolling: pd.DataFrame, days: int) -> pd.DataFrame:
    """The paper's table, and the squared errors of the forecast and of repeating the past."""
    rows = []
    for horizon, own in rolling.dropna(subset="actual").groupby("horizon"):
        own = own.tail(days)
        shares = ((own["log_vol"] - own["actual"]) / own["actual"]).abs()
        rows.append(
            {"horizon": horizon, "origins": len(own), "mean": shares.mean(), "sd": shares.std()}
            | {"skewness": shares.skew(), "kurtosis": shares.kurt()}
            | {f"q{share}": shares.quantile(share / 100) for share in (5, 25, 50, 75, 95)}
            | {"covered": own["actual"].between(own["low"], own["high"]).mean()}
            | {name: ((own[of] - own["actual"]) ** 2).mean() for name, of in (("mse", "log_vol"), ("mse_past", "past"))}
        )
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["horizon", "origins"])


def _forecasts(trailing: Floats, days: Numbers, settings: Settings) -> tuple[Floats, Floats]:
    """The means, lows and highs of these origins, and the last one's draws."""
    parts, size = [], settings.chains * settings.draws
    # Evenly spread errors leave less noise in the bounds than random ones would.
    errors = np.random.default_rng(settings.seed).permutation(ndtri((np.arange(size) + 0.5) / size))
    for some in np.array_split(days, min(len(days), -(-len(days) * size // AT_ONCE))):
        regressions = Regressions.of(trailing, some, settings.window)
        posterior = sample(regressions.products, PRIOR, settings.chains, settings.draws, settings.seed)
        means = regressions.means(posterior)
        outcomes = means + np.sqrt(posterior.variances).reshape(means.shape) * errors
        parts.append(np.stack([means.mean(axis=2), *np.quantile(outcomes, BOUNDS, axis=2)]))
    return np.concatenate(parts, axis=1), terms_of(posterior, regressions.level[-1])


def rolling_var(view: View, ticker: str, settings: Settings) -> RollingVar:
    bars = view.prices(ticker)
    if (returns := int(bars["return"].count())) < LEAST_RETURNS:
        raise NotEnoughData(
            f"{ticker} has {returns} daily returns known by then, and the Bayesian VAR needs {LEAST_RETURNS}. "
            "Ingest more of its prices."
        )
    trailing = trailing_of(bars[["return"]])[0]
    earlier = settings.days and settings.days + max(HORIZONS) - 1
    days = np.arange(max(LEAST_RETURNS, len(bars) - 1 - earlier), len(bars))
    forecasts, draws = _forecasts(trailing, days, settings)
    index = pd.MultiIndex.from_product([bars["known_at"].iloc[days], HORIZONS], names=["origin", "horizon"])
    values = np.stack([*forecasts, trailing[days], ahead_of(trailing)[days]], axis=2).reshape(len(index), -1)
    rolling = pd.DataFrame(values, index, ["log_vol", "low", "high", "past", "actual"]).reset_index()
    return RollingVar(bars["ticker"].iloc[-1], settings, rolling, diagnosed(draws), error_table(rolling, settings.days))
