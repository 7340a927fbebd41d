from datetime import UTC, datetime

import pytest

from finloom.schema.inputs import Stamp

RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><!-- <b>hi</b> -->
<rss version="2.0"><channel><link>https://wire.example/</link>
<pubDate>Mon, 01 Mar 2021 04:00 GMT</pubDate>
<item><title>Café &amp; Co up</title><description><![CDATA[<p>S&amp;P rose.</p><p>So <b>did</b> it.</p>]]></description>
<pubDate>Mon, 15 Mar 2021 08:30:00 EDT</pubDate><guid isPermaLink="false">one</guid></item>
<item><title>No zone</title><pubDate>2021-03-15 08:30</pubDate></item>
<item><title>No date</title></item>
<item><title>Bad date</title><pubDate>soon</pubDate></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>A &lt; B</title><summary>Short</summary>
<content type="html">The whole &lt;i&gt;story&lt;/i&gt;</content>
<published>2021-03-15T12:30:00Z</published><updated>2021-03-16T01:00:00Z</updated></entry></feed>"""


@pytest.mark.parametrize("name", ["a.xml", "a.txt", "a"])
def test_rss(load, write, name):
    found = load(write(name, RSS.encode("latin-1")))
    first = found.documents[0]
    assert (first.text, first.id, first.source) == ("Café & Co up\n\nS&P rose.\n\nSo did it.", "one", "wire.example")
    times = [Stamp(datetime(2021, 3, 15, 12, 30, tzinfo=UTC)), Stamp(datetime(2021, 3, 15, 8, 30)), None]
    assert [document.published for document in found.documents] == times
    assert [problem.cause for problem in found.problems] == ["entry 4: 'soon' is not a whole date."]


def test_atom_gives_the_whole_story_at_its_last_revision(load, write):
    [document] = load(write("a.atom", ATOM)).documents
    assert (document.text, document.published.at) == ("A < B\n\nThe whole story", datetime(2021, 3, 16, 1, tzinfo=UTC))


def test_a_feed_that_is_cut_short_keeps_its_whole_entries(load, write):
    found = load(write("a.xml", RSS[: RSS.index("2021-03-15 08")].encode("latin-1")))
    assert (len(found.documents), "cut short" in found.problems[0].cause) == (1, True)


def test_a_feed_can_name_no_other_file_to_be_read(load, write):
    other = write("other.atom", ATOM.replace("Short", "private"))
    assert "not an RSS" in load(write("a.xml", str(other))).problems[0].cause
    declared = f'<!DOCTYPE feed [\n<!ENTITY x SYSTEM "{other.as_uri()}">\n]>\n' + ATOM.replace("The whole", "&x; whole")
    [document] = load(write("b.xml", declared)).documents
    assert "private" not in document.text
    assert "entities" in load(write("c.xml", f'<!DOCTYPE feed [<!ENTITY x "{"a" * 999}">]>{ATOM}')).problems[0].cause


def test_real_feeds(load, data):
    news, filings = (load(data / path).documents for path in ("news-rss", "sec-edgar-samples/latest-filings.atom"))
    assert (len(news), news[0].published.at) == (30, datetime(2019, 7, 29, 13, 55, tzinfo=UTC))
    assert (len(filings), filings[0].cik, filings[1].cik, filings[1].genre) == (100, None, 1673743, "filing")
    assert filings[1].published.at == datetime(2025, 12, 12, 23, 2, 43, tzinfo=UTC)
