"""What must hold of any documents, checked on generated ones. The seed is fixed, so a failure repeats."""

import json
import re
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import finloom
from finloom.reader.sentences import blank_out
from tests.stores import assert_same

NAMES = ["Marlow Corp", "Marlow", "Quill Inc (NYSE: QLL)", "Quill Inc", "$QLL", "Verlane Systems <VRL>", "The company"]
CLAIMS = [
    "{} has acquired {} for $4.5 billion.",
    "{} denied that it will buy {}.",
    "{} supplies batteries to {}.",
    "{} said revenue rose 12% to €56 million last quarter, ahead of {}.",
    "{}, formerly known as {}, reported a net loss of $3 million.",
]
TICKERS = ["MRLW", "QLL", "VRL"]
# Characters that are wider, narrower or longer in one encoding or letter case than in another.
AWKWARD = '🚀𝔘İßǅﬁ\u0301\u200b\u00a0\ufeff\r\n\t<>&"“(),.$%1aZ '

sentences = st.builds(str.format, st.sampled_from(CLAIMS), st.sampled_from(NAMES), st.sampled_from(NAMES))
texts = st.lists(st.tuples(st.text(AWKWARD, max_size=4), sentences).map(" ".join), min_size=1, max_size=3).map(" ".join)
instants = st.datetimes(datetime(2020, 3, 5), datetime(2020, 3, 11))  # the clocks change on the 8th
stated = st.builds(
    lambda at, form: f"{at:{form}}", instants, st.sampled_from(["%F", "%F %T", "%FT%TZ", "%FT%T+09:00", "%FT%T-08:00"])
)
documents = st.fixed_dictionaries(
    {
        "text": texts,
        "published_at": stated,
        "ticker": st.sampled_from(["", *TICKERS]),
        "genre": st.sampled_from(["news", "post", "filing"]),
    }
)
corpora = st.lists(documents, min_size=4, max_size=12).map(lambda rows: [r | {"id": i} for i, r in enumerate(rows)])


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )


@pytest.fixture
def build(tmp_path_factory):
    def build(*parts, workers=1):
        """Ingest each part by itself: documents as a list, or a table as text."""
        folder = tmp_path_factory.mktemp("store")
        store = finloom.open(folder / "market.finloom")
        for number, part in enumerate(filter(None, parts)):
            is_table = isinstance(part, str)
            path = folder / ("table.csv" if is_table else f"{number}/news.jsonl")
            path.parent.mkdir(exist_ok=True)
            path.write_text(part if is_table else "\n".join(map(json.dumps, part)), encoding="utf-8")
            assert not store.ingest(path, workers=workers, known_at="2020-01-01").problems
        return store

    return build


COMPANIES = "ticker,name\nMRLW,Marlow Corp\n"


@examples(5)
@given(corpora, st.randoms(use_true_random=True), st.sampled_from([(2, 200), (1, 1), (1, 600)]))
def test_order_batch_size_and_workers_never_change_the_facts(build, rows, shuffler, pooling):
    mixed = shuffler.sample(rows, len(rows))
    cut = shuffler.randrange(1, len(rows))
    whole = build(COMPANIES, rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("finloom.reader.reader.REMEMBERED", 0)
        for module in ("pool", "stream"):
            patch.setattr(f"finloom.ingest.{module}.TASK", pooling[1])
        assert_same(whole, build(mixed[cut - 1 :], COMPANIES, mixed[:cut], workers=pooling[0]))


@examples(5)
@given(corpora, instants)
def test_a_view_shows_no_later_row_and_is_what_a_store_of_then_would_show(build, rows, moment):
    days = [date(2020, 3, 4) + timedelta(days) for days in (0, 1, 2, 5, 6, 7)]
    prices = "date,ticker,close\n" + "".join(f"{day},QLL,{10 + day.day / 10}\n" for day in days)
    store = build(COMPANIES, prices, rows)
    known_at = dict(store.sql("SELECT id, known_at FROM documents").itertuples(index=False))
    for cut in [moment.replace(tzinfo=UTC), sorted(known_at.values())[len(known_at) // 2]]:
        view = store.as_of(cut)
        for table in (view.facts(), view.documents(), view.prices(), view.edges(), view.sql("FROM mentions")):
            assert (table["known_at"] <= cut).all()
    then = build(COMPANIES, [row for row in rows if known_at.get(str(row["id"]), cut) <= cut])
    assert_same(view, then.as_of(cut), ["facts", "mentions"])


@examples(150)
@given(texts)
def test_every_offset_points_at_its_words(text):
    reading = finloom.read(text)
    assert reading["text"] == text
    spelled = {" ".join(blank_out(text)[m["start"] : m["end"]].split()).lstrip("$") for m in reading["mentions"]}
    for mention in reading["mentions"]:
        assert mention["name"].lstrip("$") in spelled  # here, or where the text gives its full name
        words = text[mention["start"] : mention["end"]]
        assert words and words == words.strip()
        assert not re.fullmatch("[A-Za-z]{2}", text[mention["end"] - 1 : mention["end"] + 1]), "it ends inside a word"
    for fact in reading["facts"]:
        parts = [part for part in (fact["subject"], fact["object"], *fact["figures"]) if part and part["start"]]
        assert all(fact["start"] <= part["start"] < part["end"] <= fact["end"] <= len(text) for part in parts)
        for figure in fact["figures"]:
            written = {4.5e9: "$4.5 billion", 12: "12%", 56e6: "€56 million", 3e6: "$3 million"}
            assert written.get(abs(figure["value"]), "1") in text[figure["start"] : figure["end"]]
