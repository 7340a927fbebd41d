import pytest

from finloom.schema.errors import UsageError


def feed(*days):
    items = (f"<item><title>Story {day}</title><pubDate>{day} Mar 2021 12:30 GMT</pubDate></item>" for day in days)
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{"".join(items)}</channel></rss>'


def test_a_feed_is_saved_when_it_has_changed_and_is_not_told_who_asks(server, store, hurried):
    server.pages["/rss"] = feed(15)
    assert len(store.pull("feeds", f"{server.url}/rss", contact="Zoe zoe@example.com", workers=1).fetched) == 1
    assert "zoe" not in server.requests[0].headers["User-Agent"]
    assert (store.pull("feeds").fetched, server.requests[-1].status) == ([], 304)
    server.sends_etags = False
    assert (store.pull("feeds").fetched, server.requests[-1].status) == ([], 200)
    server.pages["/rss"] = feed(16, 15)
    assert store.pull("feeds", workers=1).ingest.added["texts"] == 1
    assert sorted(store.documents()["text"]) == ["Story 15", "Story 16"]


def test_one_bad_feed_does_not_stop_the_others(server, store, hurried):
    server.pages |= {"/page": "<html>Sign in</html>", "/rss": feed(15)}
    server.faults["/closed"] = [(403, {})]
    summary = store.pull("feeds", *(server.url + path for path in ("/closed", "/page", "/rss")), workers=1)
    assert [problem.cause for problem in summary.problems] == [
        "the server answered 403 Forbidden.",
        "the reply is not an RSS or Atom feed.",
    ]
    assert len(store.documents()) == 1


@pytest.mark.parametrize(("names", "words"), [(["feed.xml"], "http://"), ([], "Name the addresses")])
def test_a_feed_needs_an_address(store, names, words):
    with pytest.raises(UsageError, match=words):
        store.pull("feeds", *names)
