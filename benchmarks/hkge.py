"""An epoch of TA-HKGE beside a day-by-day loop over the whole graph with PyG's HEATConv, in CPU-seconds.

    python -m benchmarks.hkge STORE... [--days 80]

Both have the same weights, Transformer, losses and edges, and the run stops unless they give the same scores. The
loop's graphs are made before its clock starts, and hold only the nodes that have an edge that day. The last column
gives the loop PyTorch's own Transformer layer as well.
"""

import argparse
import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

import finloom
from benchmarks.stock_layers import as_heat_conv
from finloom.forecast.ranking.hkge.batches import Days, Neighbourhood
from finloom.forecast.ranking.hkge.graph import Graph
from finloom.forecast.ranking.hkge.model import Hkge
from finloom.forecast.ranking.hkge.network import Network
from finloom.forecast.ranking.hkge.sequence import Transformer
from finloom.forecast.ranking.hkge.training import Training
from finloom.forecast.ranking.task import Ranking


class WholeGraph(Neighbourhood):
    """`hops` holds the edges: rows of source, kind and target."""

    def __len__(self) -> int:
        return 0


class LoopDays(Days):
    def _around(self, graph: Graph, origins: Sequence[np.ndarray]) -> Neighbourhood:
        stocks, (source, kind, target) = self.snapshot(graph, origins[0])
        wanted, company, classes = np.unique(stocks, return_inverse=True, return_counts=True)
        nodes = np.concatenate([wanted, np.setdiff1d([source, target], wanted)])
        place = np.zeros(len(graph.types), int)
        place[nodes] = np.arange(len(nodes))
        kinds, kind = np.unique(kind, return_inverse=True)
        types = graph.types[nodes] * (np.arange(len(nodes)) >= len(wanted))
        edges = np.stack([place[source], kind, place[target]])
        fields = np.stack(np.unravel_index(kinds, self._kinds))
        return WholeGraph(*map(torch.tensor, (graph.entity[nodes], types, fields, edges, company, classes)))


class LoopNetwork(Network):
    def attend(self, around: Neighbourhood, sequences: torch.Tensor) -> torch.Tensor:
        nodes, *of_kinds = self.graph_inputs(around, sequences)
        edge_types, attributes = (values.index_select(0, around.hops[1]) for values in of_kinds)
        for layer in self.layers:
            nodes = torch.nn.functional.elu(layer(nodes, around.hops[::2], around.types, edge_types, attributes))
        return nodes[around.company]


class LoopTransformer(Transformer):
    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.layer(self.embed(windows) + self.positions)[:, -1]


def as_loop(training: Training) -> Training:
    loop = copy.copy(training)
    loop.network, loop.days, loop._kept = copy.deepcopy(training.network), copy.copy(training.days), {}
    loop.network.__class__, loop.days.__class__ = LoopNetwork, LoopDays
    loop.network.layers = torch.nn.ModuleList(map(as_heat_conv, training.network.layers))
    loop._optimiser = torch.optim.AdamW(loop.network.parameters(), fused=True)
    return loop


def scores(training: Training, groups: list[list[np.ndarray]]) -> torch.Tensor:
    batches = map(training.batch, groups)
    return torch.cat([training.network.eval()(batch, training.days.windows(batch.rows)) for batch in batches])


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def measure(path: str, days: int) -> str:
    task = Ranking()
    dataset = task.dataset(finloom.open(path), list(task.inputs))
    cases = replace(dataset.cases, outcome=dataset.outcome).rows(dataset.known)
    training, learning, _ = Hkge().prepare(cases)
    groups = training.groups(learning[-days:])
    first = seconds(training.epoch, groups)

    loop, one_by_one = as_loop(training), [[rows] for group in groups for rows in group]
    graphs = [loop.batch(group) for group in one_by_one]
    torch.testing.assert_close(scores(training, groups[:1]), scores(loop, one_by_one[: len(groups[0])]))
    fast, slow = np.min([(seconds(training.epoch, groups), seconds(loop.epoch, one_by_one)) for _ in range(2)], axis=0)
    loop.network.transformer.__class__ = LoopTransformer
    plain = seconds(loop.epoch, one_by_one)
    sizes = np.mean([(len(day.rows), len(day.around.types), day.around.hops.shape[1]) for day in graphs], axis=0)
    shape = " | ".join(f"{size:,.0f}" for size in sizes)
    return (
        f"| {path} | {shape} | {slow:.2f} | {fast:.2f} | {slow / fast:.1f} | {slow / first:.1f} | {plain / fast:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="+")
    parser.add_argument("--days", type=int, default=80)
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Store | Stocks | Nodes | Edges a day | The loop | Finloom | Ratio | First epoch | Stock Transformer |")
    for path in args.stores:
        print(measure(path, args.days), flush=True)


if __name__ == "__main__":
    main()
