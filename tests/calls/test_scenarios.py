import pytest

from finloom.calls.questions import find_exchanges
from finloom.calls.reading import CallReading
from finloom.schema.inputs import Turn


def found(text):
    return {f"{m.scenario.name}{'?' * (m.status == 'forecast')}" for m in CallReading(text).matches}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The board approved a 10% increase in the quarterly dividend.", "dividend_raised"),
        ("We made the difficult decision to suspend our dividend.", "dividend_cut"),
        ("Our quarterly dividend was reduced to $0.05 per share.", "dividend_cut"),
        ("We will cut the dividend by half next year.", "dividend_cut?"),
        ("We are raising the low end of our full-year revenue and EPS guidance.", "guidance_raised"),
        ("Based on this outlook, we are lowering our guidance.", "guidance_cut"),
        ("We are not changing our guidance.", "guidance_kept"),
        ("We are raising and narrowing our 2024 outlook.", "guidance_raised"),
        ("We not only raised the dividend but kept on investing.", "dividend_raised"),
        ("We did not cut the dividend, but we have suspended buybacks.", "buyback_suspended"),
        ("Revenue for the third quarter was $2 billion, down 4% from last year.", "revenue_down"),
        ("We expect demand to remain weak.", "demand_weak?"),
        ("As expected demand was weak.", "demand_weak"),
    ],
)
def test_a_scenario_is_found_in_other_words(sentence, expected):
    assert found(sentence) == {expected}


@pytest.mark.parametrize(
    "sentence",
    [
        "We have no plans to cut the dividend.",
        "We aren’t raising our guidance today.",
        "The dividend will not be cut.",
        "A dividend cut is not on the table.",
        "If rates stay high, we will reduce the dividend.",
        "We will cut the dividend only if cash runs short.",
        "The board may consider raising the dividend.",
        "Some of you have asked whether we will suspend the dividend.",
        "Can you say when you will cut the dividend?",
        "Last year we cut the dividend.",
        "Two of our competitors cut their dividends.",
        "We came in at the lower end of our guidance.",
        "Revenue reflects lower prices.",
        "Increased hiring is included in our guidance.",
        "Sales in the Marine segment fell 4%.",
        "Reports that we suspended the dividend are false.",
        "We deny that we are planning layoffs.",
        "We have ruled out cutting the dividend.",
        "We are unable to raise our guidance.",
        "We do not, at this time, plan to cut the dividend.",
        "Imagine we cut the dividend.",
        "We expect revenue of $1.6 billion, down from our prior guidance.",
    ],
)
def test_what_is_denied_supposed_past_or_of_others_is_none(sentence):
    assert found(sentence) == set()


def test_the_whole_companys_figure_goes_one_way():
    assert found("Revenue rose 9% in the quarter. Next is the foundry. Revenue fell 2% there.") == {"revenue_up"}


def test_an_asker_with_no_stated_role_is_told_by_their_questions():
    said = [
        "Thank you all for joining.",
        "So the dividend was cut in the quarter. Is that right?",
        "It is not so.",
    ]
    starts = [sum(len(words) + 1 for words in said[:at]) for at in range(3)]
    parts = zip(starts, said, ("A", "B", "A"), ("presentation", "questions", "questions"), strict=True)
    turns = [Turn(start, start + len(words), name, None, None, section) for start, words, name, section in parts]
    assert not CallReading(" ".join(said), turns).matches and found(" ".join(said)) == {"dividend_cut"}


def test_with_no_speakers_a_questions_paragraph_is_the_askers():
    assert found("So the dividend was cut. Is that right?\n\nNo, and demand is strong.") == {"demand_strong"}


@pytest.mark.parametrize("answerer", ["A", "Ann Lee"])
def test_what_follows_a_q_is_the_analysts(answerer):
    asked = "So management is cutting the dividend this year."
    reading = CallReading(f"Welcome.\nQ: {asked} Right?\nEPS was $0.10.\n{answerer}: No, and demand is strong.")
    assert [match.scenario.name for match in reading.matches] == ["demand_strong"] and not reading.figures
    [exchange] = find_exchanges(reading.lines)
    assert exchange.asked.evidence == asked and exchange.reply[0].text.endswith("demand is strong.")
