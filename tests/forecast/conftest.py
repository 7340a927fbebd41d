from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import finloom

NAMES = [
    "Marlow",
    "Quill",
    "Verlane",
    "Tamber",
    "Oskin",
    "Brayton",
    "Culver",
    "Dunlow",
    "Fenwick",
    "Garrod",
    "Hollis",
    "Ingram",
]
# The same words twice in a week would be a copy.
BROKERS = ["Barclays", "Citigroup", "Jefferies", "JPMorgan", "UBS"]


def simulate(seed, lag=2):
    """A market in which a stock moves `lag` days after its upgrade or downgrade, which comes after the close.

    Names link to tickers only through the texts, some of them late, and one stock is listed and one delisted midway.
    """
    random = np.random.default_rng(seed)
    days = pd.bdate_range("2020-01-06", periods=400)
    ratings = random.choice([-1, 0, 1], (len(days), len(NAMES)), p=[0.1, 0.8, 0.1])
    returns = random.normal(0, 0.01, ratings.shape) + 0.015 * np.vstack([np.zeros((lag, len(NAMES))), ratings[:-lag]])
    tickers = [name[:4].upper() + "X" for name in NAMES]
    closes = pd.DataFrame(50 * np.exp(returns.cumsum(axis=0)), days.rename("date"), pd.Index(tickers, name="ticker"))
    closes.iloc[:300, 0] = closes.iloc[330:, 1] = np.nan
    news = [
        (
            days[day],
            f"{BROKERS[day % 5]} {'upgraded' if ratings[day, stock] > 0 else 'downgraded'} {NAMES[stock]} Corp.",
        )
        for day, stock in np.argwhere(ratings)
    ]
    for stock, name in enumerate(NAMES):
        news.append((days[0 if stock % 4 else 310], f"{name} Corp (NYSE: {tickers[stock]}) held a meeting."))
        news.append((days[random.integers(400)], f"{name} Corp supplies parts to {NAMES[stock - 1]} Corp."))
    news = pd.DataFrame(news, columns=["date", "text"]).assign(date=lambda rows: rows["date"] + pd.Timedelta(hours=17))
    prices = closes.stack().dropna().rename("close").reset_index()
    return SimpleNamespace(news=news, prices=prices.assign(volume=random.integers(1, 1000, len(prices))))


@pytest.fixture(scope="session")
def markets():
    return simulate(0), simulate(1), simulate(0, lag=1)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    def build(**tables):
        folder = tmp_path_factory.mktemp("market")
        for name, table in tables.items():
            table.to_csv(folder / f"{name}.csv", index=False)
        store = finloom.open(folder / "market.finloom")
        assert store.ingest(folder, tz="America/New_York").problems == []
        return store

    return build


@pytest.fixture(scope="session")
def planted(build, markets):
    return build(**vars(markets[0]))


@pytest.fixture(scope="session")
def trade():
    """Facts of 20 weeks, dated on Sundays. Firms link within their trade, mostly, and two more appear each week."""
    random = np.random.default_rng(0)
    rows = []
    for week, day in enumerate(pd.date_range("2021-01-03", periods=20, freq="7D").strftime("%Y-%m-%d")):
        firms = np.arange(80 + 2 * week)
        for subject in random.choice(firms, 40):
            relation = random.choice(["supplies", "collaborates_with", "Lends_To"])
            pool = firms[(firms != subject) & ((firms % 8 == subject % 8) | (random.random() < 0.1))]
            rows.append((f"F{subject}", relation, f"F{random.choice(pool)}", day))
    return pd.DataFrame(rows, columns=["subject", "relation", "object", "published_at"]).drop_duplicates()


@pytest.fixture(scope="session")
def traded(build, trade):
    return build(facts=trade)


@pytest.fixture
def links_audit(traded):
    return traded, {"as_of": "2021-02-21"}
