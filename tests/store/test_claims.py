import pandas as pd
import pytest

import finloom

# The statuses of a claim, a day apart and each from another source, and the place of the one that shows it.
CASES = [
    ("supplies", "actual actual rumoured", 1),
    ("supplies", "actual forecast", 0),
    ("supplies", "actual actual planned rumoured", 1),
    ("supplies", "actual planned planned rumoured", 2),
    ("supplies", "actual rumoured rumoured", 2),
    ("supplies", "actual actual denied", 2),
    ("supplies", "actual actual denied rumoured", 3),
    ("acquires", "rumoured rumoured rumoured planned rumoured", 3),
    ("acquires", "actual planned", 1),
    ("increases", "actual actual forecast", 2),
]


@pytest.fixture(scope="module")
def stated(tmp_path_factory):
    store = finloom.open(tmp_path_factory.mktemp("claims") / "market.finloom")
    rows = [
        (
            f"Mill {case}",
            relation,
            "revenue" if relation == "increases" else "Shop",
            status,
            f"2020-03-0{at + 1}",
            f"wire {at}",
        )
        for case, (relation, statuses, _) in enumerate(CASES)
        for at, status in enumerate(statuses.split())
    ]
    store.ingest(pd.DataFrame(rows, columns=["subject", "relation", "object", "status", "published_at", "source"]))
    return {upheld: store.claims(upheld=upheld).set_index("subject") for upheld in (False, True)}


@pytest.mark.parametrize("case", range(len(CASES)))
def test_one_question_does_not_unsettle_a_tie(stated, case):
    _, statuses, shown = CASES[case]
    assert stated[True].loc[f"Mill {case}", ["status", "source"]].tolist() == [statuses.split()[shown], f"wire {shown}"]
    assert stated[False].loc[f"Mill {case}", "status"] == statuses.split()[-1]
