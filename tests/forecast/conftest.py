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


@pytest.fixture(scope="session")
def reporting(tmp_path_factory):
    """Twelve companies' seasonal revenue. Each quarter has a shock, which a company's guidance gives away.

    Every third company's year ends in January. Names link to tickers only through the texts.
    """
    random, rows, news = np.random.default_rng(0), [], []
    for number, name in enumerate(NAMES):
        ends = pd.date_range("2014", periods=28, freq="QE-JAN" if number % 3 == 0 else "QE")
        seasons = np.tile(random.normal(0, 0.15, 4), 7)
        revenue = (200e6 * np.exp(random.normal(0.003, 0.04, 28).cumsum() + seasons)).round(-5)
        ticker = name[:4].upper() + "X"
        for end, value, before in zip(ends, revenue, [np.nan] * 4 + list(revenue), strict=False):
            rows.append((ticker, end, end + pd.Timedelta(days=25 + number), value, value - 200e6, value * 3))
            if end.year >= 2016:
                level, way = f"${value / 1e6:.1f} million", "rise" if value > before else "fall"
                words = f"revenue of {level}" if number % 2 else f"revenue to {way}"
                news.append((end - pd.Timedelta(days=40), f"{name} Corp ({ticker}) expects {words} this quarter."))
    statements = pd.DataFrame(rows, columns=["ticker", "period_end", "published_at", "revenue", "net_income", "assets"])
    tickers, months = statements["ticker"].unique(), pd.date_range("2013", "2021", freq="MS")
    days = pd.bdate_range("2018", "2020-12-31")
    closes = pd.DataFrame(50 * np.exp(random.normal(0, 0.01, (len(days), 3)).cumsum(0)), days, tickers[:3])
    links = {"subject": tickers[:6], "relation": "supplies", "object": tickers[6:]}
    tables = {
        "statements": statements,
        "news": pd.DataFrame(news, columns=["published_at", "text"]),
        "prices": closes.stack().rename_axis(["date", "ticker"]).reset_index(name="close"),
        "INDPRO": pd.DataFrame({"date": months, "value": 100 + random.normal(0, 1, len(months)).cumsum()}),
        "links": pd.DataFrame(links | {"published_at": pd.date_range("2015", periods=6, freq="YS")}),
        "companies-2016-05-01": pd.DataFrame({"ticker": tickers, "sector": ["Energy", "Utilities"] * 6}),
    }
    folder = tmp_path_factory.mktemp("reporting")
    store = finloom.open(folder / "market.finloom")
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    store.ingest(*(folder / f"{name}.csv" for name in tables), workers=1)
    return store


CALLS = {
    "long": ["Bull flag on {}, buying here", "{} double bottom, more upside ahead", "Going long {}, it looks strong"],
    "short": ["Rising wedge on {}, selling here", "{} double top, more downside ahead", "Shorting {}, it looks weak"],
    "education": ["How to read a triangle, with {} as the example", "A lesson on risk, and what {} can teach us"],
}


@pytest.fixture(scope="session")
def reports():
    """150 short reports, one a day. One label in ten is wrong."""
    random = np.random.default_rng(0)
    rows = []
    for number, day in enumerate(pd.date_range("2020-06-01 12:00", periods=150)):
        label, ticker = random.choice(list(CALLS)), random.choice(["VERLX", "TAMBX", "BTC.X"])
        text = f"{random.choice(CALLS[label]).format('$' + ticker)}. Price {100 + number}."
        rows.append((f"r{number}", day, ticker, text, label if number % 10 else random.choice(list(CALLS))))
    return pd.DataFrame(rows, columns=["id", "published_at", "ticker", "text", "label"])


@pytest.fixture(scope="session")
def reported(build, reports):
    return build(reports=reports)


@pytest.fixture(scope="session")
def small_encoder(tmp_path_factory, reports):
    """A folder with an untrained BERT that knows the reports' words."""
    transformers = pytest.importorskip("transformers", reason="needs the extra `neural`")
    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(reports["text"].str.lower().str.findall("[a-z]+").sum()))]
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.set_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def stance_audit(reported, small_encoder):
    return reported, {"as_of": "2020-09-03", "pretrained": small_encoder}


@pytest.fixture(scope="session")
def releases():
    """Six stocks over 420 days, which move five times as much as usual on the day that reacts to a release.

    Even ones release before the open and odd ones after the close. The last has only its calls to tell of that.
    """
    import exchange_calendars

    random = np.random.default_rng(0)
    days = exchange_calendars.get_calendar("XNYS", start="2020-01-06", end="2021-12-31").sessions[:420]
    tickers = [name[:4].upper() + "X" for name in NAMES[:6]]
    scales, rows = np.tile(np.linspace(0.006, 0.02, 6), (len(days), 1)), []
    for stock, ticker in enumerate(tickers):
        for day in range(25 + 3 * stock, len(days) - 1, 63):
            scales[day + stock % 2, stock] *= 5
            rows.append((ticker, days[day], ("pre", "post")[stock % 2], NAMES[stock]))
    events = pd.DataFrame(rows, columns=["ticker", "date", "release_time", "name"])
    closes = pd.DataFrame(50 * np.exp(random.normal(0, scales).cumsum(axis=0)), days.rename("date"), tickers)
    prices = closes.rename_axis(columns="ticker").stack().reset_index(name="close")
    outlooks = random.choice(["We raised our guidance.", "We cut our dividend, and demand is uncertain."], len(events))
    calls = events[["ticker"]].assign(
        published_at=events["date"] + pd.to_timedelta(np.where(events["release_time"] == "pre", 8, 17), "h"),
        genre="call",
        text=events["name"] + " Corp's revenue rose " + (events.index + 2).astype(str) + "% this quarter. " + outlooks,
    )
    return SimpleNamespace(
        prices=prices.assign(volume=(1e7 * scales.ravel() * random.lognormal(0, 0.2, len(prices))).round()),
        earnings=events[events["ticker"] != tickers[-1]].drop(columns="name"),
        calls=calls,
        vix=pd.DataFrame({"date": days, "close": 20 * np.exp(random.normal(0, 0.03, len(days)).cumsum())}),
    )


@pytest.fixture(scope="session")
def releasing(build, releases):
    return build(**vars(releases))


@pytest.fixture
def risk_audit(releasing):
    """The cut is the last close before a release."""
    return releasing, {"as_of": "2021-02-10 16:00"}
