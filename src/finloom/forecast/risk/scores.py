"""The metrics of a forecast of risk, and what an evaluation and its report say of them."""

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.risk.backtests import backtest, pinball
from finloom.forecast.risk.outcomes import HORIZONS, LOG_VOLS, TAIL
from finloom.forecast.task import Run

POINTS = 3000  # the most that a scatter shows


def tallies(keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
    """By week. Weeks with no case are kept, so that a block of the bootstrap is a stretch of time."""
    errors = (outputs[LOG_VOLS] - outcome[LOG_VOLS]) ** 2
    columns = {f"error_{horizon}": errors[name] for horizon, name in zip(HORIZONS, LOG_VOLS, strict=True)}
    columns |= {f"cases_{horizon}": errors[name].notna() for horizon, name in zip(HORIZONS, LOG_VOLS, strict=True)}
    losses = {
        "pinball": pinball(outcome["return"], outputs["var_95"]),
        "breaches": outcome["return"] < -outputs["var_95"],
    }
    rows = pd.DataFrame(columns | losses).assign(cases=1).set_axis(pd.DatetimeIndex(keys["origin"]).tz_localize(None))
    return rows.resample("W").sum().rename_axis("week")


def metrics(sums: Tallies) -> Metrics:
    """`mse` is the mean over the horizons that have an outcome. `pinball` is in percentage points."""
    total = {name: values.sum(-1) for name, values in sums.items()}
    errors = {f"mse_{horizon}": total[f"error_{horizon}"] / total[f"cases_{horizon}"] for horizon in HORIZONS}
    each = np.array(list(errors.values()))
    return {
        "mse": np.nansum(each, axis=0) / np.isfinite(each).sum(axis=0),
        **errors,
        "pinball": 100 * total["pinball"] / total["cases"],
        "breaches": total["breaches"] / total["cases"],
    }


def _scored(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = run.rows & run.dataset.known
    return run.dataset.cases.keys[rows], run.dataset.outcome[rows]


def backtests(run: Run) -> pd.DataFrame:
    """A row for each model."""
    keys, outcome = _scored(run)
    found = {name: backtest(keys, outcome["return"], outputs.loc[keys.index]) for name, outputs in run.outputs.items()}
    return pd.DataFrame(found).T.rename_axis("model")


def _chance(p: float) -> str:
    return "not tested" if np.isnan(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def remarks(run: Run) -> list[str]:
    keys, outcome = _scored(run)
    found = backtest(keys, outcome["return"], next(iter(run.outputs.values())).loc[keys.index])
    verdict = "passes" if found["Kupiec p"] >= 0.05 else "fails"
    said = [
        f"The 95% VaR was breached in {found['breached']:.1%} of {len(keys):,} cases, which {verdict} Kupiec's test "
        f"({_chance(found['Kupiec p'])}; Christoffersen's for runs of breaches: {_chance(found['Christoffersen p'])})."
    ]
    if found["breached"]:
        said[0] += (
            f" Those losses averaged {found['shortfall seen']:.1%}, against an expected shortfall of "
            f"{found['shortfall expected']:.1%}."
        )
    if len(keys) > 20 * keys["origin"].nunique():
        said.append("Many stocks share each day, so their breaches come together and both tests reject too readily.")
    return said


def charts(run: Run) -> list[Chart]:
    keys, outcome = _scored(run)
    name, outputs = next(iter(run.outputs.items()))
    outputs = outputs.loc[keys.index]
    errors = {
        model: [sums[f"error_{h}"].sum() / max(sums[f"cases_{h}"].sum(), 1) for h in HORIZONS]
        for model, sums in run.tallies.items()
    }
    shown = slice(None, None, -(-len(keys) // POINTS))
    daily = pd.DataFrame({"forecast": outputs["log_vol_15"], "realised": outcome["log_vol_15"]}).transform(np.exp)
    breached = outcome["return"] < -outputs["var_95"]
    losses = pd.DataFrame({"var": outputs["var_95"] * 100, "return": outcome["return"]})
    losses["group"] = np.where(breached, "lost more", "held")
    by_month = daily.set_axis(pd.DatetimeIndex(keys["origin"]).tz_localize(None)).resample("MS").median().dropna()
    bins = pd.qcut(outputs["var_95"].rank(method="first"), min(5, len(keys)), labels=False) if len(keys) > 1 else [0]
    sizes = pd.DataFrame({"var": outputs["var_95"], "breached": breached}).groupby(np.asarray(bins)).mean()
    sizes = sizes.set_axis([f"VaR near {size:.2%}" for size in sizes.pop("var")]).assign(promised=TAIL)
    return [
        Chart(
            "Backtests of the value at risk",
            "table",
            backtests(run),
            caption="A good one is breached in 0.05 of the cases; a p under 0.05 rejects it. The shortfalls are the "
            "mean loss when it was breached, as forecast and as it turned out.",
        ),
        Chart("Squared error by horizon", "bar", pd.DataFrame(errors, [f"{h} days" for h in HORIZONS]), y="MSE"),
        Chart(f"Daily volatility over the next 15 days: {name}", "line", by_month, y="median of a month", percent=True),
        Chart("Each next day against its value at risk", "scatter", losses[shown], "VaR, %", "return", percent=True),
        Chart(
            "Breaches by the size of the value at risk",
            "bar",
            sizes,
            y="share of cases",
            caption="In fifths of the cases. A VaR that is right only on average is breached unevenly.",
            percent=True,
        ),
    ]
