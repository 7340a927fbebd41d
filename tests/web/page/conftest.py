import pandas as pd
import pytest

import finloom

NASTY = "<img src=x onerror=alert(1)><script>alert(1)</script>"
STORIES = {
    "2021-01-05": "Oskavel Wafer will supply silicon wafers to Halcyra Semiconductor.",
    "2021-02-01": "Halcyra Semiconductor is reportedly in talks to buy Tindrel Labs.",
    "2021-04-01": "Halcyra Semiconductor denied that it will buy Tindrel Labs.",
    "2021-04-05": "What a day 🚀🚀. Halcyra Semiconductor 🎉 said revenue rose 12% to $940 million.",
}
TABLE = [
    ("2021-01-04", "Pelmar Mining", "supplies", "Oskavel Wafer"),
    ("2021-01-04", "Halcyra Semiconductor", "supplies", "Korvanth Motors"),
    ("2021-01-06", "Halcyra Semiconductor", "supplies", "Korvanth Autos"),
    ("2021-01-07", NASTY, "sues", "Halcyra Semiconductor"),
    ("2021-03-20", "Halcyra Semiconductor", "collaborates_with", "Latecomer Software"),
]


@pytest.fixture(scope="session")
def small_store(tmp_path_factory):
    store = finloom.open(tmp_path_factory.mktemp("small") / "small.finloom")
    days = pd.bdate_range("2021-01-04", "2021-04-30")
    stories = pd.DataFrame({"published_at": [*STORIES], "text": [*STORIES.values()]})
    store.ingest(
        pd.DataFrame({"ticker": ["HLCY"], "name": ["Halcyra Semiconductor"]}),
        stories.assign(
            source=NASTY, url=["https://wire.example/1", "javascript:alert(1)", " javascript:alert(1)", None]
        ),
        pd.DataFrame(TABLE, columns=["published_at", "subject", "relation", "object"]).assign(evidence=NASTY),
        pd.DataFrame({"ticker": "HLCY", "date": days, "close": range(100, 100 + len(days))}),
        pd.DataFrame(
            {"ticker": "HLCY", "period_end": ["2020-03-31", "2020-12-31", "2021-03-31"], "revenue": [8e8, 9e8, 9.4e8]}
            | {"published_at": ["2020-04-20", "2021-01-20", "2021-04-05"]}
        ),
        known_at="2021-01-01",
    )
    return store


@pytest.fixture(scope="module")
def client(serve_module, small_store):
    return serve_module(small_store)
