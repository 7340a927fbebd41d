import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from finloom.schema.inputs import Stamp

NOON = datetime(2021, 3, 14, 12, 30)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,published_at,ticker\n"Café, up",2021-03-14T12:30:00,NA\n'),
        ("a.csv", "\ufeffMy export\n\nBody;Published At;Symbol\r\nCafé, up;14.03.2021 12:30;NA\r\n;;\r\n"),
        ("a.csv", 'date,time,headline,ticker\n3/14/2021,12:30 PM,"Café, up",$na\n'),
        ("a.txt", "text\tdate\tticker\nCafé, up\tMarch 14, 2021 12:30\tNA\n".encode("utf-16")),
        ("a.jsonl", [{"text": "Café, up", "published_at": "2021-03-14 12:30", "ticker": ["NA"]}]),
        ("a.json", json.dumps([{"content": "Café, up", "date": "2021-03-14 12:30", "ticker": "NA"}], indent=1)),
    ],
)
def test_a_document_reads_the_same_however_it_was_saved(load, write, name, content):
    found = load(write(name, content))
    assert [(d.text, d.published, d.tickers) for d in found.documents] == [("Café, up", Stamp(NOON), ("NA",))]
    assert found.problems == []


def test_parquet_keeps_its_zone(load, tmp_path):
    pd.DataFrame({"text": ["a"], "published_at": [pd.Timestamp(NOON, tz="Asia/Tokyo")]}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert load(tmp_path / "a.parquet").documents[0].published.at == datetime(2021, 3, 14, 3, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "words",
    [1615725000, "1615725000000", "Sun Mar 14 12:30:00 +0000 2021", "14 Mar 2021 08:30 EDT", "14 Mar 2021 14:30 GMT+2"],
)
def test_times_with_a_zone(load, write, words):
    assert load(write("a.jsonl", [{"text": "a", "date": words}])).documents[0].published.at == NOON.replace(tzinfo=UTC)


@pytest.mark.parametrize("words", ["March 2021", "44269", "soon", "2021-02-30", "14 Mar 2021 12:00 IST", "0001-01-01"])
def test_a_doubtful_time_is_a_problem_not_a_guess(load, write, words):
    found = load(write("a.jsonl", [{"text": "a", "date": words}]))
    assert (found.documents, [problem.row for problem in found.problems]) == ([], [1])


def test_a_later_row_or_an_option_settles_day_and_month(load, write):
    settled = load(write("a.csv", "text,date\na,03/04/2021\nb,25/04/2021\n"))
    assert [d.published.at.month for d in settled.documents] == [4, 4]
    unsettled = write("b.csv", "text,date\na,03/04/2021\n")
    assert "--date-format" in load(unsettled).problems[0].cause
    assert load(unsettled, date_format="%m/%d/%Y").documents[0].published.at.month == 3


def test_bad_rows_are_named_by_line_and_the_rest_are_read(load, write):
    found = load(
        write("a.csv", b'text,date\n"two\nlines",2021-01-01\na,b,c\n,2021-01-01\ncaf\xe9,2021-01-01\nlast,2021-01-02\n')
    )
    assert [d.text for d in found.documents] == ["two\nlines", "last"]
    assert [p.row for p in found.problems] == [4, 5, 6]
    assert "--encoding" in found.problems[2].cause


def test_an_unclosed_quote_does_not_swallow_rows_in_silence(load, write):
    content = 'date,text\n2021-01-01,"open\n2021-01-02,b\n'
    found = load(write("a.csv", content))
    assert ([d.text for d in found.documents], [p.row for p in found.problems]) == (["b"], [2])
    assert [d.text for d in load(write("a.tsv", content.replace(",", "\t"))).documents] == ['"open', "b"]


def test_columns_can_be_named(load, write):
    path = write("a.csv", "said,when\nhello,2021-03-14\n")
    assert "--column" in load(path).problems[0].cause
    [document] = load(path, columns={"text": "said", "published_at": "when"}).documents
    assert (document.text, document.published) == ("hello", Stamp(datetime(2021, 3, 14), date_only=True))


def test_a_misspelt_column_is_refused_not_ignored(load, write):
    found = load(write("a.csv", "text,when\nhello,2021-03-14\n"), columns={"published_at": "wen"})
    assert (found.documents, "'wen'" in found.problems[0].cause) == ([], True)


def test_a_text_file_takes_the_latest_date_in_its_path(load, write):
    [document] = load(write("notes_2021-01-01_to_2021-03-14.txt", "Text, with commas.\nAnd more.")).documents
    assert (document.text, document.published.at.date().isoformat()) == ("Text, with commas.\nAnd more.", "2021-03-14")


def test_cmin_and_stocknet_folders_give_ticker_and_zone(load, write, tmp_path):
    write("all/AAPL/2019-03-05", [{"text": ["Up", "again"], "created_at": "2019-03-05 23:08:38"}])
    write(
        "all/MSFT/2015-03-05",
        [{"created_at": "Wed Mar 04 23:34:51 +0000 2015", "id": 5732653785597, "text": "a &gt; b"}],
    )
    headline, tweet = load(tmp_path / "all").documents
    assert (headline.text, headline.tickers, headline.zone) == ("Up again", ("AAPL",), "UTC")
    assert (tweet.text, tweet.tickers, tweet.id, tweet.published.at.day) == ("a > b", ("MSFT",), "5732653785597", 4)


def test_reuters_sgml(load, write):
    story = (
        '<REUTERS NEWID="7">\n<DATE> 9-MAR-1987 04:58:41.12&#9;RM</DATE>\n<TEXT>&#2;\n<TITLE>A &lt;B></TITLE>\n'
        "<BODY>Caf\xe9.\n Reuter\n&#3;</BODY></TEXT>\n</REUTERS>\n"
    )
    found = load(write("a.sgm", (story + "<REUTERS>\ncut").encode("latin-1")))
    assert [(d.id, d.text, d.published.at.hour) for d in found.documents] == [("7", "A <B>\n\nCafé.", 4)]
    assert [problem.row for problem in found.problems] == [9]


def test_all_of_reuters_21578_is_understood(load, data):
    found = load(data / "reuters-21578")
    assert (len(found.documents), found.problems) == (21_578, [])
    assert all(document.published.at.year == 1987 for document in found.documents)


def test_a_bad_first_row_does_not_decide_the_kind(load, write):
    found = load(write("a.jsonl", [{"id": 1}, {"id": 2, "text": "a"}]))
    assert ([d.id for d in found.documents], [p.row for p in found.problems]) == (["2"], [1])


def test_a_bare_date_in_disguise_is_never_taken_for_midnight(load, write):
    rows = [{"text": "a", "date": 1615680000000}, {"text": "a", "date": "2021-03-14T00:00:00Z", "time": "12:30"}]
    stamps = [document.published for document in load(write("a.jsonl", rows)).documents]
    assert stamps == [Stamp(datetime(2021, 3, 14), date_only=True), Stamp(NOON)]


def test_the_date_in_a_path_does_not_stand_in_for_an_unrecognised_column(load, write):
    assert load(write("from_2020-01-01.csv", "text,Datum\na,2020-09-09\n")).documents[0].published is None


def test_what_only_looks_like_a_time_of_publication_is_not_taken_for_one(load, write):
    [document] = load(write("a.csv", "date,title\n2021-03-15 00:00:00+00:00,a\n")).documents
    assert document.published == Stamp(datetime(2021, 3, 15), date_only=True)
    assert load(write("AAPL_10-K_2020-09-26.txt", "Sales rose.")).documents[0].published is None
    assert load(write("2020-09-26.txt", "For the year ended September 26, 2020.")).documents[0].published is None
    [document] = load(write("b.csv", "date,timezone,title\n2021-03-15 13:30,America/Los_Angeles,a\n")).documents
    assert document.zone == "America/Los_Angeles"
