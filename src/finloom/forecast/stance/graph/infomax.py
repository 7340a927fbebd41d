"""Deep Graph Infomax (Velickovic and others, 2019), for each type of node."""

import torch
from torch.nn.functional import softplus

from finloom.forecast.stance.graph.network import LABELS, Graph, Network


def pretrain(network: Network, graph: Graph, epochs: int) -> list[float]:
    """Learn to tell each node from one in a graph whose features were shuffled within their types. Gives the losses.

    Each type has its own summary and discriminator. No label is used.
    """
    graph = Graph(graph.features, {kind: mean for kind, mean in graph.edges.items() if set(kind) != set(LABELS)})
    like, size = graph.features["document"], network.offsets.shape[1]
    judges = torch.nn.ModuleDict({name: torch.nn.Linear(size, size) for name in graph.features}).to(like)
    weights = [weight for weight in network.parameters() if weight is not network.offsets]
    optimiser = torch.optim.Adam([*weights, *judges.parameters()], 0.01)
    everyone, losses = like.new_ones(len(like), 1), []
    for _ in range(epochs):
        first = network.first(graph)
        shuffled = {
            name: state.index_select(0, torch.randperm(len(state)).to(like.device)) for name, state in first.items()
        }
        real, false = (network.spread(graph, states, everyone, last=first)[-1] for states in (first, shuffled))
        loss = like.new_zeros(())
        for name, judge in judges.items():
            summary = judge(real[name].mean(0).sigmoid())
            loss = loss + softplus(-real[name] @ summary).mean() + softplus(false[name] @ summary).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item() / len(judges))
    return losses
