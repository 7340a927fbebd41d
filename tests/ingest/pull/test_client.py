from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from finloom.ingest.pull import client
from finloom.schema.errors import InputError


@pytest.fixture
def get(server):
    server.pages["/a"] = "content"
    with closing(client.Client()) as opened:
        yield lambda path="/a": opened.get(server.url + path).content


def test_eleven_requests_take_over_a_second_even_as_redirects(server, get):
    server.faults["/a"] = [(302, {"Location": "/a"})] * 5
    for _ in range(6):
        get()
    assert len(server.requests) == 11
    assert server.requests[-1].at - server.requests[0].at > 1


def test_it_waits_longer_after_each_fault_and_as_long_as_it_is_told(server, get, monkeypatch, hurried):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    monkeypatch.setattr(client, "FIRST_WAIT", 1)
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=300), usegmt=True)
    cut_short = (200, {"Content-Length": 99})
    server.faults["/a"] = [(503, {}), cut_short, (429, {"Retry-After": "40"}), (429, {"Retry-After": soon})]
    assert get() == b"content"
    assert [wait for wait in waits if wait] == [1, 2, 40, pytest.approx(300, abs=30)]


@pytest.mark.parametrize(
    ("faults", "words", "requests"),
    [([(500, {})] * 9, "5 times", 5), ([(429, {"Retry-After": "7200"})], "120 minutes", 1), ([(403, {})], "403", 1)],
)
def test_it_gives_up_on_a_service_that_refuses(server, get, hurried, faults, words, requests):
    server.faults["/a"] = list(faults)
    with pytest.raises(client.Unavailable, match=words):
        get()
    assert len(server.requests) == requests


def test_a_reply_past_the_limit_is_refused(get, monkeypatch):
    monkeypatch.setattr(client, "LARGEST", 3)
    with pytest.raises(InputError, match="limit"):
        get()
