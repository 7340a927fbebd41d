import json
import re

import pytest

from finloom.api.plain import as_json, rows_of
from finloom.web.explorer import ticker_of

DAY = "2023-06-30"
TEXTS = [
    ("2020-01-06", "Café news. Marlow Corp (NYSE: AAA) has acquired Quill Inc for $2.5 billion. More later."),
    ("2020-02-03", "Quillix Inc supplies Marlow Corp."),
]


@pytest.fixture(scope="module")
def demo(serve_module, demo_store):
    return serve_module(demo_store)


@pytest.fixture(scope="module")
def ticker(demo_store):
    return demo_store.search(limit=1)["ticker"][0]


@pytest.fixture
def small(serve, store, write):
    store.ingest(write("a.jsonl", [{"text": text, "published_at": day} for day, text in TEXTS]))
    return serve(store)


def get(client, route, status=200, **parameters):
    while (response := client.get(f"/api/{route}", params=parameters)).status_code == 202:
        pass
    assert response.status_code == status, response.text
    return response.json()


def printed(frame):
    return json.loads(as_json(list(rows_of(frame))))


@pytest.mark.parametrize("route", ["facts", "documents", "prices", "fundamentals", "timeline"])
def test_pages_are_slices_of_the_librarys_answer(demo, demo_store, ticker, route):
    rows = printed(getattr(demo_store.as_of(DAY), route.replace("timeline", "claims"))(ticker))
    found = get(demo, route, entity=ticker, as_of=DAY, limit=3, offset=2)
    assert len(rows) > 5 and (found["rows"], found["total"]) == (rows[2:5], len(rows))
    past_the_end = get(demo, route, entity=ticker, as_of=DAY, offset=len(rows))
    assert (past_the_end["rows"], past_the_end["total"]) == ([], len(rows))


def test_a_network_is_bounded_and_has_the_ends_of_its_edges(demo, ticker):
    found = get(demo, "network", entity=ticker, limit=3)
    sources = [edge["sources"] for edge in found["edges"]]
    assert len(sources) == 3 < found["total"] and sources == sorted(sources, reverse=True)
    ends = {edge[end] for edge in found["edges"] for end in ("subject_id", "object_id")}
    assert {node["entity"] for node in found["nodes"]} == ends
    far = min(ends - set(found["entities"]))
    assert get(demo, "paths", one=ticker, other=far, planned=True, through=["place", "sector"])["rows"]


def test_a_forecast_is_the_librarys(demo, demo_store, ticker):
    found = get(demo, "forecasts/revenue", entity=ticker, as_of=DAY)
    assert found["rows"] == printed(demo_store.forecast("revenue", ticker, as_of=DAY))


def test_a_stance_is_asked_for_by_asset_and_never_by_file(demo, demo_store, write):
    found = get(demo, "forecasts/stance", entity="HLCY", as_of=DAY)
    assert found["rows"] == printed(demo_store.forecast("stance", asset="HLCY", as_of=DAY))
    assert "exact" not in found
    assert "no post or" in get(demo, "forecasts/stance", 400, entity=str(write("own.txt", "Long")))["detail"]


def test_a_ticker_means_its_own_security_and_a_name_that_of_its_day(store, write):
    listed = "ticker,name,cik,valid_from,valid_to\n"
    listed += "MA,Marlow,1,,\nMB,Marlow,1,,\nZO,Quill,2,,2022-06-08\nQN,Quill,2,2022-06-09,\n"
    store.ingest(write("companies.csv", listed), known_at="2012-01-01")
    assert [ticker_of(store.as_of("2020-01-01"), words) for words in ("mb", "ZO", "Quill")] == ["MB", "ZO", "ZO"]
    assert ticker_of(store, "Quill") == "QN"


@pytest.mark.parametrize("route", ["prices", "calls"])
def test_an_empty_list_says_what_is_known_later(demo, route):
    assert "are known only later" in get(demo, route, entity="HLCY", as_of="2000-01-01")["notes"][0]


def test_a_call_is_analysed(demo, demo_store):
    call = get(demo, "calls")["rows"][-1]
    found = get(demo, "call", entity=call["ticker"], text_id=call["text_id"])
    expected = json.loads(as_json(demo_store.call(call["ticker"], risk=False).to_dict()))
    assert {**found, "risk": None, "notes": None} == {**expected, "notes": None}


def test_sources_point_at_the_words(small):
    [edge] = get(small, "network", entity="AAA", relation="acquires")["edges"]
    [fact] = get(small, "sources", **{name: edge[name] for name in ("subject_id", "relation", "object_id")})["rows"]
    marked = {span["role"]: fact["evidence"][span["start"] : span["end"]] for span in fact["highlights"]}
    assert marked == {"subject": "Marlow Corp", "object": "Quill Inc", "level": "$2.5 billion"}
    assert fact["before"] + fact["evidence"] + fact["after"] == TEXTS[0][1]
    assert get(small, "documents", text_id=fact["text_id"])["total"] == 1


def test_nothing_is_shown_before_it_was_known(small):
    assert [row["name"] for row in get(small, "search", q="quil", as_of="2020-01-31")["rows"]] == ["Quill Inc"]
    assert get(small, "search", q="quil")["total"] == 2
    assert "known only after" in get(small, "entity", 404, entity="Quillix", as_of="2020-01-31")["detail"]
    assert "1 are known only later" in get(small, "facts", entity="Quillix", as_of="2020-01-31")["notes"][0]
    assert get(small, "info", as_of="2020-01-31")["counts"]["documents"] == 1


