import csv
import io
import json
import wave
from itertools import pairwise

import pytest

import finloom
from finloom.api.demo import SAMPLE
from finloom.api.recording import with_recording
from finloom.sources.sound import home_of, places_of

JANUARY, APRIL = SAMPLE / "call-2023-01-25.txt", SAMPLE / "call-2023-04-25.txt"
UNDATED = APRIL.read_text(encoding="utf-8").replace("Apr 25, 2023, 5:00 p.m. ET", "")


@pytest.fixture(scope="module")
def april():
    return finloom.analyse_call(APRIL, previous=JANUARY)


def test_every_statement_quotes_its_sentence_and_speaker(april):
    rows = april.statements.dropna(subset="evidence")
    assert set(rows["part"]) == {
        "summary",
        "figure",
        "change",
        "scenario",
        "answer",
        "analyst_question",
        "reply",
        "segment",
    }
    for row in rows.itertuples():
        text = april.text if row.call == "this" else april.previous.text
        assert text[row.start : row.end] == row.evidence and row.speaker
        assert row.role == ("analyst" if row.part == "analyst_question" else "executive")


def test_what_an_analyst_supposes_or_the_company_denies_is_no_scenario(april):
    found = {each.scenario: each for each in april.scenarios}
    assert (found["guidance_raised"].price, found["guidance_raised"].volatility) == ("up", "down")
    assert not found.keys() & {"share_lost", "supply_disrupted", "acquisition"}
    january = {each.scenario for each in finloom.analyse_call(JANUARY).scenarios}
    assert "dividend_raised" in january and not january & {"dividend_cut", "restructuring", "capex_cut"}


def test_segments_cover_the_call_in_order(april):
    ends = [(segment.start, segment.end) for segment in april.segments]
    assert ends[0][0] == 0 and ends[-1][1] == len(april.text)
    assert all(not april.text[before[1] : after[0]].strip() for before, after in pairwise(ends))
    topics = [segment.topic for segment in april.segments]
    assert topics.index("demand") < topics.index("guidance") < topics.index("deals")


def test_a_question_is_answered_or_not_discussed(april):
    answers = {answer.topic: answer.statements for answer in april.answers}
    assert "$750 million" in answers["buybacks"][0].text
    assert answers["dividends"] == answers["management"] == []


def test_changes_set_guidance_and_results_against_the_last_guidance(april):
    changes = {(change.kind, change.name): change.change for change in april.changes}
    assert changes.items() >= {("guidance", "revenue"): "raised", ("guidance", "capex"): "unchanged"}.items()
    assert changes.items() >= {("result", "revenue"): "above", ("scenario", "demand_weak"): "gone"}.items()


def test_another_years_guidance_is_no_revision(write):
    third = write(
        "a.txt", "Third-quarter revenue was $250 million. For the full year, we expect revenue of $1 billion."
    )
    fourth = write(
        "b.txt", "Fourth-quarter revenue was $260 million. For the full year, we expect revenue of $1.2 billion."
    )
    assert not [change for change in finloom.analyse_call(fourth, previous=third).changes if change.kind == "guidance"]


def test_the_store_gives_the_last_call_and_the_risk_as_of_that_day(demo_store):
    stored, filed = demo_store.as_of("2023-04-24").call("Halcyra"), finloom.analyse_call(JANUARY, store=demo_store)
    assert stored.to_dict() == filed.to_dict()
    assert str(stored.previous.held_at.date()) == "2022-10-25"
    assert list(stored.risk["horizon"]) == [3, 7, 15, 30] and str(stored.risk["price_date"][0]) == "2023-01-25"
    with pytest.raises(finloom.InputError, match="3 are known only later"):
        demo_store.as_of("2022-01-01").call("HLCY")


def test_a_call_on_the_day_after_its_release_is_no_second_one(demo_store):
    found = finloom.analyse_call(APRIL, store=demo_store, date="2023-04-26")
    assert not found.risk["reacts"].any() and "a release on 2023-04-25 after the close" in found.risk_notes[0]


def test_an_undated_call_is_analysed_and_says_why_it_has_no_risk(write, demo_store, april):
    path = write("acme.txt", UNDATED)
    found = finloom.analyse_call(path, store=demo_store)
    assert (found.bullets, found.risk, found.previous) == (april.bullets, None, None)
    assert "No risk forecast: the transcript has no date" in found.summary()
    dated = finloom.analyse_call(path, store=demo_store, date="2023-06-01T08:00")
    assert "before the open (this call)" in dated.risk_notes[0] and "not its words" in dated.risk_notes[-1]
    late = finloom.analyse_call(path, store=demo_store, date="2024-04-25")
    assert late.risk is None and "no prices of HLCY in the week" in late.risk_notes[0]


