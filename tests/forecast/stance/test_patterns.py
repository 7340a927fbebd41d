import pytest

import finloom
from finloom.forecast.stance.patterns import load_patterns
from finloom.forecast.stance.phrases import spans, tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A Head-and-Shoulders on the daily", [("head and shoulders", "short")]),
        ("H&amp;S and two bull flags", [("head and shoulders", "short"), ("bull flag", "long")]),
        ("Inverted head & shoulders", [("inverse head and shoulders", "long")]),
        ("iH&S here", [("inverse head and shoulders", "long")]),
        ("an upside-down cup and handle", [("inverse cup and handle", "short")]),
        ("an inverted hammer", [("inverted hammer", "long")]),
        ("Head and shoulders (inverted)", [("inverse head and shoulders", "long")]),
        ("Price failed at the double top", [("double top", "short")]),
        ("Price failed to form a double bottom", [("negated double bottom", None)]),
        ("a failed double top", [("failed double top", "long")]),
        ("failed inverse head and shoulders", [("failed inverse head and shoulders", "short")]),
        ("The double bottom pattern has been invalidated.", [("failed double bottom", "short")]),
        ("The bear flag didn’t play out", [("failed bear flag", "long")]),
        ("That was a false breakout", [("failed breakout", "short")]),
        ("The bull flag broke down", [("broken bull flag", "short")]),
        ("Price broke out of the descending channel", [("broken descending channel", "long")]),
        ("Price has not broken the rising channel", [("ascending channel", "long")]),
        ("The double top has not failed", [("double top", "short")]),
        ("If the double top fails, I am out", [("double top", "short")]),
        ("The double top is invalidated above 50", [("double top", "short")]),
        ("I don't think this is a double top", [("negated double top", None)]),
        ("No sign of a death cross or bear flag", [("negated death cross", None), ("negated bear flag", None)]),
        ("The golden cross never formed", [("negated golden cross", None)]),
        ("The double bottom is not confirmed yet", [("negated double bottom", None)]),
        ("Not selling. Double bottom", [("double bottom", "long")]),
        ("No doubt a double top", [("double top", "short")]),
        ("a bearish gartley", [("bearish gartley", "short")]),
        ("a bat pattern", [("bat", None)]),
        ("a red flag for diamond hands", []),
    ],
)
def test_a_pattern_is_read_as_it_is_worded(text, expected):
    assert [(match.node, match.implies) for match in load_patterns().find(text)] == expected


def test_offsets_count_the_characters_of_the_text():
    text = "İİ 🚀👍🏽 don&#39;t miss this Inverse H&S! https://a.example/it's"
    [match] = load_patterns().find(text)
    assert text[match.start : match.end] == "Inverse H&S" and len(tokens(text)) == len(spans(text))


def test_every_listed_name_finds_its_own_pattern():
    patterns = load_patterns()
    assert sum(pattern.implies is not None for pattern in patterns.patterns) >= 40
    for pattern in patterns.patterns:
        for name in (pattern.name, *pattern.synonyms):
            assert [(m.name, m.implies) for m in patterns.find(f"{name} pattern")] == [(pattern.name, pattern.implies)]


def test_a_users_list_replaces_or_extends_the_shipped_one(write):
    own = '[bart]\nimplies = "short"\nsynonyms = ["simpson hair"]\n'
    for head, names in ("", ["bart"]), ("extends = true\n", ["bart", "double top"]):
        patterns = load_patterns(write("mine.toml", head + own))
        assert [match.name for match in patterns.find("Simpson hair, then a double top")] == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no pattern"), ("a = 1", "table"), ("[a]\nimplies = 'up'", "long or short"), ("[a]\nsynonyms = 'b'", "list")],
)
def test_a_bad_list_names_its_fault(write, text, cause):
    with pytest.raises(finloom.InputError, match=rf"mine\.toml: .*{cause}"):
        load_patterns(write("mine.toml", text))