def test_corrections_show_at_once_and_can_be_undone(small):
    [fact] = get(small, "facts", entity="Quill")["rows"]
    facts = get(small, "info")["counts"]["facts"]
    assert get(small, "paths", one="Quill", other="Quillix")["total"] == 2
    assert small.put(f"/api/rejections/{fact['fact_id']}").status_code == 200
    assert not get(small, "facts", entity="Quill")["rows"] and get(small, "info")["counts"]["facts"] == facts - 1
    assert not get(small, "paths", one="Quill", other="Quillix")["rows"]
    small.delete(f"/api/rejections/{fact['fact_id']}")
    merged = small.post("/api/merges", json={"entity": "Quillix", "into": "Quill"}).json()
    assert get(small, "facts", entity="Quill")["total"] == 2
    assert [row["kind"] for row in get(small, "corrections")["rows"]] == ["merge"]
    small.delete("/api/merges", params={"entity": merged["entity"]})
    assert get(small, "facts", entity="Quill")["rows"] == [fact]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("facts?asof=2020-01-01", 400, "as_of"),
        ("facts?as_of=yesterday", 400, "is not a date"),
        ("facts?status=actual&status=denied&as_of=2021-01-01&as_of=2023-01-01", 400, "'as_of' takes one value"),
        ("facts?relation=buys", 400, "acquires"),
        ("facts?limit=0", 422, "limit"),
        ("facts?entity=Nobody+At+All", 404, "Nothing in the store"),
        ("facts?entity=%27);--%00", 404, "Nothing in the store"),
        ("prices?entity=NOPE", 404, "Nothing in the store"),
        ("network", 422, "entity"),
        ("forecasts/weather", 400, "ranking"),
        ("reports/..%5Cdemo.finloom", 404, "No saved report"),
    ],
)
def test_bad_requests_are_explained(demo, query, status, words):
    response = demo.get(f"/api/{query}")
    assert response.status_code == status and words in response.json()["detail"]


def test_an_empty_store_answers_every_route(serve, store):
    client = serve(store)
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        if "get" in methods and "{" not in path:
            required = [each["name"] for each in methods["get"]["parameters"] if each["required"]]
            given = {name: "owns" if name == "relation" else name.upper() for name in required}
            get(client, path.removeprefix("/api/"), 404 if required else 200, **given)


def test_pasted_text_is_read_up_to_a_limit(demo):
    found = demo.post("/api/extract", json={"text": TEXTS[0][1]}).json()
    assert [fact["relation"] for fact in found["facts"] if fact["relation"] != "listed_on"] == ["acquires"]
    assert "100,000" in demo.post("/api/extract", json={"text": "a" * 100_001}).json()["detail"]
    assert "date:" in demo.post("/api/extract", json={"text": "a", "date": "2020-01-01"}).json()["detail"]
    assert "Content-Type" in demo.post("/api/extract", data={"text": "a"}).json()["detail"]


def test_only_saved_reports_are_served(serve, store, write):
    from finloom.report.page import page

    write("mine.html", page("A <b> test", "", [], [], []))
    write("private.html", "<title>Not a report</title>")
    client = serve(store)
    [report] = get(client, "reports")["rows"]
    assert (report["name"], report["title"]) == ("mine.html", "A <b> test")
    assert "sandbox" in client.get(f"/api/reports/{report['id']}").headers["content-security-policy"]


def test_the_reference_names_every_route_and_loads_nothing(demo):
    html = demo.get("/docs").text
    assert all(path in html for path in demo.get("/openapi.json").json()["paths"])
    assert not re.search(r"<script|<link|https?://", html)
    assert demo.get("/api/facts?entity=&as_of=&limit=&relation=").status_code == 200


def test_a_search_has_pages(demo):
    every = get(demo, "search", limit=1000)
    assert every["total"] == len(every["rows"]) > 7
    for offset in (4, 1000):
        found = get(demo, "search", limit=3, offset=offset)
        assert (found["rows"], found["total"]) == (every["rows"][offset : offset + 3], every["total"])


@pytest.mark.parametrize("streamed", [False, True])
def test_a_large_body_is_refused_in_json(demo, streamed):
    body = b" " * 2_000_001
    response = demo.post("/api/extract", content=iter([body]) if streamed else body)
    assert (response.status_code, response.json()) == (413, {"detail": "The body is over 2,000,000 bytes."})


def test_the_nearest_names_are_those_of_the_date(small, store, write):
    store.ingest(write("list.csv", "ticker,name,valid_from\nQLY,Quilly Corp,2020-02-01\n"))
    routes = ["entity", "facts", "documents", "prices", "calls", "call", "forecasts/risk"]
    for route, given in [
        *((route, {"entity": "Quillex"}) for route in routes),
        ("paths", {"one": "Quillex", "other": "AAA"}),
    ]:
        assert get(small, route, 404, as_of="2020-01-31", **given)["detail"].endswith("Nearest: Quill Inc.")
    assert all(name in get(small, "entity", 404, entity="Quillex")["detail"] for name in ("Quillix", "Quilly"))
