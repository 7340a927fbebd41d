import io
import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.forecast.encoders import encode_each, encoder
from finloom.forecast.stance.cases import of_texts
from finloom.forecast.stance.ensemble import Ensemble
from finloom.forecast.stance.linear import Softmax, ridge
from finloom.forecast.stance.ngrams import Ngrams
from finloom.forecast.stance.rules import Rules

TEST_FROM = "2020-09-01"
NEW = [
    {"id": "007", "text": "Bull flag on $VERLX, buying here. Entry 0.00001234, target 0.000015, stop 0.00001"},
    {"id": "b", "text": "$TAMBX has a failed double bottom, more downside ahead"},
    {"id": "c", "text": "How to read a triangle: a lesson for beginners"},
]


@pytest.fixture(scope="module")
def result(reported):
    return finloom.evaluate(reported, "stance", test_from=TEST_FROM)


def test_an_evaluation_answers_each_later_report_under_its_own_id(result, reports):
    later, answers = reports[reports["published_at"] >= TEST_FROM], result.predictions
    assert list(answers.columns[:5]) == ["id", "label", "p_education", "p_long", "p_short"]
    assert answers["id"].tolist() == later["id"].tolist()
    assert np.allclose(answers.filter(like="p_").sum(axis=1), 1)
    assert (answers.filter(like="p_").idxmax(axis=1) == "p_" + answers["label"]).all()
    assert result.table["macro_f1"][0] > 0.85 and "It beat majority" in result.standing


def test_the_metrics_agree_with_scikit_learn(result, reports):
    from sklearn import metrics

    truth, row = reports.set_index("id")["label"][result.predictions["id"]], result.table.iloc[0]
    assert row["macro_f1"] == pytest.approx(metrics.f1_score(truth, result.predictions["label"], average="macro"))
    assert row["brier"] == pytest.approx(metrics.brier_score_loss(truth, result.predictions.filter(like="p_")))


def test_the_report_has_its_charts(result, tmp_path):
    result.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Confusion matrix", "Calibration", "by topics", "consensus on BTC-USD"))


def test_a_forecast_of_the_latest_day_equals_the_evaluation(reported, result):
    answer = reported.forecast("stance", as_of="2020-10-10")[result.predictions.columns]
    assert_frame_equal(answer, result.predictions[result.predictions["id"] == "r131"].reset_index(drop=True))


def test_a_repeated_text_is_predicted_but_not_scored(build, reports, tmp_path):
    again = reports[:40].assign(id="again", published_at=pd.Timestamp("2020-10-01"))
    again["text"] = "RT @someone: " + again["text"].str.upper() + " https://example.com/a"
    found = finloom.evaluate(build(first=reports, again=again), "stance", test_from=TEST_FROM, model="tfidf")
    answers = found.predictions
    assert (
        answers["id"][answers["repeat"]].tolist() == ["again"] * 40 and "40 labelled documents rep" in found.summary()
    )
    assert found.by_period["cases"].sum() == len(answers) - 40 == (reports["published_at"] >= TEST_FROM).sum()
    found.to_html(tmp_path / "report.html")


def test_a_few_texts_said_again_and_again_teach_but_cannot_test(build, reports):
    store = build(reports=reports.assign(text="We say " + reports["label"].str[::-1]))
    assert store.forecast("stance", pd.DataFrame({"text": ["trohs", "gnol"]}))["label"].tolist() == ["short", "long"]
    with pytest.raises(finloom.NotEnoughData, match="repeat a text"):
        finloom.evaluate(store, "stance", test_from=TEST_FROM)


def test_any_labels_work_and_a_rare_one_is_named(build, reports):
    labels = reports["label"].map({"long": "Yes", "short": "nö", "education": "3"})
    labels = labels.mask(labels.index > 80, labels.str.upper()).mask(labels.index == 140, "spam")
    store = build(reports=reports.assign(label=labels).drop(columns="id"))
    found = finloom.evaluate(store, "stance", test_from=TEST_FROM)
    assert set(found.predictions["label"]) == {"Yes", "nö", "3"} and "'spam' (1)" in found.summary()
    assert finloom.audit(store, "stance", model="tfidf").passed


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([None] * 9, "no labelled documents"),
        (["long"] * 9, "only one class"),
        (["long"] * 7 + ["short"] * 2, "'short' .2."),
    ],
)
def test_too_few_labels_are_said_and_the_rules_answer(build, reports, labels, cause):
    store = build(reports=reports[:9].assign(label=labels))
    with pytest.raises(finloom.NotEnoughData, match=cause):
        finloom.evaluate(store, "stance", test_from="2020-06-05")
    answers = store.forecast("stance", pd.DataFrame(NEW))
    assert answers["label"].tolist() == ["long", "short", "education"]
    assert pd.Series(answers.attrs["notes"]).str.contains(f"{cause}.*no training").any()


def test_undated_labels_cannot_be_walked_forward(build, reports):
    with pytest.raises(finloom.NotEnoughData, match="known on one day"):
        finloom.evaluate(build(reports=reports[["text", "label"]]), "stance", test_from=TEST_FROM)


