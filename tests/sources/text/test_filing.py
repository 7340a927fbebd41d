from datetime import UTC, datetime

import pytest

MAIN = """<XBRL><?xml version='1.0' encoding='ASCII'?><html xmlns:ix="http://www.xbrl.org/2013/inlineXBRL">
<head><title>hldn-20240630</title></head><body><div style="display: none"><ix:header>
<ix:nonNumeric name="dei:EntityCentralIndexKey">0000000077</ix:nonNumeric></ix:header></div>
<p>Symbol <ix:nonNumeric name="dei:TradingSymbol">HLDN</ix:nonNumeric></p>
<p>Revenue was $<ix:nonFraction>4.2</ix:nonFraction><sup>1</sup>&#160;million in the
2<sup>nd</sup> quarter.</p>
<table><tr><td></td><td>Three months ended</td></tr><tr><td>Net loss increased</td><td>$</td><td>(1,200</td><td>)</td>
</tr><tr><td>(1)</td><td>It includes the sale of our plant in Ohio.</td></tr></table>
<table><tr><td>1.</td><td>We bought Bolt.</td></tr></table>
<p>It has duly caused this report to be signed.</p><p>Date: August 2, 2024</p></body></html></XBRL>"""
PROSE = [
    "Symbol HLDN",
    "Revenue was $4.2 million in the 2nd quarter.",
    "It includes the sale of our plant in Ohio.",
    "1.",
    "We bought Bolt.",
    "It has duly caused this report to be signed.",
    "Date: August 2, 2024",
]


def part(kind, content):
    return f"<DOCUMENT>\n<TYPE>{kind}\n<SEQUENCE>1\n<TEXT>\n{content}\n</TEXT>\n</DOCUMENT>\n"


def submission(accepted="<ACCEPTANCE-DATETIME>20240802163000", form="10-Q"):
    header = (
        f"<SEC-DOCUMENT>x\n<SEC-HEADER>x\n{accepted}\nACCESSION NUMBER:\t0000000077-24-000001\n"
        f"CONFORMED SUBMISSION TYPE:\t{form}\nFILED AS OF DATE:\t20240802\n"
        "SUBJECT COMPANY:\n\tCOMPANY CONFORMED NAME:\tBOLT INC\n\tCENTRAL INDEX KEY:\t0000000088\n"
        "FILED BY:\n\tCOMPANY CONFORMED NAME:\tHALDEN OPTICS CORP /DE/\n\tCENTRAL INDEX KEY:\t0000000077\n"
        "</SEC-HEADER>\n"
    )
    others = [("GRAPHIC", "begin 644 a.jpg"), ("EX-101.SCH", "<schema/>"), ("XML", "<html><p>R1</p></html>")]
    release = part("EX-99.1", "We grew.\n<PAGE> 2\n<TABLE>\nSales rose   12\n</TABLE>\nWe hired.")
    return header + part(form, MAIN) + "".join(part(*other) for other in others) + release + "</SEC-DOCUMENT>\n"


def test_a_submission_gives_its_prose_at_its_acceptance_in_new_york(load, write):
    main, release = load(write("a.txt", submission().replace("\n", "\r\n"))).documents
    assert (main.text.split("\n\n"), release.text) == (PROSE, "We grew.\n\nWe hired.")
    for document in main, release:
        assert document.published.at == datetime(2024, 8, 2, 20, 30, tzinfo=UTC)
        assert (document.cik, document.company, document.issuer) == (77, "HALDEN OPTICS CORP", "HLDN")


def test_an_old_submission_has_only_a_day_and_a_withheld_one_no_date(load, write):
    assert load(write("a.txt", submission(accepted=""))).documents[0].published == (datetime(2024, 8, 2), True)
    assert load(write("b.txt", submission(form="CORRESP"))).documents[0].published is None


def test_a_submission_that_is_cut_short_is_reported(load, write):
    found = load(write("a.txt", submission().partition("We hired")[0]))
    assert (len(found.documents), "cut short in its EX-99.1" in found.problems[0].cause) == (1, True)


def test_a_filing_by_itself_is_dated_by_its_signature_and_not_its_period(load, write):
    [document] = load(write("hldn-20240630.htm", MAIN)).documents
    assert (document.published.at, document.dated_by, document.cik) == (datetime(2024, 8, 2), "dateline", 77)
    contract = part("EX-10.1", "<p>Dated: March 1, 2024</p><p>We lease the plant.</p>")
    assert load(write("ex10_20240630.htm", contract)).documents[0].published is None


def test_tags_that_are_never_closed_lose_nothing(load, write):
    [document] = load(write("a.htm", part("EX-99.1", "<p>" + "<font>word " * 1000 + "end."))).documents
    assert document.text == "word " * 1000 + "end."


@pytest.mark.parametrize(
    ("name", "times", "ticker"),
    [
        ("0001213900-25-032135.txt", ["2025-04-15 16:30:25-04:00"] * 2, "ABVC"),
        ("0000943374-24-000509.txt", ["2024-12-27 16:29:40-05:00"], "BCOW"),
        ("Oracle.8-K.html", ["2024-11-18 00:00:00"], "ORCL"),
        ("BuckleInc.8-K.html", ["2024-11-22 00:00:00"], "BKE"),
        ("BuckleInc.8-K.EX99.1.html", ["2024-11-22 00:00:00"], "BKE"),
        ("BeyondAir.html", ["2024-12-03 00:00:00"], None),
        ("form.20200318.idx.xz", [], None),
    ],
)
def test_real_filings(load, data, name, times, ticker):
    found = load(data / "sec-edgar-samples" / name)
    assert [(str(d.published.at), d.issuer) for d in found.documents] == [(time, ticker) for time in times]
    assert found.problems == []
