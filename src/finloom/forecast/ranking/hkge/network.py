"""The network: each stock's sequence state, its Hawkes embedding and its node's state give one score."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, normalize

from finloom.forecast.neural.heat import Heat
from finloom.forecast.ranking.hkge.batches import LAYERS, WINDOW, Batch, Neighbourhood
from finloom.forecast.ranking.hkge.graph import TYPES, Vocabulary
from finloom.forecast.ranking.hkge.indicators import CHANNELS
from finloom.forecast.ranking.hkge.sequence import Transformer

SIZE, HEADS, HEAD_SIZE, HAWKES_SIZE = 32, 4, 16, 128
ANONYMOUS = 0.3  # the share of entities that go nameless in a step, as those first seen later will


def _table(rows: int, scale: float, **options: int) -> nn.Embedding:
    table = nn.Embedding(rows, SIZE, **options)
    table.weight.data *= scale
    return table


class Network(nn.Module):
    """Only the `parts` named are used. All are made, so that an ablation starts from the same weights as the whole."""

    def __init__(self, vocabulary: Vocabulary, parts: Collection[str]) -> None:
        super().__init__()
        self.parts = parts
        entities, (relations, *times) = len(vocabulary.entities), vocabulary.kinds
        self.transformer = Transformer(CHANNELS, WINDOW, SIZE, HEADS)
        self.types = _table(len(TYPES), 0.3)
        self.hawkes_to_node, self.hawkes_to_edge = (nn.Linear(HAWKES_SIZE, SIZE, bias=False) for _ in range(2))
        # Scores start near zero, so that what an early stop keeps was learned and not drawn.
        self.readout = nn.Parameter(0.001 * torch.randn(SIZE + HAWKES_SIZE + HEADS * HEAD_SIZE))
        self.age, *calendar = (_table(rows, 0.1) for rows in times)
        self.calendar = nn.ModuleList(calendar)
        self.entities, self.relations = _table(entities, 0.1, padding_idx=0), _table(relations, 1.0)
        self.layers = nn.ModuleList(
            Heat(HEADS * HEAD_SIZE if layer else SIZE, HEAD_SIZE, len(TYPES), relations, SIZE, HEADS)
            for layer in range(LAYERS)
        )
        self.register_buffer("hawkes_nodes", torch.zeros(entities, HAWKES_SIZE))
        self.register_buffer("hawkes_relations", torch.zeros(relations, HAWKES_SIZE))

    def _named(self, entities: Tensor) -> Tensor:
        return entities * (torch.rand(len(entities), device=entities.device) > ANONYMOUS) if self.training else entities

    def edge_attributes(self, relation: Tensor, calendar: Tensor) -> Tensor:
        attributes = self.hawkes_to_edge(self.hawkes_relations)
        if "relations" in self.parts:
            attributes = attributes + self.relations.weight
        attributes = attributes.index_select(0, relation)
        if "calendar" in self.parts:
            for table, values in zip(self.calendar, calendar, strict=True):
                attributes = attributes + table.weight.index_select(0, values)
        return attributes

    def graph_inputs(self, around: Neighbourhood, sequences: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A row for each input node; then a type and attributes for each kind of edge."""
        entities, (relation, age) = self._named(around.entities), around.kinds[:2]
        nodes = self.types.weight.index_select(0, around.types)
        if "hawkes" in self.parts:
            nodes = nodes + self.hawkes_to_node(self.hawkes_nodes.index_select(0, entities))
        if "entities" in self.parts:
            nodes = nodes + self.entities(entities)
        # Unlike the paper's, a stock's node also holds its prices, so that its neighbours hear how it moved.
        nodes = nodes.index_add(0, around.company, sequences / around.classes[around.company, None])
        attributes = self.edge_attributes(relation, around.kinds[2:]) + self.age.weight.index_select(0, age)
        return nodes, relation * ("relations" in self.parts), attributes

    def attend(self, around: Neighbourhood, sequences: Tensor) -> Tensor:
        nodes, edge_types, attributes = self.graph_inputs(around, sequences)
        for layer, hop in zip(self.layers, around.hops, strict=True):
            nodes = elu(layer(nodes, edge_types, attributes, hop))
        return nodes.index_select(0, around.company)

    def forward(self, batch: Batch, windows: Tensor) -> Tensor:
        of_sequence, of_hawkes, of_graph = self.readout.split([SIZE, HAWKES_SIZE, HEADS * HEAD_SIZE])
        sequences = self.transformer(windows) if "transformer" in self.parts else windows.new_zeros(len(windows), SIZE)
        scores = sequences @ of_sequence + self.hawkes_nodes[self._named(batch.entities)] @ of_hawkes
        return scores if batch.around is None else scores + self.attend(batch.around, sequences) @ of_graph

    def translation(self, facts: Tensor) -> Tensor:
        """The graph's own loss, on rows of head, relation, tail, month, day and hour.

        The paper minimises |head + relation + time - tail| alone, which equal vectors would solve. Here it must be
        shorter by a margin than that to a random tail, as in TransE.
        """
        rival = torch.randint_like(facts[2], len(self.entities.weight))
        head, tail, rival = normalize(self.entities(torch.stack([facts[0], facts[2], rival])), dim=2, eps=0.1)
        moved = head + self.edge_attributes(facts[1], facts[3:]) / SIZE**0.5
        return (1 + (moved - tail).norm(dim=1) - (moved - rival).norm(dim=1)).relu().mean()
