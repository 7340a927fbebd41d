import csv
import json
import shutil

import networkx as nx
import pandas as pd
import pytest
import rdflib
from pyarrow import parquet
from rdflib import RDF

import finloom

NAME = '=HYPERLINK("a") & <b> \\n Çé 日本'
WORDS = '@one, "two"\r\nthree\tfour \x03 ]]> \\ 😀'
OURS = rdflib.Namespace("urn:finloom:")


@pytest.fixture(scope="module")
def view(store_of):
    """Three edges hold on 5 March."""
    facts = [
        (1, NAME, "supplies", "Orion", "actual"),
        (2, "Ann Lee", "works_for", "Orion", "actual"),
        (2, "Orion", "competes_with", "Vega", "actual"),
        (3, "Orion", "acquires", "Vega", "planned"),
        (3, "Orion", "acquires", "Lyra", "rumoured"),
        (3, "Orion", "increases", "revenue", "actual"),
        (9, "Later", "supplies", "Orion", "actual"),
    ]
    frame = pd.DataFrame(facts, columns=["day", "subject", "relation", "object", "status"])
    times = "2020-03-0" + frame.pop("day").astype(str) + "T15:00:00Z"
    return store_of(frame.assign(published_at=times, evidence=WORDS, source="wire")).as_of("2020-03-05")


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_parquet(view, tmp_path):
    nodes, edges = (parquet.read_table(path).to_pandas() for path in view.network().export(tmp_path / "out", "parquet"))
    assert sorted(nodes["name"]) == [NAME, "Ann Lee", "Orion", "Vega"]
    assert edges["evidence"].tolist() == [WORDS] * 3
    assert {*edges["subject_id"], *edges["object_id"]} == set(nodes["id"])
    assert edges["known_at"].max() == pd.Timestamp("2020-03-02T15:00Z")


def test_csv_never_opens_as_a_formula(view, tmp_path):
    [path] = view.export(tmp_path / "out.csv", planned=True, through=["concept"])
    rows = {row["relation"]: row for row in read_csv(path)}
    assert (rows["supplies"]["subject"], rows["supplies"]["evidence"]) == ("'" + NAME, "'" + WORDS)
    assert rows["supplies"]["known_at"] == "2020-03-01T15:00:00Z"
    assert (rows["acquires"]["status"], rows["increases"]["object"], len(rows)) == ("planned", "revenue", 5)


def test_neo4j_files_follow_the_importers_format(view, tmp_path):
    nodes, edges = map(read_csv, view.export(tmp_path / "neo", "neo4j", facts=True))
    assert {node["name"]: node[":LABEL"] for node in nodes}["Ann Lee"] == "Entity;Person"
    assert {edge[end] for edge in edges for end in (":START_ID", ":END_ID")} == {node["id:ID"] for node in nodes}
    assert sorted(edge[":TYPE"] for edge in edges) == [
        *("COMPETES_WITH", "INCREASES", "PLANNED_ACQUIRES", "RUMOURED_ACQUIRES", "SUPPLIES", "WORKS_FOR")
    ]
    assert (edges[0]["known_at:datetime"], edges[0]["is_copy:boolean"]) == ("2020-03-01T15:00:00Z", "false")


@pytest.mark.parametrize(("facts", "count"), [(False, 3), (True, 6)])
def test_graphml(view, tmp_path, facts, count):
    graph = nx.read_graphml(view.export(tmp_path / "out.graphml", facts=facts)[0])
    [(one, _, edge)] = [edge for edge in graph.edges(data=True) if edge[2]["relation"] == "supplies"]
    assert (graph.nodes[one]["name"], edge["evidence"]) == (NAME, WORDS.replace("\x03", "␃"))
    assert (graph.number_of_edges(), edge["confidence" if facts else "sources"]) == (count, 1)


