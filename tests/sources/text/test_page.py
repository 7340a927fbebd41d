import json
from datetime import UTC, datetime

import pytest

from finloom.schema.inputs import Stamp
from finloom.sources.text import page

BODY = [
    "Halden Optics agreed on Monday to buy Café Lens for $40 million, the companies said in a joint statement.",
    "The purchase gives Halden a second plant in Ohio, and is expected to close by the end of the second quarter.",
    "Shares of Halden rose 4% in early trading, while those of its rivals were little changed on the day.",
]


def saved(head="", lead=""):
    paragraphs = "".join(f"<p>{words}</p>" for words in [lead + BODY[0], *BODY[1:]])
    return (
        f'<!DOCTYPE html><html><head><title>Halden buys | Wire</title>{head}<link rel="canonical" '
        'href="https://www.wire.example/a"></head><body><nav><a href="/">Home</a><a href="/m">Markets</a></nav>'
        f'<article><h1>Halden buys</h1>{paragraphs}</article><aside><time datetime="2030-01-01">Next</time></aside>'
        "<footer>Subscribe today</footer></body></html>"
    )


def meta(**times):
    return "".join(f'<meta property="article:{name}_time" content="{at}">' for name, at in times.items())


def linked(**node):
    return f'<script type="application/ld+json">{json.dumps({"@graph": [{"@type": "NewsArticle", **node}]})}</script>'


def utc(*parts):
    return Stamp(datetime(2021, 3, *parts, tzinfo=UTC))


@pytest.mark.parametrize(("name", "encoding"), [("a.html", "utf-8"), ("a.htm", "utf-16"), ("a", "utf-8-sig")])
def test_the_article_without_its_surroundings(load, write, name, encoding):
    [document] = load(write(name, saved().encode(encoding))).documents
    assert document.text == "\n\n".join(["Halden buys", *BODY])
    assert (document.source, document.genre, document.published) == ("wire.example", "news", None)


@pytest.mark.parametrize(
    ("head", "stamp"),
    [
        (meta(published="2021-03-15T08:30:00-04:00"), utc(15, 12, 30)),
        (meta(published="2021-03-15T12:30:00Z", modified="2021-03-17T09:00:00Z"), utc(17, 9)),
        (meta(published="2021-03-15T12:30:00Z", modified="0001-01-01T00:00:00"), utc(15, 12, 30)),
        (meta(published="2021-03-15T12:30:00") + linked(datePublished="2021-03-15T12:30:00Z"), utc(15, 12, 30)),
        (meta(published="2021-03-15") + linked(datePublished="2021-03-15T12:30:00Z"), utc(15, 12, 30)),
        (meta(published="2021-03-15T12:30:00Z", modified="2021-03-15T11:00:00"), Stamp(datetime(2021, 3, 15, 11))),
        (meta(published="2021-03-15T12:30:00Z", modified="2021-03-16"), Stamp(datetime(2021, 3, 16), True)),
        (meta(published="2021-03-15T00:00:00Z"), Stamp(datetime(2021, 3, 15), True)),
        (meta(published="01:38 PM IST Mar 15, 2021"), Stamp(datetime(2021, 3, 15, 13, 38))),
        (linked(datePublished="2021-03-15T12:30:00Z", video={"datePublished": "2022-01-01"}), utc(15, 12, 30)),
        (meta(published="2021-03-15T12:30:00Z", modified="04/05/2021"), None),
    ],
)
def test_a_page_is_known_at_the_latest_time_that_it_states(load, write, head, stamp):
    [document] = load(write("a.html", saved(head)), market_zone="America/New_York").documents
    assert document.published == stamp


def test_a_page_with_no_metadata_takes_its_dateline(load, write):
    [document] = load(write("a.html", saved(lead="AKRON, Ohio, March 15, 2021 /PRNewswire/ -- "))).documents
    assert (document.published.at.day, document.dated_by) == (15, "dateline")


def test_what_a_browser_saves_beside_a_page_is_passed_over(load, write, tmp_path):
    write("all/a.html", saved()), write("all/a_files/advert.html", saved()), write("all/a_files/logo.png", b"\x89PNG")
    found = load(tmp_path / "all")
    assert (len(found.documents), found.problems) == (1, [])


def test_a_page_with_no_article_or_past_the_limit_is_named(load, write, monkeypatch):
    assert "no article" in load(write("a.html", "<html><body><script>x()</script></body></html>")).problems[0].cause
    monkeypatch.setattr(page, "LIMIT", (1, "a web page"))
    assert "limit of 1 MB" in load(write("b.html", saved() + " " * 2**20)).problems[0].cause


def test_real_pages(load, data):
    found = load(data / "news-html" / "html", market_zone="America/New_York")
    times = {document.source: document.published for document in found.documents}
    assert (len(found.documents), found.problems) == (10, [])
    assert times["reuters.com"].at == datetime(2019, 11, 19, 21, 57, 1, tzinfo=UTC)
    assert times["venturebeat.com"].at == datetime(2019, 11, 19, 16, 43, 9, tzinfo=UTC)  # revised after nine hours
    assert times["moneycontrol.com"].at.hour == 13  # its time of revision has lost its PM
