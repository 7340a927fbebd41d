"""Simulate the prices, statements and earnings dates of the invented market that `finloom demo` ingests.

Usage: python tools/simulate_sample.py [--out DIR]

Daily returns are a market factor, a sector factor and noise, all independent over time and of the news, the statements
and the volumes: there is no direction in them to predict. The noise is greater on the day after a release.

The sample's texts quote the statements' figures and dates, and set price targets near the prices. Changing the seed,
the profiles or the order of the draws means revising those texts.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import exchange_calendars as xcals
import numpy as np
import pandas as pd

SAMPLE = Path(__file__).resolve().parents[1] / "src" / "finloom" / "api" / "sample"
SEED = 20210104
FIRST_DAY, LAST_DAY = "2021-01-04", "2023-06-30"
FIRST_QUARTER, LAST_QUARTER = "2020Q4", "2023Q1"
MARKET_VOLATILITY, SECTOR_VOLATILITY = 0.009, 0.006
DAILY_DRIFT = 0.0003
TAIL_DEGREES = 5
REACTION = 4  # a stock's own noise on the day after a release, over its usual
SCHEDULED = {
    "ticker": "HLCY",
    "date": "2023-07-25",
    "release_time": "post",
    "announced_at": "2023-06-28T08:00:00-04:00",
}
HOLIDAY_LIFT = 0.12  # of a consumer company's fourth-quarter revenue


class Profile(NamedTuple):
    """Where a company starts and how it tends to move."""

    price: float  # dollars a share
    revenue: float  # millions of dollars a quarter
    growth: float  # of revenue, a quarter
    margin: float  # net income over revenue


PROFILES = {
    "HLCY": Profile(84, 820, 0.040, 0.18),
    "ZMBL": Profile(57, 960, -0.010, 0.11),
    "OSKV": Profile(41, 340, 0.020, 0.13),
    "QVRN": Profile(66, 1900, 0.015, 0.06),
    "TVXA": Profile(33, 610, 0.005, 0.08),
    "NVLQ": Profile(112, 270, 0.045, 0.05),
    "KVTH": Profile(38, 5200, 0.010, 0.04),
    "ULMC": Profile(24, 190, 0.060, -0.06),
    "GNWK": Profile(29, 1450, -0.005, 0.06),
    "ADVK": Profile(128, 2300, 0.005, 0.07),
    "FRWN": Profile(73, 310, 0.025, 0.10),
    "BMFR": Profile(52, 1700, 0.000, 0.06),
    "PLVN": Profile(46, 150, 0.050, -0.10),
    "ISMR": Profile(61, 420, -0.010, 0.15),
    "THSV": Profile(94, 3600, 0.005, 0.19),
    "CDVH": Profile(105, 740, 0.015, 0.14),
    "LMBV": Profile(48, 480, -0.025, 0.12),
    "WRNH": Profile(69, 2800, 0.008, 0.05),
    "MRWB": Profile(77, 6400, 0.005, 0.03),
    "PMBW": Profile(44, 1550, 0.008, 0.07),
    "SRWK": Profile(58, 880, 0.012, 0.12),
    "KSVO": Profile(31, 520, -0.015, 0.04),
    "DVNH": Profile(36, 690, -0.020, 0.05),
    "YRLW": Profile(27, 230, 0.030, 0.06),
}


def shocks(rng: np.random.Generator, size: int) -> np.ndarray:
    """Draw independent, heavy-tailed shocks of mean zero and variance one."""
    return np.asarray(rng.standard_t(TAIL_DEGREES, size) * np.sqrt((TAIL_DEGREES - 2) / TAIL_DEGREES))


def simulate_prices(
    companies: pd.DataFrame, earnings: pd.DataFrame, days: pd.DatetimeIndex, rng: np.random.Generator
) -> pd.DataFrame:
    """Return a close and a volume for each company and trading day. Every stock has the same expected return."""
    market = MARKET_VOLATILITY * shocks(rng, len(days))
    sectors = {sector: SECTOR_VOLATILITY * shocks(rng, len(days)) for sector in companies["sector"].unique()}
    frames = []
    for ticker, sector in zip(companies["ticker"], companies["sector"], strict=True):
        profile = PROFILES[ticker]
        noise = rng.uniform(0.009, 0.016) * shocks(rng, len(days))
        noise[days.get_indexer(pd.to_datetime(earnings["date"][earnings["ticker"] == ticker])) + 1] *= REACTION
        returns = DAILY_DRIFT + rng.uniform(0.8, 1.3) * market + sectors[sector] + noise
        close = profile.price * np.cumprod(1 + returns)
        usual_volume = 2e6 * np.sqrt(profile.revenue) / profile.price
        volume = usual_volume * rng.lognormal(0, 0.3, len(days)) * (1 + 20 * np.abs(returns))
        frames.append(
            pd.DataFrame({"date": days, "ticker": ticker, "close": close.round(2), "volume": volume.astype("int64")})
        )
    return pd.concat(frames).sort_values(["date", "ticker"])


def simulate_statements(companies: pd.DataFrame, days: pd.DatetimeIndex, rng: np.random.Generator) -> pd.DataFrame:
    """Return each company's quarterly figures, in dollars, published after a close some weeks past the quarter."""
    quarters = pd.period_range(FIRST_QUARTER, LAST_QUARTER, freq="Q")
    ends = quarters.end_time.normalize()
    frames = []
    for ticker, sector in zip(companies["ticker"], companies["sector"], strict=True):
        profile = PROFILES[ticker]
        trend = np.cumsum(rng.normal(profile.growth, 0.025, len(quarters)))
        season = 1 + HOLIDAY_LIFT * ((quarters.quarter == 4) & (sector == "Consumer"))
        revenue = profile.revenue * np.exp(trend) * season
        net_income = revenue * rng.normal(profile.margin, 0.012, len(quarters))
        lag = pd.Timedelta(days=25 if ticker == "HLCY" else int(rng.integers(20, 41)))  # Halcyra's call is in October
        published = (days[days.searchsorted(ends + lag)] + pd.Timedelta("16:05:00")).tz_localize("America/New_York")
        frames.append(
            pd.DataFrame(
                {
                    "ticker": ticker,
                    "period_end": ends,
                    "published_at": [moment.isoformat() for moment in published],
                    # Whole millions, so that a story can quote a figure exactly.
                    "revenue": revenue.round().astype("int64") * 1_000_000,
                    "net_income": net_income.round().astype("int64") * 1_000_000,
                }
            )
        )
    return pd.concat(frames).sort_values(["ticker", "period_end"])


def main() -> None:
    """Write prices.csv.xz, statements.csv and earnings.csv."""
    parser = argparse.ArgumentParser(description="Simulate the numeric files of the demo's sample.")
    parser.add_argument("--out", type=Path, default=SAMPLE, help="folder to write to (default: the bundled sample)")
    out: Path = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)

    companies = pd.read_csv(SAMPLE / "companies.csv")
    days = xcals.get_calendar("XNYS", start=FIRST_DAY, end=LAST_DAY).sessions
    price_rng, statement_rng = np.random.default_rng(SEED).spawn(2)
    statements = simulate_statements(companies, days, statement_rng)
    earnings = statements[["ticker"]].assign(date=statements["published_at"].str[:10], release_time="post")
    prices = simulate_prices(companies, earnings, days, price_rng)
    prices.to_csv(out / "prices.csv.xz", index=False, float_format="%.2f", lineterminator="\n")
    statements.to_csv(out / "statements.csv", index=False, lineterminator="\n")
    pd.concat([earnings, pd.DataFrame([SCHEDULED])]).to_csv(out / "earnings.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
