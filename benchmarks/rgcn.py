"""An epoch of the RGCN beside the same model with PyG's RGCNConv, in CPU-seconds.

    python -m benchmarks.rgcn --data DIR

Both start from the same weights and learn to predict the relations of the graph's own facts. Finloom's time includes
arranging the snapshots, which a real fit does only once.
"""

import argparse
import copy
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.stock_layers import as_rgcn_conv
from finloom.forecast.neural.rgcn import Rgcn, Snapshot


class Stock(torch.nn.Module):
    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = as_rgcn_conv(layer)

    def forward(self, nodes: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        return self.layer(nodes, edges[::2], edges[1])


def epoch(model: Rgcn, parts: list[np.ndarray], stock: bool) -> tuple[float, float]:
    """CPU-seconds and the last loss."""
    optimiser = torch.optim.Adam(model.parameters(), 0.01, fused=True)
    nodes, relations = len(model.nodes), len(model.relations)
    started = time.process_time()
    for triples in parts:
        if stock:
            graph = torch.tensor(np.concatenate([triples, triples[:, ::-1] + [0, relations, 0]]).T)
        else:
            graph = Snapshot.both_ways(triples, nodes, relations)
        states, (head, relation, tail) = model(graph), torch.tensor(triples.T)
        logits = model.relation_scores(states.index_select(0, head), states.index_select(0, tail))
        loss = torch.nn.functional.cross_entropy(logits, relation)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return time.process_time() - started, loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Graph | Facts | Relations | Snapshots | Finloom | RGCNConv | Ratio | Last loss of each |")
    for name, counts in [("findkg", (1, 3, 10)), ("icews14", (1,))]:
        facts = np.loadtxt(args.data / name / "train.txt.xz", np.int64)
        triples = facts[np.argsort(facts[:, 3], kind="stable"), :3]
        relations = triples[:, 1].max() + 1
        for count in counts:
            torch.manual_seed(0)
            ours = Rgcn(triples.max() + 1, relations, dropout=0)
            theirs = copy.deepcopy(ours)
            theirs.layers = torch.nn.ModuleList(map(Stock, ours.layers))
            parts = np.array_split(triples, count)
            runs = [(epoch(ours, parts, False), epoch(theirs, parts, True)) for _ in range(2)]
            fast, slow = np.min(runs, axis=0)[:, 0]
            times = f"{fast:.2f} | {slow:.2f} | {slow / fast:.1f} | {runs[-1][0][1]:.3f}, {runs[-1][1][1]:.3f}"
            print(f"| {name} | {len(triples):,} | {relations} | {count} | {times} |", flush=True)


if __name__ == "__main__":
    main()