def test_the_command_labels_a_file_with_reasons_and_levels(reported, run, write):
    command = ["forecast", "stance", write("new.jsonl", NEW), "--store", reported.database.name, "--format", "json"]
    first, again = run(*command), run(*command)
    rows = json.loads(first.stdout)
    assert [(row["id"], row["label"]) for row in rows] == [("007", "long"), ("b", "short"), ("c", "education")]
    assert rows[1]["patterns"] == ["failed double bottom (short)"] and "downside" in rows[1]["words"]
    assert [rows[0]["text"][level["start"] : level["end"]] for level in rows[0]["levels"]][-1] == "0.00001"
    assert rows[0]["entry"] == 0.00001234 and rows[1]["entry"] is None
    assert "saved fit" in again.stderr and json.loads(again.stdout)[1]["p_short"] == rows[1]["p_short"]


def test_with_no_store_the_command_answers_says_so_and_lists_bad_rows(run, write, tmp_path):
    path = write("new.csv", "key,note\na,Café stock: a bart pattern\nb,\n".encode("cp1252"))
    own = write("mine.toml", '[bart]\nimplies = "short"')
    options = ["--column", "text=note", "--column", "id=key", "--encoding", "cp1252", "--patterns", own]
    done = run("forecast", "stance", path, *options, "--format", "csv", status=1)
    assert pd.read_csv(io.StringIO(done.stdout))[["id", "label"]].values.tolist() == [["a", "short"]]
    assert "no training" in done.stderr and "row 3" in done.stderr and not list(tmp_path.glob("*.finloom"))


def test_numbers_as_labels_take_sides_and_are_written_as_they_came(build, reports, run, write):
    store = build(reports=reports.assign(label=reports["label"].map({"long": 1.0, "short": -1.0, "education": 0.0})))
    new = write("new.jsonl", [NEW[1] | {"id": "-7"}, NEW[0] | {"id": "-1+1"}])
    done = run("forecast", "stance", new, "--model", "rules", "--store", store.database.name, "--format", "csv")
    rows = pd.read_csv(io.StringIO(done.stdout), dtype={"id": str})
    assert rows[["id", "label"]].values.tolist() == [["-7", -1], ["'-1+1", 1]]


def test_a_users_models_get_the_texts(reported):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    class Mine:
        def fit(self, cases):
            pass

        def predict(self, cases):
            return ["short" if "wedge" in t or "down" in t or "weak" in t else "long" for t in cases.features["text"]]

    for model, least in (make_pipeline(CountVectorizer(), MultinomialNB()), 0.85), (LinearSVC(), 0.85), (Mine, 0.55):
        assert finloom.evaluate(reported, "stance", test_from="2020-10-01", model=model).table["accuracy"][0] > least


def test_the_ensemble_is_unsure_of_noise(reports):
    labels = np.random.default_rng(1).choice(["a", "b"], 150)
    texts = [f"{text} {number * 7919 % 1000}" for number, text in enumerate(reports["text"])]
    model = Ensemble(encoder=None).fit(of_texts(texts[:120] * 3, [*labels[:120]] * 3))
    assert model.predict(of_texts(texts[120:])).max(axis=1).mean() < 0.66


def test_the_fine_tuned_encoder_learns_and_is_restored(reports, small_encoder):
    from finloom.forecast.stance.finetuned import Finetuned, spelled_out

    cases = of_texts(reports["text"], reports["label"])
    model, fresh = Finetuned(small_encoder, epochs=15, rate=3e-3).fit(cases), Finetuned(small_encoder)
    assert (np.array(model.classes)[model.own_logits(cases).argmax(1)] == reports["label"]).mean() > 0.6
    fresh.restore(model.state())
    assert_frame_equal(fresh.predict(cases), model.predict(cases))
    assert spelled_out("up🚀🚀 &amp; 👍🏽").split() == ["up", "rocket", "&", "thumbs", "up", "sign"]


def test_the_quick_routines_agree_with_scikit_learn(reports):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression, Ridge

    texts, codes = [f" {text.lower()} " for text in reports["text"]], pd.factorize(reports["label"])[0]
    rows = Ngrams("characters", 3, 2).fit_rows(texts)
    theirs = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True).fit_transform(texts)
    assert np.allclose((rows @ rows.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)
    expected = LogisticRegression(tol=1e-8).fit(rows, codes).predict_proba(rows)
    assert np.allclose(Softmax().fit(rows, codes, 3).probabilities(rows), expected, atol=0.01)
    used = np.arange(150) % 3 > 0
    expected = Ridge(1.5, fit_intercept=False).fit(rows[used], codes[used] - codes[used].mean()).predict(rows)
    assert np.allclose(rows @ ridge(rows, codes, used[:, None], 1.5)[:, 0], expected, atol=0.03)


def test_the_demo_can_be_evaluated(demo_store):
    assert finloom.evaluate(demo_store, "stance", test_from="2023-01-01").table["macro_f1"][0] > 0.6


def test_the_rules_keep_reading_the_ideas_that_they_were_written_on():
    ideas = tomllib.loads(Path(__file__).with_name("ideas.toml").read_text(encoding="utf-8"))
    for label, texts in ideas.items():
        assert Rules().predict(of_texts(texts)).idxmax(axis=1).tolist() == [label] * len(texts)


def test_a_texts_vector_does_not_depend_on_its_batch():
    texts = [f"{ticker} is going {way} today" for ticker in ("gold", "oil") for way in ("up", "down")] + [
        "",
        "🚀",
    ]
    np.testing.assert_array_equal(encode_each(texts), [encoder()(text) for text in texts])