def test_a_users_bank_adds_topics_questions_and_scenarios(write):
    bank = """
        [subjects]
        plant = ["plant", "factory"]
        [topics.factories]
        words = ["plant", "factory"]
        questions = ["When will the Ohio factory open?", "When will the Texas factory open?"]
        scenarios.plant_opens = { examples = ["we opened a factory"], price = "up" }
    """
    call = write("call.txt", "Revenue rose 5%. We will open our new Ohio plant in June. Margins were steady this time.")
    added = finloom.analyse_call(call, bank=write("bank.toml", bank))
    assert [(s.scenario, s.status) for s in added.scenarios] == [("revenue_up", "actual"), ("plant_opens", "forecast")]
    alone = finloom.analyse_call(call, bank=write("bank.toml", f"replace = true\n{bank}"))
    assert [len(answer.statements) for answer in alone.answers] == [1, 0]


@pytest.mark.parametrize(
    ("bank", "cause"),
    [
        ("[topics.x", "not TOML"),
        ("[topic.x]", "unknown key 'topic'"),
        ("[topics.x]\nwords = 'plant'", "list of phrases"),
        ("[topics.x.scenarios.y]\nprice = 'up'", "no examples"),
        ("[topics.x.scenarios.y]\nexamples = ['the']", "no word to look for"),
        ("[topics.x.scenarios.y]\nexamples = ['a b']\nprice = 'good'", "Choose from: up, down"),
    ],
)
def test_a_bad_bank_is_refused_with_the_cause(write, bank, cause):
    with pytest.raises(finloom.InputError, match=f"bank.toml: .*{cause}"):
        finloom.analyse_call(APRIL, bank=write("bank.toml", bank))


def test_a_file_of_several_calls(write):
    rows = [
        {"text": path.read_text(encoding="utf-8"), "published_at": path.stem[5:], "ticker": "HLCY", "genre": "call"}
        for path in (APRIL, JANUARY)
    ]
    path = write("calls.jsonl", [*rows, rows[0] | {"ticker": "ZMBL"}])
    assert finloom.analyse_call(path, ticker="hlcy").previous.text == rows[1]["text"]
    assert finloom.analyse_call(path, ticker="HLCY", as_of="2023-02-01").text == rows[1]["text"]
    with pytest.raises(finloom.InputError, match="choose a company with --ticker"):
        finloom.analyse_call(path)
    with pytest.raises(finloom.InputError, match="Swap them"):
        finloom.analyse_call(JANUARY, previous=APRIL)


def test_the_command_keeps_a_speakers_words_as_text(run, write, tmp_path):
    path = write("call.txt", UNDATED.replace("We repaid", "=1+1 \x1b[2J <script>x()</script> We repaid"))
    assert "\x1b" not in run("call", path, "--report", "call.html").stdout
    page = (tmp_path / "call.html").read_text(encoding="utf-8")
    assert "<script>x()" not in page and 'href="#at-182"' in page and 'id="at-182"' in page
    rows = list(csv.DictReader(io.StringIO(run("call", path, "--format", "csv").stdout)))
    assert not any(row["evidence"].startswith("=") for row in rows) and rows[0]["start"].isdigit()
    assert json.loads(run("call", path, "--format", "json").stdout)["summary"][0]["speaker"] == "Priyanka Okenshaw"
    assert "over a transcript" in run("call", path, "--report", path, status=1).stderr
    assert not (tmp_path / "market.finloom").exists()


def test_a_recording_lies_beside_the_call_in_a_copy_of_the_store(store, write, tmp_path):
    pytest.importorskip("av")
    store.ingest(write("HLCY.csv", "date,close\n2023-04-24,50\n2023-04-25,51"), workers=1)
    before, sound = store.database.path.read_bytes(), write("take.wav", b"RIFF")
    with pytest.raises(finloom.InputError, match=r"take\.wav: it is damaged") as failure:
        finloom.analyse_call(APRIL, store=store, audio=sound)
    with pytest.raises(finloom.InputError, match="takes a recording"):
        finloom.analyse_call(APRIL, store=store, audio=APRIL)
    with wave.open(str(sound), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))
    call = failure.value.analysis.transcript
    with with_recording(store, call, "HLCY", sound) as view:
        [text_id] = view.calls("HLCY")["text_id"]
        homes = [home_of(*file) for _, *file in view.call_files().itertuples(index=False)]
        assert view.transcript(text_id) == (call.text, call.turns) and any(places_of(homes).values())
    assert store.database.path.read_bytes() == before
