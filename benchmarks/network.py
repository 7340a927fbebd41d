"""Network analysis in a store of a million facts, beside NetworkX on the same edges, in CPU time.

    python -m benchmarks.network --store big.finloom

A store that does not exist is first filled with invented ready-made facts, whose ends follow a power law as those of
news do. NetworkX is given the finished edges, and its neighbourhoods are put in the same table.
"""

import argparse
import logging
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import finloom

ENTITIES = {"Company": 60_000, "Product": 30_000, "Person": 30_000, "Place": 2_000}
# The share of the facts, and the kinds of subject and object.
RELATIONS = {
    "supplies": (0.2, "Company", "Company"),
    "collaborates_with": (0.15, "Company", "Company"),
    "competes_with": (0.1, "Company", "Company"),
    "owns": (0.1, "Company", "Company"),
    "acquires": (0.04, "Company", "Company"),
    "divests": (0.02, "Company", "Company"),
    "produces": (0.15, "Company", "Product"),
    "operates_in": (0.1, "Company", "Place"),
    "works_for": (0.12, "Person", "Company"),
    "parts_with": (0.02, "Company", "Person"),
}
STATUSES = {"actual": 0.85, "planned": 0.08, "rumoured": 0.05, "denied": 0.02}


def invented(count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)

    def names(kind: str, size: int) -> pd.Series:
        weights = np.arange(1, ENTITIES[kind] + 1) ** -0.8
        return kind + " " + pd.Series(random.choice(len(weights), size, p=weights / weights.sum())).astype(str)

    facts = pd.concat(
        pd.DataFrame(
            {"subject": names(one, size := int(share * count)), "object": names(other, size), "relation": name}
        )
        for name, (share, one, other) in RELATIONS.items()
    ).reset_index(drop=True)
    facts["status"] = random.choice(list(STATUSES), len(facts), p=list(STATUSES.values()))
    facts["published_at"] = pd.to_datetime(random.integers(1.3e9, 1.6e9, len(facts)), unit="s", utc=True)
    words = (
        facts["subject"] + " said in a statement to shareholders that it " + facts["relation"] + " " + facts["object"]
    )
    return facts.assign(evidence=words + ", according to report number " + facts.index.astype(str) + ".")


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def two_hops(graph: nx.Graph, edges: pd.DataFrame, start: str) -> pd.DataFrame:
    rows = [graph[near][far]["row"] for near, far in nx.bfs_edges(graph, start, depth_limit=2)]
    return edges.take(rows)


def command(*arguments: str) -> str:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "finloom", *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return f"{sum(after[:2]) - sum(before[:2]):.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--analyses", action="store_true", help="also compare PageRank and communities, which is slow")
    args = parser.parse_args()
    logging.disable()
    if not args.store.exists():
        finloom.open(args.store).ingest(invented(args.facts))
    seconds, network = timed(finloom.open(args.store).network)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{network}: built in {seconds:.1f} s, with a peak of {peak:.1f} GB")

    nodes, edges = network.nodes(), network.edges()
    hubs = nodes["id"][nodes["hub"].notna()]
    plain = edges[~edges["subject_id"].isin(hubs) & ~edges["object_id"].isin(hubs)].assign(row=lambda e: e.index)
    graph = nx.from_pandas_edgelist(plain, "subject_id", "object_id", "row")
    ranked = network.central("degree")
    ranked = ranked[ranked["entity"].isin(nodes["name"].drop_duplicates(keep=False))]
    print("| Two hops from | Rows, median | Median | Slowest | NetworkX, median | Ratio of the totals |")
    for label, chosen in (
        ("200 random companies", ranked.sample(200, random_state=0)),
        ("the 10 busiest", ranked[:10]),
    ):
        ours = [(seconds, len(found)) for seconds, found in (timed(network.neighbours, n) for n in chosen["entity"])]
        theirs = [timed(two_hops, graph, edges, entity)[0] for entity in chosen["entity_id"]]
        times, rows = np.array(ours).T
        shown = " | ".join(f"{1000 * value:.0f} ms" for value in (np.median(times), times.max(), np.median(theirs)))
        print(f"| {label} | {np.median(rows):,.0f} | {shown} | {sum(theirs) / times.sum():.1f} |", flush=True)

    one, other = ranked["entity_id"].sample(2, random_state=1)
    print(f"finloom network neighbours: {command('network', 'neighbours', one, '--store', str(args.store))}")
    with tempfile.TemporaryDirectory() as folder:
        print(f"finloom export to Parquet: {command('export', f'{folder}/g.parquet', '--store', str(args.store))}")
    questions = {
        "paths": (one, other),
        "exposure": (one,),
        "similar": (one,),
        "central": (),
        "communities": (),
        "changes": (edges["known_at"].median(),),
    }
    print(", ".join(f"{name} {timed(getattr(network, name), *given)[0]:.2f} s" for name, given in questions.items()))
    if args.analyses:
        print(f"PageRank: {timed(network.central)[0]:.2f} s; NetworkX {timed(nx.pagerank, graph)[0]:.2f} s", flush=True)
        (ours, found), (theirs, groups) = timed(network.communities), timed(nx.community.louvain_communities, graph)
        own = found[found["entity_id"].isin(list(graph))].groupby("community")["entity_id"].agg(set).tolist()
        own += [{node} for node in set(graph).difference(found["entity_id"])]
        quality = [nx.community.modularity(graph, parts) for parts in (own, groups)]
        print(f"Communities: {ours:.1f} s, modularity {quality[0]:.3f}; NetworkX {theirs:.1f} s, {quality[1]:.3f}")


if __name__ == "__main__":
    main()
