import re
from datetime import UTC, datetime

import pytest

SAID = [
    "Good afternoon, and welcome.",
    "Revenue rose 9%.\nNorth America - Retail\nIt grew too, say the\nanalysts\nwho follow us.",
    "Our first question is from Dana Whit.",
    "Will you cut your outlook?",
    "No.",
]
RULE = "-" * 40
STREET_EVENTS = f"""Event Transcript
HLDN.OQ - Q2 2024 Halden Optics Corp Earnings Call
JANUARY 25, 2024 / 10:30PM GMT
{RULE}
Corporate Participants
{RULE}
 * Mira Okafor
   Halden Optics Corporation - CEO
 * Tomas Reyl
   Halden Optics Corporation - CFO
{RULE}
Conference Call Participants
 * Dana Whit
   Brook Street Securities - VP & Head of Research
Presentation
{RULE}
Operator    [1]
{RULE}
{SAID[0]}
(Operator Instructions)
{RULE}
Tomas Reyl,  Halden Optics Corporation - CFO    [2]
{RULE}
{SAID[1]}
Questions and Answers
Operator    [1]
{SAID[2]}
Dana Whit,  Brook Street Securities - VP & Head of Research    [2]
{SAID[3]}
Mira Okafor,  Halden Optics Corporation - CEO    [3]
{SAID[4]}
{RULE}
Disclaimer
We may change this."""
DASHES = f"""Halden Optics Corp (NASDAQ:HLDN)
Q2 2024 Earnings Call
Jan 25, 2024, 5:30 p.m. ET
Contents:
Prepared Remarks
Questions and Answers
Call Participants
Prepared Remarks:
Operator
{SAID[0]} [Operator instructions]
Tomas Reyl -- Chief Financial Officer
{SAID[1]}
Questions & Answers:
Operator
{SAID[2]}
Dana Whit -- Brook Street Securities -- Analyst
{SAID[3]}
Mira Okafor -- Co-Founder and Chief Executive Officer
{SAID[4]}
Duration: 41 minutes
Call participants:
Tomas Reyl -- Chief Financial Officer
More HLDN analysis"""
BARE_NAMES = f"""Halden Optics Corp (HLDN) Q2 2024 Earnings Conference Call January 25, 2024 4:30 PM CST
For the quarter ended December 31, 2023
Company Participants
Mira Okafor - CEO
Tomas Reyl - CFO
Conference Call Participants
Dana Whit - Brook Street Securities
Operator
{SAID[0]}
Tomas Reyl
{SAID[1]}
Question-and-Answer Session
Operator
{SAID[2]}
Dana Whit
{SAID[3]}
Mira Okafor
{SAID[4]}"""
COLONS = f"""Halden Optics Corp (HLDN) Q2 2024 call transcript, 2024-01-25 22:30 UTC
Operator: {SAID[0]}
Tomas Reyl: {SAID[1]}
Operator: {SAID[2]}
Dana Whit: {SAID[3]}
Mira Okafor (CEO): {SAID[4]}"""
TURNS = [
    ("Operator", "operator", "presentation"),
    ("Tomas Reyl", "executive", "presentation"),
    ("Operator", "operator", "questions"),
    ("Dana Whit", "analyst", "questions"),
    ("Mira Okafor", "executive", "questions"),
]
LAYOUTS = {
    "ruled": STREET_EVENTS,
    "unruled": STREET_EVENTS.replace(RULE, "").replace("\n", "\r\n"),
    "squeezed": re.sub(" +", " ", STREET_EVENTS.replace(RULE + "\n", "")),
    "dashes": DASHES,
    "long dashes": DASHES.replace(" -- ", " — "),
    "bare names": BARE_NAMES,
    "colons": COLONS,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_call(load, write, layout):
    [call] = load(write("a.txt", LAYOUTS[layout])).documents
    assert call.text == "\n\n".join(SAID)
    assert [call.text[turn.start : turn.end] for turn in call.turns] == SAID
    assert [(turn.speaker, turn.role, turn.section) for turn in call.turns] == TURNS
    assert call.turns[3].affiliation == (None if layout == "colons" else "Brook Street Securities")
    assert (call.issuer, call.company) == ("HLDN", "Halden Optics Corp")
    assert call.published.at == datetime(2024, 1, 25, 22, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("chief", "finance", "analyst"),
    [
        ("Mira Okafor\n", "Tomas Reyl\n", "Dana Whit\n"),
        ("Mira Okafor:\n", "Tomas Reyl:\n", "Dana Whit:\n"),
        ("Mira Okafor\nCEO, Halden Corp. A\n", "Tomas Reyl\nCFO, Halden Corp.\n", "Dana Whit\nAnalyst, Brook Q\n"),
        ("A - Mira Okafor {BIO 1 <GO>}\n", "Tomas Reyl {BIO 2 <GO>}\n", "Q - Dana Whit {BIO 3 <GO>}\n"),
        ("<A - Mira Okafor>: ", "Tomas Reyl, Chief Financial Officer\n", "<Q - Dana Whit>: "),
        ("Mira Okafor (CEO)\n", "Tomas Reyl (CFO)\n", "Dana Whit (Brook Street)\n"),
        ("Mira Okafor, CEO, Halden: ", "Tomas Reyl, CFO, Halden: ", "Dana Whit, Analyst, Brook Street: "),
        ("**Mira Okafor - CEO:** ", "**Tomas Reyl - CFO:** ", "**Dana Whit - Brook Street - Analyst:** "),
    ],
)
def test_other_ways_of_naming_a_speaker(load, write, chief, finance, analyst):
    said = [SAID[0], "Revenue rose 9%, and with me is\nAnn Lee, our Chief Operating Officer.", *SAID[2:]]
    labels = ["Operator: ", finance, "Operator: ", analyst, chief]
    lines = [label + words for label, words in zip(labels, said, strict=True)]
    [call] = load(write("a.txt", "\n".join(["Halden Q2 2024 Earnings Call NasdaqGS:HLDN", *lines]))).documents
    assert [call.text[turn.start : turn.end] for turn in call.turns] == said and call.issuer == "HLDN"
    last = ("Mira Okafor", "executive" if "CEO" in chief or "A - " in chief else None, "questions")
    assert [(turn.speaker, turn.role, turn.section) for turn in call.turns] == [*TURNS[:-1], last]


def test_a_call_in_a_table_keeps_its_text_and_gains_turns(load, write):
    [call] = load(write("a.jsonl", [{"text": BARE_NAMES, "genre": "call", "cik": 77}])).documents
    assert (call.text, call.cik) == (BARE_NAMES, 77)
    assert [call.text[turn.start : turn.end] for turn in call.turns] == SAID


@pytest.mark.parametrize(
    "text",
    [
        "Halden Schedules Earnings Call\nHalden will report its results on Thursday, after the market has closed.\n"
        "Tomas Reyl - CFO\ntomas@example.com\nAnn Lee - Investor Relations\nann@example.com",
        "Notes on the earnings call\nNet Income: it rose by a tenth on the year.\nCash Flow: it fell by a fifth.",
        "After the earnings call\nNorth America - Retail\nIt rose by a tenth.\nLatin America - Retail\nIt fell a bit.",
    ],
)
def test_a_text_about_a_call_is_not_a_call(load, write, text):
    [document] = load(write("a.txt", text)).documents
    assert (document.text, document.genre, document.turns) == (text, None, ())


def test_folders_of_maec_and_its_kin(load, write, tmp_path):
    write("all/20150225_HLDN/text.txt", "Welcome\nSales rose.\n"), write("all/20150225_HLDN/features.csv", "Pitch\n1\n")
    write("all/20150226_NA/text.csv", 'Person,Sentence\nPerson1,"Yes, we\n"\nPerson1,did.\nPerson0,No.\n')
    write("all/Bolt, Inc._20170209/Text.txt", "Hello\n"), write("all/Bolt, Inc._20170209/Audio/Ann_1_1.mp3", b"ID3")
    write("all/ects/HLDN_q1_2021.txt", "Hello\n"), write("all/gt_summaries/HLDN_q1_2021.txt", "q1 eps up\n")
    found = load(tmp_path / "all")
    assert [(d.text, d.issuer or d.company, d.published and str(d.published.at.date())) for d in found.documents] == [
        ("Welcome\n\nSales rose.", "HLDN", "2015-02-25"),
        ("Yes, we\n\ndid.\n\nNo.", "NA", "2015-02-26"),
        ("Hello", "Bolt, Inc.", "2017-02-09"),
        ("Hello", "HLDN", None),
    ]
    turns = [(turn.start, turn.end, turn.speaker, turn.section) for turn in found.documents[1].turns]
    assert (turns, found.problems) == ([(0, 13, "Person1", "questions"), (15, 18, "Person0", "questions")], [])
    assert load(tmp_path / "all/20150225_HLDN/text.txt").documents[0].published.at == datetime(2015, 2, 25)


def test_real_sets_of_calls(load, data):
    found = load(data / "maec-2015-2016" / "MAEC_Person_Label_2015_2016.tar.xz")
    assert (len(found.documents), found.problems) == (1759, [])
    assert all(call.issuer and call.published and call.turns[-1].end == len(call.text) for call in found.documents)
    assert [call.company for call in load(data / "earnings-call-audio").documents] == ["3M Company", "Amazon.com Inc."]


RECORDED = [
    "Welcome to Halden's earnings call. All lines are in listen-only mode.",
    "Revenue rose 9%. We will not | cut the dividend, as I said at 10:30 today.",
    "Our first question comes from Dana Whit.",
    "So you cut the outlook. | Is that right?",
    "No.",
]
WHO = [0, 1, 0, 2, 3]
NAMED = ["Pat Noor", "Tomas Reyl", "Dana Whit", "Mira"]
CUE = "00:00:{0:02}.000 --> 00:00:{0:02}.900"


def recorded(first, later, names, top=""):
    """`first` lays out a turn's first line, and `later` those that go on with it."""
    pieces = [(n, WHO[at], words) for at, said in enumerate(RECORDED) for n, words in enumerate(said.split(" | "))]
    lines = ((later if n else first).format(at, names[who], words) for at, (n, who, words) in enumerate(pieces, 1))
    return top + "\n".join(lines)


@pytest.mark.parametrize("names", [NAMED, [f"Speaker {n}" for n in range(4)], [f"SPEAKER_0{n}" for n in range(4)]])
@pytest.mark.parametrize(
    ("first", "later", "top"),
    [
        ("[00:10:{0:02}] {1}: {2}", None, ""),
        ("00:10:{0:02} {1}: {2}", "{2}", "Halden Optics Earnings Call\n"),
        ("{1} [10:{0:02}]: {2}", "[10:{0:02}] {2}", ""),
        ("{1} (10:{0:02}):\n{2}\n", "(10:{0:02})\n{2}\n", ""),
        ("{1}: (10:{0:02})\n{2}\n", None, ""),
        ("{1}  0:{0:02}  \r\n{2}\r\n", None, "Q2 Earnings Call 4:30\r\n"),
        ("[{1}] 16:30:{0:02}\n{2}\n", None, ""),
        ("{0}\n" + CUE + "\n{1}: {2}\n", None, "WEBVTT\n\nNOTE Made by\na machine\n\n"),
        ("a1-{0}\n" + CUE + " align:start\n<v {1}>{2}</v>\n", None, "WEBVTT\n\n"),
        ("{0}\n" + CUE.replace(".", ",") + "\n[{1}]: {2}\n", "{0}\n" + CUE.replace(".", ",") + "\n{2}\n", ""),
        ("[" + CUE + "]  {1}: {2}", "[" + CUE + "]  {2}", ""),
    ],
)
def test_a_machines_transcript_has_speakers_and_whole_sentences(load, write, first, later, top, names):
    [call] = load(write("a.txt", recorded(first, later or first, names, top))).documents
    assert [call.text[turn.start : turn.end] for turn in call.turns] == [said.replace(" |", "") for said in RECORDED]
    roles = [turn[1:] for turn in TURNS[:-1]] + [(None, "questions")]
    assert [(turn.role, turn.section) for turn in call.turns] == roles and call.genre == "call"
    assert [turn.speaker for turn in call.turns] == [names[who] for who in WHO]


def test_a_numbered_speaker_is_no_executive_unless_they_spoke_before_the_questions(load, write):
    lines = ["Speaker 1: Revenue rose.", "Speaker 2: So you cut the dividend. Why?", "Speaker 1: We did not."]
    [asked] = load(write("a.txt", "\n".join(lines))).documents
    assert [turn.role for turn in asked.turns] == ["executive", None, "executive"]
    [unpunctuated] = load(write("b.txt", "\n".join(lines).replace("?", ""))).documents
    assert [turn.role for turn in unpunctuated.turns] == [None] * 3


def test_subtitles_with_no_speakers_lose_their_times(load, write):
    [call] = load(write("a.txt", recorded(f"[{CUE}]  {{2}}", f"[{CUE}]  Note: {{2}}", NAMED))).documents
    assert call.text == " ".join(RECORDED).replace("|", "Note:") and call.turns[0][2:5] == (None, None, None)


def test_timed_headlines_are_not_a_call(load, write):
    text = "[10:12] Halden Optics: revenue rose 9%.\n[10:14] Bolt Group: the CFO leaves.\n[10:15] Gold: flat."
    [document] = load(write("a.txt", text)).documents
    assert (document.text, document.turns) == (text, ())


@pytest.mark.parametrize("text", [DASHES, recorded(*["[00:10:{0:02}] {1}: {2}"] * 2, NAMED)])
def test_spaces_that_do_not_break_hide_no_speaker(load, write, text):
    [plain], [pasted] = (load(write("a.txt", text.replace(" ", space))).documents for space in " \xa0")
    assert ([turn[2:] for turn in pasted.turns], pasted.published) == ([t[2:] for t in plain.turns], plain.published)


@pytest.mark.parametrize("name", ["a.vtt", "a.srt"])
def test_subtitles_are_known_by_their_suffix(load, write, name):
    [call] = load(write(name, recorded(*["{0}\n" + CUE + "\n{1}: {2}\n"] * 2, NAMED))).documents
    assert len(call.turns) == len(RECORDED)
