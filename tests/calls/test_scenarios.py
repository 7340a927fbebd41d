import pytest

from finloom.calls.bank import default_bank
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
        ("We were able to reduce debt.", "debt_reduced"),
        ("We used the proceeds to reduce debt.", "debt_reduced"),
        ("We will simplify the network, while reducing costs.", "costs_down?"),
        ("We remain focused on mitigating supply chain disruptions.", "supply_disrupted"),
        ("We are not giving guidance for next year.", "guidance_not_given"),
        ("We are no longer providing guidance.", "guidance_withdrawn"),
        ("We saw pricing pressure.", "competition_up"),
        ("We expect to incur increased expenses.", "costs_up?"),
        ("We saw strong demand trends.", "demand_strong"),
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


@pytest.mark.parametrize(
    "sentence",
    [
        "We remain committed to generating strong cash flow.",
        "The board will meet, and it decides when to reinstate the dividend.",
        "We have invested to drive revenue growth.",
        "Dividend increases, and buying back stock.",
        "We have a large authorization left to buy back shares.",
        "We typically see traffic fall in winter.",
        "The mill has growth capacity.",
        "Given the outlook, we paused all hiring.",
        "Given that outlook, we have eliminated two shifts.",
        "Several builders cut their dividends.",
        "The loss came from two customers that filed for bankruptcy.",
        "We raised the dividend a few years ago.",
        "We do not give quarterly guidance.",
        "Are they cutting costs.",
        "We recorded an operating profit of $9 million.",
        "We sold a mix of higher margin products.",
        "Net debt to EBITDA was 3 times, down from 4 times.",
        "Capital spending was $9 million, below our guidance.",
        "Revenue for dental products grew 9%.",
        "We have hired more people in order to serve the region.",
    ],
)
def test_an_aim_a_habit_or_another_things_move_is_none(sentence):
    assert found(sentence) == set()


@pytest.mark.parametrize(
    ("asked", "answer", "beside_it"),
    [
        ("buying or selling", "We acquired Bolt in June.", "Sales rose 9%, excluding divestitures."),
        ("leadership", "I will retire as CEO in June.", "We completed the retirement of two plants."),
        ("new products", "We have three new products.", "Our product offering suits this new world."),
        ("one-off", "We took a $9 million impairment.", "Excluding impairments, the margin was 9%."),
        ("debt and", "Our debt is $9 million.", "Household debt is 9% of income."),
        (
            "plan for the dividend",
            "The dividend will be $1.",
            "We will open stores in Ohio, Iowa and Utah, and we paid a dividend.",
        ),
    ],
)
def test_a_passing_mention_is_no_answer(asked, answer, beside_it):
    def answers(text):
        return [said.text for a in CallReading(text).answers() if asked in a.question for said in a.statements]

    assert (answers(answer), answers(beside_it)) == ([answer], [])


def test_no_shipped_phrase_stands_for_every_idiom():
    bank = default_bank()
    examples = [phrase for scenario in bank.scenarios for _, phrase in scenario.examples]
    phrases = [*examples, *(phrase for question in bank.questions for phrase in question.look_for)]
    assert [phrase for phrase in phrases if "=idiom" in phrase] == []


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