def test_rdf_asserts_only_what_holds(view, tmp_path):
    graph = rdflib.Graph().parse(view.export(tmp_path / "out.ttl", planned=True)[0])
    named = {str(name): entity for entity, name in graph.subject_objects(rdflib.SDO.name)}
    assert {(named[NAME], RDF.type, rdflib.SDO.Organization), (named["Ann Lee"], RDF.type, rdflib.SDO.Person)} <= set(
        graph
    )
    assert (named["Ann Lee"], rdflib.SDO.worksFor, named["Orion"]) in graph
    assert (named["Vega"], OURS["relation:competes_with"], named["Orion"]) in graph
    assert (None, OURS["relation:acquires"], None) not in graph
    plan = graph.value(None, RDF.predicate, OURS["relation:acquires"])
    about = [graph.value(plan, OURS[name]).toPython() for name in ("status", "evidence", "known_at")]
    assert about == ["planned", WORDS, pd.Timestamp("2020-03-03T15:00Z")]
    history = rdflib.Graph().parse(view.export(tmp_path / "all.ttl", facts=True)[0])
    assert len(list(history.subjects(RDF.type, RDF.Statement))) == 6
    assert (None, OURS["relation:supplies"], None) not in history


def test_figures_are_kept(demo_store, tmp_path):
    [path] = demo_store.export(tmp_path / "facts.csv", facts=True)
    rows, facts = read_csv(path), demo_store.facts()
    assert sum(len(json.loads(row["figures"] or "[]")) for row in rows) == facts["figures"].map(len).sum() > 0
    assert len(rows) == len(facts)


def test_an_empty_export_can_be_read(view, tmp_path, caplog):
    early = view.as_of("2020-01-01")
    assert not nx.read_graphml(early.export(tmp_path / "out.graphml")[0])
    assert not rdflib.Graph().parse(early.export(tmp_path / "out.ttl")[0])
    assert list(map(read_csv, early.export(tmp_path / "neo", "neo4j"))) == [[], []]
    assert "known only later: 7" in caplog.text


def test_a_store_is_never_overwritten(view, tmp_path):
    store = view.database.path
    shutil.copy(store, tmp_path / "other.csv")
    (tmp_path / "nodes.csv").symlink_to(store)
    for target in (store, f"{store}.lock", tmp_path / "other.csv", tmp_path / "new.finloom", tmp_path):
        with pytest.raises(finloom.InputError, match=r"store|needs a folder"):
            view.export(target, "csv", overwrite=True)
    assert len(view.facts()) == 6


def test_the_command(view, tmp_path, run):
    options = ("--store", view.database.path, "--as-of", "2020-03-01")
    (tmp_path / "mine.csv").write_text("precious")
    assert "--overwrite" in run("export", "mine.csv", *options, status=1).stderr
    assert "--format" in run("export", "mine", *options, status=2).stderr
    assert run("export", "mine.csv", "--overwrite", *options).stdout == "mine.csv\n"
    assert len(read_csv(tmp_path / "mine.csv")) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]


def test_networkx_series(view):
    dates = ["2020-03-01", "2020-03-02", "2020-03-31"]
    graphs = view.snapshots(dates).to_networkx()
    assert [graph.number_of_edges() for graph in graphs] == [1, 3, 3]
    assert graphs[1].edges["person:ann lee", "organization:orion", "works_for"]["evidence"] == WORDS
    assert len(nx.to_pandas_edgelist(graphs[1])) == 3
    assert [len(network.edges()) for network in view.snapshots(dates, cumulative=False)] == [1, 2, 0]
    with pytest.raises(finloom.UsageError, match=f"must rise, but {dates[-2]} follows {dates[-1]}"):
        view.snapshots(dates[::-1])


def test_pyg_series_keeps_its_numbers_and_hints_at_nothing_later(view):
    layers = pytest.importorskip("torch_geometric.nn")
    empty, first, second = view.snapshots(["2020-01-01", "2020-03-01", "2020-03-02"]).to_pyg()
    assert all(graph.validate() for graph in (empty, first, second))
    assert (empty.num_nodes, first.num_nodes, first.relations) == (0, 2, ["supplies"])
    assert second.ids[:2] == first.ids
    triples = zip(*second.edge_index.tolist(), second.edge_type.tolist(), strict=True)
    assert {(second.names[one], second.relations[kind], second.names[other]) for one, other, kind in triples} == {
        *((NAME, "supplies", "Orion"), ("Ann Lee", "works_for", "Orion")),
        *(("Orion", "competes_with", "Vega"), ("Vega", "competes_with", "Orion")),
    }
    assert layers.RGCNConv(4, 2, 3)(None, second.edge_index, second.edge_type).shape == (4, 2)
