import pytest

from finloom.reader.sentences import find_quantities


@pytest.mark.parametrize(
    ("words", "value", "unit"),
    [
        ("EUR 12.1 mn", 12_100_000, "EUR"),
        ("3.9 mln dlrs", 3_900_000, "USD"),
        ("$2.3B", 2_300_000_000, "USD"),
        ("Rs 245 crore", 2_450_000_000, "INR"),
        ("C$1,250,000", 1_250_000, "CAD"),
        ("12,1 mn euros", 12_100_000, "EUR"),
        ("EUR 1 234 million", 1_234_000_000, "EUR"),
        ("EUR 2010 million", 2_010_000_000, "EUR"),
        ("$(4.5) million", -4_500_000, "USD"),
        ("14 pct", 14, "%"),
        ("7-1/4 pct", 7.25, "%"),
        ("25 bps", 25, "bps"),
        ("eight cts", 0.08, "USD"),
        ("two-for-one", 2, "ratio"),
        ("2,000", 2000, None),
    ],
)
def test_a_figure_has_its_value_unit_and_words(words, value, unit):
    sentence = f"It came to {words} in all."
    [figure], _ = find_quantities(sentence)
    assert (figure.value, figure.unit, sentence[figure.start : figure.end]) == (value, unit, words)


@pytest.mark.parametrize(
    ("words", "ends"), [("$2.10 to $2.20", (2.1, 2.2)), ("3-5%", (3, 5)), ("between $40 and $45 million", (40e6, 45e6))]
)
def test_a_range_is_one_figure(words, ends):
    [figure], _ = find_quantities(f"It sees {words}.")
    assert (figure.low, figure.high) == ends


@pytest.mark.parametrize("words", ["5% to $3 million", "from 5% to 7%", "$30 million to $50 million"])
def test_a_move_is_not_a_range(words):
    figures, _ = find_quantities(f"It rose {words}.")
    assert [figure.low for figure in figures] == [None, None]


def test_dates_and_names_are_not_figures():
    assert find_quantities("One of its 5G units opened on March 3, 2019, in Q1.")[0] == []


def test_brackets_are_a_minus_only_in_the_figures_place_and_a_number_is_never_half_read():
    figures, _ = find_quantities(
        "Income of ($4 million), sales of 3 mln stg ($5 million), twenty-five million dollars."
    )
    assert [figure.value for figure in figures] == [-4e6, 3e6, 5e6]
