import pytest

import finloom
from finloom.reader.aliases import merge_names
from finloom.reader.boundaries import mend_names
from finloom.reader.sentences import blank_out, split_sentences
from finloom.schema.records import Mention


def tagged(text, *pieces):
    """Mentions as the model might give them: a piece is an organization's words, or (words, type)."""
    mentions, end = [], 0
    for words, kind in ((piece, "organization") if isinstance(piece, str) else piece for piece in pieces):
        start = text.index(words, end)
        end = start + len(words)
        mentions.append(Mention(start, end, kind, words))
    return mentions


def mended(text, *pieces):
    sentences, mentions = split_sentences(text), tagged(text, *pieces)
    found = [[m for m in mentions if s.start <= m.start < s.start + len(s.words)] for s in sentences]
    mend_names(text, sentences, found)
    return {m.name for mentions in found for m in mentions if m.type == "organization"}


@pytest.mark.parametrize(
    ("text", "pieces", "names"),
    [
        (
            "It bought <Quill Trust and Savings Bank>.",
            ["Quill Trust", "Savings Bank"],
            {"Quill Trust and Savings Bank"},
        ),
        ("It hired Marlow Quill and Co today.", ["Marlow Quill"], {"Marlow Quill and Co"}),
        ("Marlow, Quill Corp said it met.", ["Marlow", "Quill Corp"], {"Marlow, Quill Corp"}),
        ("Marlow and Quill Corp said they met.", ["Marlow", "Quill Corp"], {"Marlow", "Quill Corp"}),
        ("The Marlow Co-Founder left.", ["Marlow"], {"Marlow"}),
        ("It sued MQ and T today.", ["MQ", "T"], {"MQ and T"}),
        ("The Joint Board on Ports (JBP) met.", ["Ports"], {"Joint Board on Ports"}),
        ("NEW QUILL <NQ> GAINS\n\nNew Quill Co met.", ["New Quill Co"], {"NEW QUILL", "New Quill Co"}),
        ("Ohio Valley Co met. Ohio Valley is wet.", ["Ohio Valley Co", ("Ohio Valley", "place")], {"Ohio Valley Co"}),
        ("OHIO CORN DIES\n\nThe Ohio Corn Board met.", ["Ohio Corn Board"], {"Ohio Corn Board"}),
    ],
)
def test_cut_and_missed_names_are_mended_only_where_the_text_shows_how(text, pieces, names):
    assert mended(text, *pieces) == names


@pytest.mark.parametrize(
    ("text", "pieces", "is_one"),
    [
        ("INT'L QUILL <IQ> GAINS International Quill Corp", ["INT'L QUILL", "International Quill Corp"], True),
        ("Marlow Telephone Corp (Martel)", ["Marlow Telephone Corp", "Martel"], True),
        ("Marlow Telephone Corp (Verlane)", ["Marlow Telephone Corp", "Verlane"], False),
        ("U.S. Navy, the United States Navy", ["U.S. Navy", "United States Navy"], True),
    ],
)
def test_contracted_names_are_joined(text, pieces, is_one):
    first, second = tagged(text, *pieces)
    merge_names(text, [first, second])
    assert (first.name == second.name) == is_one


def test_the_end_of_a_name_in_angle_brackets_is_no_ticker():
    assert blank_out("<QUILL LTD> and Marlow <MRL>").split() == ["QUILL", "LTD", "and", "Marlow"]


def test_initials_with_stops_are_one_name():
    mentions = finloom.read("They are bullish on the U.S. Equity market.")["mentions"]
    assert [mention["name"] for mention in mentions] == ["U.S."]
