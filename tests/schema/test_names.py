import pytest

from finloom.schema.names import name_key, short_key, ticker_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Amazon.com, Inc.", "AMAZON"),
        ("The Coca-Cola Company", "Coca Cola Co"),
        ("JPMorgan Chase & Co.", "JPMorgan Chase and Co"),
        ("Alphabet Inc. (Class A)", "Alphabet"),
        ("Nestlé S.A.", "Nestle"),
    ],
)
def test_spellings_of_a_name_share_a_key(one, other):
    assert name_key(one) == name_key(other)


def test_different_names_do_not():
    assert name_key("Apple Hospitality REIT") != name_key("Apple Inc")


def test_a_short_name_drops_words_of_trade_but_is_never_a_common_word():
    assert [short_key(key) for key in ("cisco systems", "general motors")] == ["cisco", "general motors"]


def test_share_classes_have_one_spelling_and_other_suffixes_stay():
    assert {ticker_key(ticker) for ticker in ("BRK.B", "brk-b", "BRK/B", "$BRK.B")} == {"BRK-B"}
    assert [ticker_key(ticker) for ticker in ("EP-PC", "VOD.L", "0700")] == ["EP-PC", "VOD.L", "0700"]
