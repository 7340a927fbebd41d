import lxml.html
import pandas as pd
import pytest


def shown(client, path, status=200):
    while (response := client.get(path)).status_code == 202:
        pass
    assert response.status_code == status, response.text
    return lxml.html.fromstring(response.text)


def words(page, selector="//main"):
    return " ".join(" ".join(each.text_content() for each in page.xpath(selector)).split())


@pytest.mark.parametrize(
    ("path", "status", "help"),
    [
        ("/entity?entity=Halcira+Semiconductor", 404, "Nearest: Halcyra"),
        ("/entity?entity=Latecomer+Software&as_of=2021-02-01", 404, "Look at the latest date"),
        ("/entity", 400, "needs entity="),
        ("/entity?entity=HLCY&as_of=yesterday", 400, "Write 2020-03-02"),
        ("/entity?entity=HLCY&as_of=2021-02-01&since=2021-03-01", 400, "is after as_of"),
        ("/entity?entity=HLCY&confidence=nan", 400, "from 0 to 1"),
        ("/entity?entity=HLCY&relation=buys", 400, "Choose from: collaborates_with"),
        ("/entity?entity=HLCY&edge=x", 400, "An edge is given as"),
        ("/entity?entity=HLCY&as_of=1990-01-01", 200, "No edge to another entity was known on 1990-01-01"),
        ("/entity?entity=revenue", 200, "increases"),
        ("/document?text_id=x", 400, "whole number"),
        ("/document?text_id=1", 404, "No such document"),
        ("/reports?report=x", 404, "no such report"),
        ("/entity?entity=Halcira", 404, "HLCY"),
        ("/HLCY", 404, "There is no page /HLCY"),
        ("/?q=zzz", 200, "Nothing with that name"),
    ],
)
def test_odd_addresses_get_a_helpful_page(client, path, status, help):
    assert help in words(shown(client, path, status))


def test_an_empty_store_says_what_to_do(serve, store):
    client = serve(store)
    assert "finloom ingest" in words(shown(client, "/")) and "finloom evaluate" in words(shown(client, "/reports"))
    assert "Nothing yet" in words(shown(client, "/part/store"), "//section")
    for path in ("/paths", "/read", "/store"):
        assert shown(client, path).xpath("//*[@id='date'][@hidden]")


def test_the_store_and_its_news_follow_the_date(client):
    early, late = (
        words(shown(client, f"/part/store?as_of={day}"), "//section") for day in ("2021-02-01", "2021-05-01")
    )
    assert "2 documents" in early and "4 documents" in late and "have no time of day" in late
    news = words(shown(client, "/part/news?as_of=2021-04-02"), "//li")
    assert "denied Halcyra Semiconductor acquires Tindrel Labs" in news and "sues" not in news


def test_a_denied_deal_never_looks_like_a_deal(serve, store):
    deal = {"subject": "Halcyra", "relation": "acquires", "object": "Tindrel Labs", "published_at": ["2021-01-04"]}
    denial = {"text": ["Halcyra denied that it will buy Tindrel Labs."], "published_at": "2021-02-01"}
    prices = pd.DataFrame({"ticker": "HLCY", "date": pd.bdate_range("2021-01-04", "2021-02-05"), "close": 10})
    store.ingest(
        pd.DataFrame(deal), pd.DataFrame(denial), prices, pd.DataFrame({"ticker": ["HLCY"], "name": "Halcyra"})
    )
    with store.database.connect(write=True) as connection:
        connection.execute("UPDATE stored.facts SET confidence = 0.6")
    page = shown(serve(store), "/entity?entity=Halcyra&confidence=0.9")
    assert page.xpath("//a[starts-with(@class, 'edge')]/@class") == ["edge denied new"]
    events = page.xpath("//a[starts-with(@class, 'event')]/@aria-label")
    assert events == ["2021-01-04: Later denied: Halcyra acquires Tindrel Labs"]


def test_thousands_of_edges_leave_room_for_the_rare_the_new_and_the_denied(serve, store):
    rows = [("2020-01-02", "Hub", "supplies", f"Buyer {n % 1500}", "actual") for n in range(3000)]
    rows += [("2020-01-02", "Rival", "sues", "Hub", "actual"), ("2020-06-01", "Hub", "supplies", "Fresh", "actual")]
    rows += [
        ("2020-01-02", "Hub", "acquires", "Prey", "planned"),
        ("2020-02-02", "Hub", "merges_with", "Prey", "denied"),
    ]
    facts = pd.DataFrame(rows, columns=["published_at", "subject", "relation", "object", "status"])
    store.ingest(facts.assign(source=facts.index.map("wire {}".format)))
    page = shown(serve(store), "/entity?entity=Hub")
    labels = page.xpath("//a[starts-with(@class, 'edge')]/@aria-label")
    assert len(labels) == 26 and "1,477 edges left out" in words(page)
    assert {"Rival sues Hub", "Hub supplies Fresh, new", "Denied: Hub merges with Prey"} < set(labels)
    places = page.xpath("//a[starts-with(@class, 'edge')]/g/@transform")
    assert len(set(places)) == len(places)


def test_a_tie_that_has_ended_is_drawn_only_when_asked_for(serve, store):
    rows = [
        ("2020-01-02", "Hub", "owns", "Mill", "actual", None),
        ("2020-03-02", "Rival", "acquires", "Mill", "actual", None),
        ("2020-01-02", "Ann Lee", "works_for", "Hub", "actual", None),
        ("2020-03-02", "Hub", "parts_with", "Ann Lee", "actual", None),
        ("2020-01-02", "Mine", "supplies", "Hub", "actual", "2020-02-28"),
        ("2020-01-02", "Hub", "supplies", "Shop", "actual", None),
        ("2020-03-02", "Hub", "supplies", "Shop", "rumoured", None),
    ]
    facts = pd.DataFrame(rows, columns=["published_at", "subject", "relation", "object", "status", "valid_to"])
    store.ingest(facts.assign(evidence=facts["subject"] + " did so."))
    client = serve(store)

    def drawn(query):
        page = shown(client, f"/entity?entity=Hub&since=2020-01-15&{query}")
        return set(page.xpath("//a[starts-with(@class, 'edge')]/@aria-label"))

    ties = {"Hub owns Mill", "Ann Lee works for Hub", "Mine supplies Hub"}
    assert drawn("as_of=2020-02-01") == {*ties, "Hub supplies Shop"}
    assert drawn("as_of=2020-04-01") == {"Hub parts with Ann Lee, new", "Hub supplies Shop"}
    assert drawn("as_of=2020-04-01&status=ended") == {f"Ended: {tie}, new" for tie in ties}
    page = shown(client, "/entity?entity=Hub")
    [owned] = page.xpath("//*[@id='timeline']//a[contains(., 'Mill')]")
    assert "2020-03-02" in words(owned, ".") and "ended Hub owns Mill Rival did so." in words(owned, ".")
    assert "Ended on 2020-03-02: Rival did so." in words(shown(client, owned.get("href")))
    [supplied] = page.xpath("//*[@id='timeline']//a[contains(., 'Shop')]/@href")
    assert words(shown(client, supplied), "//*[@id='claim']") == "Hub supplies Shop"


def test_a_forecast_starts_from_the_day_that_the_page_shows(serve, demo_store):
    risk = words(shown(serve(demo_store), "/part/forecast?task=risk&ticker=HLCY"), ".")
    assert "value at risk" in risk and "stale" not in risk
