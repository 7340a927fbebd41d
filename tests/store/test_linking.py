def news(*rows):
    return [{"published_at": day, "text": text} for day, text in rows]


def buyers(view):
    return [ticker if isinstance(ticker, str) else None for ticker in view.facts(relation="acquires")["subject_ticker"]]


def test_a_list_ingested_later_links_earlier_text(store, write):
    summary = store.ingest(write("a.jsonl", news(("2015-01-05", "Marlow has acquired Quill Inc."))))
    assert (buyers(store), summary.linked_share) == ([None], 0)
    summary = store.ingest(write("list.csv", "ticker,name\nMRLW,Marlow Systems Inc.\n"))
    assert (buyers(store.as_of("2015-01-05")), summary.linked_share) == (["MRLW"], 0.5)


def test_a_text_links_a_name_only_from_when_it_is_known(store, write):
    rows = news(
        ("2020-01-06", "Marlow Corp has acquired Quill Inc."), ("2021-01-04", "Marlow Corp (MRLW) held a meeting.")
    )
    store.ingest(write("a.jsonl", rows))
    assert (buyers(store.as_of("2020-12-31")), buyers(store)) == ([None], ["MRLW"])


def test_the_linker_abstains_when_claims_conflict(store, write):
    marks = [("2020-01-02", f"Marlow Corp (NYSE: {ticker}) held a meeting.") for ticker in ("AAA", "BBB")]
    store.ingest(write("a.jsonl", news(*marks, ("2020-01-06", "Marlow Corp has acquired Quill Inc."))))
    assert buyers(store) == [None]
    store.ingest(write("list.csv", "ticker,name,cik\nAAA,Marlow Corp,1\nBBB,Marlow Ltd,2\n"))
    assert buyers(store) == [None]


def test_an_acronym_is_a_ticker_only_if_one_is_known(store, write):
    store.ingest(write("a.jsonl", news(("2020-01-06", "Marlow Tool Works (MTW) has acquired Quill Inc."))))
    assert buyers(store) == [None]
    store.ingest(write("MTW.csv", "date,close\n2020-01-02,10\n"))
    assert buyers(store) == ["MTW"]


def test_a_ticker_passes_between_companies_and_a_renamed_company_stays_one(store, write):
    listed = (
        "ticker,name,cik,valid_from,valid_to\n"
        "OLD,Marlow Corp,1,,2020-12-31\nNEW,Verlane Corp,1,2021-01-01,\nNEW,Tamber Corp,2,,2019-12-31\n"
    )
    deals = [("2019-06-03", "Tamber"), ("2020-06-01", "Marlow"), ("2021-06-01", "Verlane")]
    store.ingest(
        write("a.jsonl", news(*((day, f"{name} Corp has acquired Quill Inc.") for day, name in deals))),
        write("list.csv", listed),
    )
    assert list(store.facts()["subject_id"]) == ["cik:2", "cik:1", "cik:1"]
    assert list(store.facts("NEW")["subject"]) == ["Marlow Corp", "Verlane Corp"]
    assert list(store.as_of("2019-12-31").facts("NEW")["subject"]) == ["Tamber Corp"]


def test_two_share_classes_are_one_company(store, write):
    listed = write("list.csv", "ticker,name\nMRA,Marlow Inc. (Class A)\nMRC,Marlow Inc. (Class C)\n")
    store.ingest(listed, write("a.jsonl", news(("2020-01-06", "Marlow has acquired Quill Inc."))))
    assert len(store.facts("MRA")) == len(store.facts("MRC")) == 1


def test_only_a_companys_own_words_make_it_the_subject(store, write):
    row = {"text": "Revenue fell 3%.", "published_at": "2020-01-06"}
    store.ingest(write("a.jsonl", [row | {"ticker": "AAA", "genre": "news"}]))
    assert (len(store.facts()), len(store.documents("AAA"))) == (0, 1)
    store.ingest(write("b.jsonl", [row | {"ticker": ticker, "genre": "filing"} for ticker in ("BBB", "CCC")]))
    assert list(store.facts()["subject"]) == ["BBB", "CCC"]
    assert list(store.facts("CCC")["subject"]) == ["CCC"]


def test_an_unknown_name_gets_the_nearest(demo_store, caplog):
    assert demo_store.facts("Halcira Semiconductor").empty
    assert "Nearest: Halcyra" in caplog.text
