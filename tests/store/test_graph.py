from pathlib import Path

import pytest

import finloom

DEAL = "Marlow Corp has acquired Quill Inc for $2 billion in cash after a long contest with other bidders."


def triples(facts):
    return sorted(facts[["subject", "relation", "object"]].itertuples(index=False, name=None))


def test_ready_made_facts_keep_their_names_and_link_only_to_listed_companies(store, write):
    rows = [
        "Acme Inc,Impact,ACME,2020-01-05",
        "Acme Ltd,Impact,Acme Inc,2020-01-12",
        "Foxconn,Supplies,MRLW,2020-02-02",
        "Foxconn,supplies,Quill,2020-03-01",
    ]
    store.ingest(
        write("facts.csv", "\n".join(["subject,relation,object,published_at", *rows])),
        write("list.csv", "ticker,name\nMRLW,Marlow Corp\nQLL,Quill Inc\n"),
    )
    impacts = store.facts(relation="Impact")
    assert triples(impacts) == [("Acme Inc", "Impact", "ACME"), ("Acme Ltd", "Impact", "Acme Inc")]
    assert (len({*impacts["subject_id"], *impacts["object_id"]}), set(impacts["holds"])) == (3, {"instant"})
    assert triples(store.facts("Marlow")) == [("Foxconn", "supplies", "MRLW")]
    assert store.as_of("2020-02-29").links().empty
    assert store.links()[["order", "ticker", "other_ticker", "via"]].values.tolist() == [[2, "MRLW", "QLL", "Foxconn"]]
    store.reject(store.facts("QLL")["fact_id"].item())
    assert store.links().empty


def test_a_neo4j_export_is_mapped_to_the_ontology_in_the_right_direction(store, write):
    nodes = [
        ("Asset", {"ticker": "MRLW"}),
        ("Company", {"name": "Quill"}),
        ("Person", {"name": "Jo Marsh"}),
        ("Classification", {"category": "Energy"}),
        ("Alliance", {"name": "Open Club"}),
        ("Asset", {"ticker": "BANK", "name": "Verlane Bank"}),
    ]
    edges = {"SUBSIDIARY": 1, "CEO": 2, "SECTOR": 3, "MEMBER_OF": 4, "OWNED_BY": 5, "FOLLOWS": 99}
    records = [
        {"type": "node", "id": str(i), "labels": [label], "properties": about} for i, (label, about) in enumerate(nodes)
    ]
    records += [
        {"type": "relationship", "label": label, "start": {"id": "0"}, "end": {"id": str(end)}}
        for label, end in edges.items()
    ]
    assert [problem.row for problem in store.ingest(write("graph.jsonl", records)).problems] == [12]
    assert set(triples(store.facts("MRLW"))) == {
        ("MRLW", "owns", "Quill"),
        ("Jo Marsh", "works_for", "MRLW"),
        ("MRLW", "in_sector", "Energy"),
        ("MRLW", "MEMBER_OF", "Open Club"),
        ("Verlane Bank", "owns", "MRLW"),
    }
    assert store.links()[["order", "ticker", "other_ticker"]].values.tolist() == [[1, "BANK", "MRLW"]]
    assert store.as_of("2026-01-01").edges().empty


def test_retweets_and_syndicated_copies_are_not_independent_evidence(store, write, run):
    texts = [
        DEAL,
        f"RT @wire: {DEAL[:90]}… https://t.co/x",
        f"NEW YORK (Reuters) - {DEAL} The shares were halted.",
        "Quill Inc was bought by Marlow Corp, which completed the takeover.",
    ]
    store.ingest(write("a.jsonl", [{"text": text, "date": f"2020-01-06T1{i}:00Z"} for i, text in enumerate(texts)]))
    assert list(store.facts(relation="acquires")["is_copy"]) == [False, True, True, False]
    assert list(store.documents()["is_copy"]) == [False, True, True, False]
    assert (store.edges()["relation"] == "acquires").sum() == 2
    assert " actual   2 " in run("facts", "--relation", "acquires").stdout


def test_only_the_companys_own_speakers_say_we_for_it(store, write):
    call = (
        "Operator\nWelcome to the call.\n\nJo Marsh -- Chief Executive Officer\nWe expect revenue to rise 5%.\n\n"
        "Al Dray -- Brook Securities -- Analyst\nWe expect revenue to fall 5%.\n"
    )
    path = write(
        "a.jsonl", [{"text": call, "genre": "call", "company": "Marlow Corp", "cik": 7, "date": "2020-01-06 15:30"}]
    )
    store.ingest(path, write("list.csv", "ticker,cik\nMRLW,7\n"))
    assert store.facts("revenue")[["subject_ticker", "relation"]].values.tolist() == [["MRLW", "increases"]]
    assert store.as_of("2020-01-06 16:00").documents().empty
    assert list(store.sql("FROM turns")["role"]) == ["operator", "executive", "analyst"]
    [document] = finloom.extract(path)
    assert {
        fact["relation"]: fact["subject"]["name"] for fact in document["facts"] if fact["object"]["name"] == "revenue"
    } == {
        "increases": "Marlow Corp",
        "decreases": None,
    }


def test_forget_removes_what_came_from_a_source_alone(store, write, run):
    shared, own = (
        {"text": DEAL, "date": "2020-01-06"},
        {"text": "Verlane Inc (NYSE: VRL) sued Oskin Corp.", "source": "blog"},
    )
    write("old/a.jsonl", [shared | {"source": "wire"}, own])
    write("old/A.csv", "date,close\n2021-03-15,10\n")
    store.ingest(write("older/a.jsonl", [shared | {"source": "wire"}]), store.database.path.parent / "old")
    before = store.info()["counts"]
    assert "would remove" in run("forget", "old", "--dry-run").stdout and store.info()["counts"] == before
    assert "1 prices" in run("forget", "old").stdout
    assert (list(store.documents()["text"]), len(store.prices()), len(store.sql("FROM aliases"))) == ([DEAL], 0, 0)
    assert [Path(path).parent.name for path in store.sources()["path"]] == ["older"]
    with pytest.raises(finloom.InputError, match="Nothing in the store came from 'blog'"):
        store.forget("blog")
    assert store.forget("wire")["texts"] == 1
    assert not any(store.info()["counts"].values())


def test_a_dry_run_shows_each_file_and_makes_no_store(run, write, tmp_path):
    write("in/AAPL.csv", "Date,Close/Last\n03/15/2021,$123.99\n")
    write("in/odd.csv", "a,b\n1,2\n")
    done = run("ingest", "in", "--dry-run", status=1)
    assert all(words in done.stdout for words in ("prices", "2021-03-15", "ticker AAPL", "close from 'Close/Last'"))
    assert "odd.csv: its kind is unknown" in done.stderr
    assert not (tmp_path / "market.finloom").exists()


def test_a_ticker_in_a_ready_made_fact_joins_prices_that_start_later(store, write):
    facts = write("facts.csv", "subject,relation,object,published_at\nFoxconn,supplies,MRLW,2020-01-05\n")
    store.ingest(facts, write("MRLW.csv", "date,close\n2021-03-15,10\n"))
    assert store.as_of("2020-02-01").edges()["object_id"].item() == store.prices()["company"].item()
