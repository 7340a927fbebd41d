import csv
import io
import json

import pytest

DEAL = {"id": "a1", "text": "Marlow Corp has acquired Quill Inc.", "published_at": "2021-05-12T14:00:00Z"}


def test_demo(run, tmp_path):
    printed = run("demo").stdout
    assert "INVENTED" in printed
    _, _, march, december, call, brief, ranking, _ = printed.split("$ finloom ")
    assert "revenue guidance raised" in call and "2023-07-26 (reacts)" in brief
    assert ("rumoured" in march, "actual" in march, "actual" in december) == (True, False, True)
    assert "2023-06-30 20:00Z" in ranking
    assert "added nothing" in (tmp_path / "finloom-demo" / "report.html").read_text(encoding="utf-8")


def test_extract_prints_one_object_a_document_and_makes_no_store(run, write, tmp_path):
    path = write("a.jsonl", [DEAL, DEAL | {"id": "a2"}, {"id": "a3", "text": " Nothing here. "}])
    first, second, third = map(json.loads, run("extract", path, "--format", "jsonl").stdout.splitlines())
    assert (
        first["facts"][0]["subject"].items()
        >= {"start": 0, "end": 11, "type": "organization", "name": "Marlow Corp"}.items()
    )
    assert (second["id"], second["facts"]) == ("a2", first["facts"])
    assert (third["text"], third["facts"]) == (" Nothing here. ", [])
    assert "acquires" in run("extract", path).stdout
    assert list(tmp_path.iterdir()) == [path]


def test_every_format_gives_the_same_rows_and_the_table_groups_them(run, write):
    run(
        "ingest",
        write(
            "a.jsonl", [DEAL, DEAL | {"text": "Quill Inc was acquired by Marlow Corp.", "published_at": "2021-06-01"}]
        ),
    )
    as_json = json.loads(run("facts", "Marlow", "--format", "json").stdout)
    assert as_json == [json.loads(line) for line in run("facts", "--format", "jsonl").stdout.splitlines()]
    as_csv = list(csv.DictReader(io.StringIO(run("facts", "--format", "csv").stdout)))
    fields = ["subject", "relation", "object", "status", "known_at", "evidence"]
    expected = ["Marlow Corp", "acquires", "Quill Inc", "actual", DEAL["published_at"], DEAL["text"]]
    assert [as_json[0][field] for field in fields] == [as_csv[0][field] for field in fields] == expected
    assert run("facts").stdout.count("acquires") == 1
    counts = json.loads(run("info", "--format", "json").stdout)["counts"]
    assert counts.items() >= {"documents": 2, "facts": 2, "entities": 2, "prices": 0, "fundamentals": 0}.items()
    early = run("sql", "SELECT count(*) AS n FROM facts", "--as-of", "2021-05-31", "--format", "jsonl")
    assert json.loads(early.stdout) == {"n": 1}
    empty = run("facts", "--as-of", "2020-01-01", "--format", "json")
    assert (json.loads(empty.stdout), "2 are known only later" in empty.stderr) == ([], True)


def test_unreadable_rows_are_counted_and_listed_and_the_rest_is_stored(run, write, tmp_path):
    write("a.jsonl", json.dumps(DEAL) + "\n" + "{broken\n" * 12)
    done = run("ingest", "a.jsonl", "--unread", "unread.csv", status=1)
    assert "12 rows or files could not be read" in done.stderr
    assert "a.jsonl, row 2: it is not valid JSON" in done.stderr
    assert [row["row"] for row in csv.DictReader((tmp_path / "unread.csv").open())] == [str(n) for n in range(2, 14)]
    assert "acquires" in run("facts").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ingest", "nothing.csv"], 1, "nothing.csv: there is no such file"),
        (["ingest", ".", "--kind", "poems"], 2, "Choose from: documents"),
        (["ingest", ".", "--tz", "Mars/Base"], 2, "Unknown time zone"),
        (["ingest", ".", "--known-at", "soon"], 2, "is not a date"),
        (["facts"], 1, "there is no store here"),
        (["extract", ".", "--kind", "poems"], 2, "Choose from: documents"),
        (["extract", ".", "--column", "text"], 2, "OURS=THEIRS"),
        (["facts", "--format", "xml"], 2, "xml"),
    ],
)
def test_errors_have_a_status_and_leave_nothing_behind(run, tmp_path, arguments, status, message):
    assert message in run(*arguments, status=status).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_users_text_stays_text(run, write):
    run("ingest", write("a.jsonl", [DEAL | {"text": "=cmd() [bold]x[/red] \x1b[2J"}]))
    [row] = csv.DictReader(io.StringIO(run("documents", "--format", "csv").stdout))
    assert row["text"].startswith("'=cmd()")
    table = run("documents").stdout
    assert "[bold]x[/red]" in table and "\x1b" not in table


def test_evaluate_and_forecast(run, demo_store, tmp_path):
    common = ["ranking", "--store", demo_store.database.path, "--model", "ridge", "--without", "graph"]
    assert "rank_ic" in run("evaluate", *common, "--test-from", "2023-03-01", "--predictions", "out.csv").stdout
    header, *tested = (tmp_path / "out.csv").read_text().splitlines()
    live_header, *live = run(
        "forecast", *common, "--as-of", "2023-03-04", "--format", "csv", "--no-reasons"
    ).stdout.splitlines()
    assert header == live_header == "origin,ticker,score"
    assert sorted(live) == [line for line in tested if line.startswith("2023-03-03T21:00:00Z")] != []


def test_corrections_and_rereading(run, write):
    run("ingest", write("a.jsonl", [DEAL]))
    run("link", "Quill Inc", "QLL")
    [fact] = json.loads(run("facts", "QLL", "--format", "json").stdout)
    run("reject", fact["fact_id"])
    assert "Read 1 texts" in run("reread", "--ontology", write("mine.toml", '[concepts]\nmine = ["churn"]')).stdout
    assert json.loads(run("facts", "--format", "json").stdout) == []


def test_csv_is_not_saved_under_another_formats_name(run, write):
    assert "Name a .csv file" in run("extract", write("a.txt", "a"), "--unread", "a.parquet", status=1).stderr
