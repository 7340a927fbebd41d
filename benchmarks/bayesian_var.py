"""The Bayesian VAR's Gibbs sampler beside PyMC's NUTS, and the record of its rolling forecasts.

    python -m venv pymc-env && pymc-env/bin/pip install pymc nutpie
    python -m benchmarks.bayesian_var --data DIR --pymc-python pymc-env/bin/python

PyMC gets the same priors, weights and centred regressors, with the four equations as one array. It runs on the rows,
which are worked out here anew, and on Finloom's sums of squares. Times are CPU-seconds on one thread, with the warm-up
and without compiling.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import finloom
from finloom.forecast.risk.bayesian_var.gibbs import sample
from finloom.forecast.risk.bayesian_var.regressions import PRIOR, WINDOW, Regressions, trailing_of
from finloom.forecast.risk.bayesian_var.rolling import diagnosed
from finloom.forecast.risk.outcomes import HORIZONS

CHAINS, DRAWS = 4, 2000
PEERS = {"PyMC, on rows": "rows", "PyMC, on sums": "sums", "nutpie, on sums": "nutpie"}
PYMC = """
import sys, time, numpy as np, pymc as pm, pytensor.tensor as pt
given, way, times = np.load(sys.argv[1]), sys.argv[2], []
chains, draws = map(int, given["size"])
with pm.Model() as model:
    terms = pm.Normal("terms", given["means"], given["spreads"], shape=(4, 5))
    variance = pm.InverseGamma("variance", *given["inverse_gamma"], shape=4)
    if way == "rows":
        x, y = given["rows"][..., :-1], given["rows"][..., -1]
        each = pm.logp(pm.Normal.dist((x * terms[:, None]).sum(2), variance[:, None] ** 0.5), y)
        pm.Potential("likelihood", (each.sum(1) / given["horizons"]).sum())
    else:
        both, products = pt.concatenate([terms, -np.ones((4, 1))], 1), given["products"]
        squares = (products * both[:, None] * both[:, :, None]).sum((1, 2))
        pm.Potential("likelihood", -(products[:, 0, 0] * pt.log(variance) + squares / variance).sum() / 2)
    settings = dict(draws=draws, tune=500, chains=chains, cores=1)
    if way == "nutpie":
        import nutpie
        compiled = nutpie.compile_pymc_model(model)
        times.append(time.process_time())
        found = nutpie.sample(compiled, **settings, seed=0, progress_bar=False).posterior
        times.append(time.process_time())
    else:
        found = pm.sample(**settings, random_seed=0, progressbar=False, compute_convergence_checks=False,
            nuts_sampler="pymc", callback=lambda trace, draw: times.append(time.process_time())).posterior
found = np.concatenate([found["terms"], np.sqrt(found["variance"].values[..., None])], 3).transpose(2, 3, 0, 1)
np.savez(sys.argv[3], draws=found, seconds=times[-1] - times[0])
"""


def plain_rows(returns: pd.Series) -> np.ndarray:
    trailing = pd.DataFrame({days: np.log(returns.rolling(days).std(ddof=0)) for days in HORIZONS})
    trailing -= trailing[max(HORIZONS)].tail(WINDOW).mean()
    tables = (trailing.assign(ahead=trailing[days].shift(-days))[:-days].tail(WINDOW) for days in HORIZONS)
    return np.stack([np.column_stack([np.ones(WINDOW), table]) for table in tables])


def samplers(bars: pd.DataFrame, python: str, folder: Path) -> pd.DataFrame:
    started = time.process_time()
    products = Regressions.of(trailing_of(bars[["return"]])[0], np.array([len(bars) - 1])).products
    posterior = sample(products, PRIOR, CHAINS, DRAWS)
    draws = np.concatenate([posterior.coefficients[0], np.sqrt(posterior.variances[0, :, None])], axis=1)
    runs = {"Finloom": (draws, time.process_time() - started)}
    given, found = folder / "given.npz", folder / "found.npz"
    prior = {"means": PRIOR.means, "spreads": PRIOR.spreads, "inverse_gamma": [PRIOR.shape, PRIOR.scale]}
    np.savez(
        given, rows=plain_rows(bars["return"]), products=products[0], horizons=HORIZONS, size=[CHAINS, DRAWS], **prior
    )
    for name, way in PEERS.items():
        subprocess.run([python, "-c", PYMC, given, way, found], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        with np.load(found) as run:
            runs[name] = run["draws"], float(run["seconds"])

    own, rows = diagnosed(draws), {}
    for name, (draws, seconds) in runs.items():
        table = diagnosed(draws)
        rows[name] = {"seconds": seconds, "least ESS": table["ess_bulk"].min(), "worst R-hat": table["r_hat"].max()}
        for moment in ("mean", "sd"):
            error = np.hypot(table[f"mcse_{moment}"], own[f"mcse_{moment}"])
            rows[name][f"largest gap in {moment}, in MCSEs"] = ((table[moment] - own[moment]).abs() / error).max()
    table = pd.DataFrame(rows).T
    speed = table["least ESS"] / table["seconds"]
    return table.assign(**{"ESS a second": speed, "ratio": speed["Finloom"] / speed})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--pymc-python")
    parser.add_argument("--every", type=int, default=10, help="score every Nth stock; 0 for none")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        store = finloom.open(Path(folder, "prices.finloom"))
        store.ingest(args.data / "sp500-prices-2013-2018")
        if args.pymc_python:
            bars = store.as_of("2017-02-15").prices("AAPL")
            print(samplers(bars, args.pymc_python, Path(folder)).round(3).to_string())
        if args.every:
            days = store.prices()["ticker"].value_counts().sort_index()
            tickers = days.index[days == days.max()][:: args.every]
            errors = pd.concat(finloom.volatility(store, ticker, days=450, draws=250).errors for ticker in tickers)
            print(f"The mean of {len(tickers)} stocks:\n{errors.groupby('horizon').mean().round(3).to_string()}")


if __name__ == "__main__":
    main()
