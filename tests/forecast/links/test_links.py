import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.forecast.links.counts import COUNT, LATEST, Counts
from finloom.forecast.links.history import History
from finloom.forecast.links.task import Links
from finloom.schema.errors import InputError, NotEnoughData, UsageError

LAST_WEEKS = "2021-04-25"
TRIPLE = ["subject", "relation", "object"]


@pytest.fixture(scope="module")
def result(traded):
    return finloom.evaluate(traded, "links", test_from=LAST_WEEKS)


def table(*rows):
    return pd.DataFrame([row.split(",") for row in rows], columns=[*TRIPLE, "published_at"])


class Indifferent:
    def fit(self, cases):
        pass

    def predict(self, cases):
        assert not {"object", "object_id", "known_at"} & set(cases.keys)
        assert cases.context.facts["known_at"].max() <= cases.keys["origin"].min()
        return np.zeros((len(cases), len(cases.context.entities)))


def test_the_ranker_finds_new_links_that_counting_cannot(result):
    scores = result.table.set_index("model")
    assert scores.loc["auto", "mrr_new"] > 1.5 * scores.loc["recency on counts", "mrr_new"]
    assert scores.loc["recency on counts", "mrr"] > scores.loc["popularity on counts", "mrr"]
    assert scores.loc["auto", "mrr"] == pytest.approx((1 / result.predictions["rank"]).mean())


def test_each_fact_is_foreseen_once_from_the_sunday_before(result, trade):
    rows = result.predictions
    day = (rows["origin"].dt.tz_convert("America/New_York") + pd.Timedelta(days=7)).dt.strftime("%Y-%m-%d")
    expected = trade[trade["published_at"] >= LAST_WEEKS]
    assert sorted(rows[TRIPLE].assign(day=day).to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_ties_share_their_places_and_an_unseen_object_is_last_of_those_known(build):
    facts = table(
        "a,R,b,2021-01-04", "b,R,c,2021-01-05", "a,R,c,2021-01-06", "a,R,d,2021-01-06", "e,Q,a,2021-01-06",
        "a,R,d,2021-01-07", "f,R,g,2021-01-08",
    )  # fmt: skip
    store = build(facts=facts)
    found = finloom.evaluate(
        store, "links", test_from="2021-01-06", test_to="2021-01-07", step="day", model=Indifferent
    )
    assert found.predictions["rank"].tolist() == [2, 4, 2, 3]
    assert "25% repeated an earlier link, 50% were new links to a known object, and 25%" in found.summary()
    with pytest.raises(NotEnoughData, match="shorter --step"):
        finloom.evaluate(store, "links", test_from="2021-01-06")


def test_a_rank_depends_neither_on_the_future_nor_on_the_other_questions(build, trade, result):
    day = trade["published_at"]
    fewer = pd.concat([trade[day < "2021-05-09"], trade[day == "2021-05-09"][::3], table("New,Q,Newer,2021-05-09")])
    again = finloom.evaluate(build(facts=fewer[::-1]), "links", test_from="2021-05-09").predictions
    again = again[again["subject"] != "New"].reset_index(drop=True)
    assert len(again) > 10
    assert_frame_equal(again, again.drop(columns="rank").merge(result.predictions)[again.columns])


def test_one_relation_is_tested_with_the_same_model(traded, result):
    one = finloom.evaluate(traded, "links", test_from="2021-05-16", relation="Lends_To").predictions
    whole = result.predictions.query("relation == 'Lends_To' and origin == origin.max()")
    assert_frame_equal(one, whole.reset_index(drop=True))
    with pytest.raises(UsageError, match="Choose from: Lends_To, collaborates_with, supplies"):
        finloom.evaluate(traded, "links", test_from=LAST_WEEKS, relation="lends")


def test_the_tallies_equal_plain_counting(traded):
    history: History = Links().dataset(traded, ["counts"]).cases.context
    counts, (edges, ages) = Counts(history), history.directed
    plain = pd.Series(ages).groupby(list(edges.T)).agg(["size", "min"])
    subject, relation, target = plain.index.to_frame().to_numpy().T
    found = counts.triples[counts.role_key(subject, relation) * counts.size + target]
    assert np.array_equal(found[[COUNT, LATEST]].T, plain)
    assert counts.triples[np.array([-1])][COUNT] == 0


@pytest.mark.parametrize("name", ["ensemble", "rgcn", "hawkes"])
def test_a_model_ranks_entities_first_seen_after_its_fit_and_is_restored_whole(traded, name):
    if name != "ensemble":
        pytest.importorskip("torch", reason="needs the extra `neural`")
    task = Links()
    cases = task.dataset(traded, list(task.inputs)).cases
    is_early = np.asarray(cases.keys["origin"] < pd.Timestamp("2021-04-01", tz="UTC"))
    model, restored = task.models[name]().fit(cases.rows(is_early)), task.models[name]()
    restored.restore(model.state())
    later = cases.rows(~is_early)
    ranks = task.predict(model, later)["rank"]
    assert ranks.equals(task.predict(restored, later)["rank"])
    assert (~later.keys["subject_id"].isin(cases.rows(is_early).context.entities.index)).any()
    assert ranks.median() < 0.4 * len(cases.context.entities)  # chance is one half


def test_a_scikit_learn_classifier_takes_the_rankers_place(traded):
    from sklearn.ensemble import ExtraTreesClassifier

    model = ExtraTreesClassifier(10, min_samples_leaf=20)
    scores = finloom.evaluate(traded, "links", test_from="2021-05-16", model=model, window=3, features="counts").table
    assert scores["mrr"].iloc[0] > 2 * scores["mrr"].iloc[-1]


def test_a_model_that_scores_too_few_entities_is_told_so(traded):
    class Short(Indifferent):
        def predict(self, cases):
            return super().predict(cases)[:, 1:]

    with pytest.raises(InputError, match=r"each of the \d+ entities"):
        finloom.evaluate(traded, "links", test_from=LAST_WEEKS, model=Short)


def test_the_command_writes_the_users_names(build, run, tmp_path):
    facts = table('Ünï "A",Has,NA,2021-01-03', "NA,Has,None,2021-01-10", 'Ünï "A",Has,NA,2021-01-17')
    store = build(facts=facts).database.path
    run("evaluate", "links", "--store", store, "--test-from", "2021-01-17", "--predictions", "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv", keep_default_na=False).iloc[:, :5]
    assert rows.to_dict("records") == [
        {"origin": "2021-01-11T04:59:59.999999Z", "subject": 'Ünï "A"', "relation": "Has", "object": "NA", "rank": 1}
    ]


def test_ready_made_facts_about_concepts_are_foreseen(build):
    facts = table("a,Raise,Prices,2021-01-03", "b,Raise,Prices,2021-01-10", "b,increases,revenue,2021-01-10")
    store = build(facts=facts.assign(object_type="concept"))
    assert finloom.evaluate(store, "links", test_from="2021-01-10").predictions["rank"].tolist() == [1, 3]
    assert store.forecast("links", "a", relation="Raise")["object"][0] == "Prices"
