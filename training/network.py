"""The reader's network: a MiniLM encoder that tags spans, and a head that judges pairs of them."""

import json
from pathlib import Path
from typing import Self

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from finloom.reader.labels import CONCEPTS, KINDS, RELATIONS, ROLES, TAG_COUNT
from finloom.reader.tokens import SHAPES
from finloom.schema.ontology import STATUSES

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
DROPOUT = 0.1
HEAD = 32  # width of each of the encoder's attention heads
NODE = 256  # width of a span's and of a pair's vector
LOOKS, KEY, VALUE = 4, 32, 32  # a pair looks at its sentence through this many attention heads, of these widths
NEAR = 6  # offsets from a span are told apart up to this many tokens
PAIR_OUTPUTS = [len(RELATIONS), len(STATUSES), len(ROLES), len(ROLES)]


def pretrained_folder() -> Path:
    return Path(snapshot_download(PRETRAINED, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]))


class SelfAttention(nn.Module):
    def forward(self, packed: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = packed.unflatten(-1, (3, -1, HEAD)).permute(2, 0, 3, 1, 4)
        # Written out, as the fused kernel's backward pass is slower on a CPU at these lengths.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
        if mask is not None:
            scores = scores.masked_fill(~mask[:, None, None], -1e4)
        return (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)


class Layer(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.packed, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.attend = SelfAttention()
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-12), nn.LayerNorm(width, 1e-12)

    def forward(self, states: Tensor, mask: Tensor | None, noise: Tensor | None) -> Tensor:
        attended = self.mix(self.attend(self.packed(states), mask))
        states = self.norm1(states + (attended if noise is None else attended * noise.roll(7, -1)))
        fed = self.narrow(functional.gelu(self.widen(states)))
        return self.norm2(states + (fed if noise is None else fed * noise))  # type: ignore[no-any-return]


class Encoder(nn.Module):
    """Tokens [sentences, length] to their tag logits and their states."""

    def __init__(self, config: dict[str, int]) -> None:
        super().__init__()
        width = config["hidden_size"]
        self.words = nn.Embedding(config["vocab_size"], width)
        self.positions = nn.Embedding(config["max_position_embeddings"], width)
        self.shapes = nn.Embedding(SHAPES, width)
        self.norm = nn.LayerNorm(width, 1e-12)
        self.layers = nn.ModuleList(
            Layer(width, config["intermediate_size"]) for _ in range(config["num_hidden_layers"])
        )
        self.tags = nn.Linear(width, TAG_COUNT)
        self.look = nn.Linear(width, LOOKS * (KEY + VALUE))

    def sizes(self) -> list[tuple[int, int]]:
        """The heads and neurons of each layer."""
        return [(len(x.packed.bias) // (3 * HEAD), len(x.widen.bias)) for x in self.layers if isinstance(x, Layer)]

    def forward(self, ids: Tensor, shapes: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        places = torch.arange(ids.shape[1], device=ids.device)
        states = self.norm(self.words(ids) + self.shapes(shapes) + self.positions(places))
        # One dropout mask, shifted for each use: drawing random numbers would take a third of a step.
        noise = functional.dropout(torch.ones_like(states), DROPOUT) if self.training else None
        states = states if noise is None else states * noise
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, mask, None if noise is None else noise.roll(depth * 31, -1))
        return self.tags(states), states, self.look(states)


class PairHead(nn.Module):
    """Judges spans, given as rows of (sentence, first token, last token, kind), and ordered pairs of them.

    Each pair attends to its sentence, knowing where each token lies relative to both spans. The first two attention
    heads are trained to point at the first and last token of the predicate, which teaches a pair where to look.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.span, self.kinds, self.norm = (
            nn.Linear(2 * width, NODE),
            nn.Embedding(len(KINDS), NODE),
            nn.LayerNorm(NODE),
        )
        self.concepts, self.sentiments = nn.Linear(NODE, len(CONCEPTS)), nn.Linear(NODE, 3)
        self.roles = nn.Linear(NODE, 2 * NODE)
        self.distances, self.steps = nn.Embedding(2 * 16 + 1, NODE), nn.Embedding(2 * NEAR + 1, NODE)
        self.query = nn.Linear(NODE, LOOKS * KEY)
        self.offsets = nn.Embedding((2 * NEAR + 1) ** 2, LOOKS)
        self.combine, self.verdict = nn.Linear(NODE + LOOKS * VALUE, NODE), nn.Linear(NODE, sum(PAIR_OUTPUTS))
        self.drop = nn.Dropout(DROPOUT)
        for table in (self.kinds, self.distances, self.steps, self.offsets):
            nn.init.normal_(table.weight, std=0.1)

    def forward(
        self, states: Tensor, looks: Tensor, spans: Tensor, pairs: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Concept and sentiment logits for spans; relation, status, two role and predicate logits for pairs."""
        row, first, last, kind = spans.unbind(1)
        flat, base = states.flatten(0, 1), row * states.shape[1]
        ends = torch.cat([flat.index_select(0, base + first), flat.index_select(0, base + last)], 1)
        nodes = self.norm(functional.gelu(self.span(self.drop(ends)) + self.kinds(kind)))
        one, two = pairs.unbind(1)
        as_subject, as_object = self.roles(nodes).chunk(2, 1)
        left, right = as_subject.index_select(0, one), as_object.index_select(0, two)
        distance = ((first[two] - first[one]) // 2).clamp(-16, 16) + 16
        steps = (two - one).clamp(-NEAR, NEAR) + NEAR
        pair = functional.gelu(left + right + left * right + self.distances(distance) + self.steps(steps))

        position = torch.arange(states.shape[1], device=states.device)
        offset = (position - last[:, None]).clamp(0, NEAR) + (position - first[:, None]).clamp(-NEAR, 0) + NEAR
        bias = self.offsets(offset.index_select(0, one) * (2 * NEAR + 1) + offset.index_select(0, two))
        keys, values = looks.unflatten(-1, (2, LOOKS, KEY)).permute(2, 0, 3, 1, 4)
        query = self.query(pair).unflatten(1, (LOOKS, KEY, 1)) * KEY**-0.5
        scores = (keys.index_select(0, row[one]) @ query).squeeze(-1) + 5 * bias.transpose(1, 2)
        if mask is not None:
            scores = scores.masked_fill(~mask[row[one], None], -1e4)
        seen = (scores.softmax(-1).unsqueeze(2) @ values.index_select(0, row[one])).flatten(1)
        verdict = self.verdict(self.drop(functional.gelu(self.combine(torch.cat([pair, seen], 1)))))
        return self.concepts(nodes), self.sentiments(nodes), *verdict.split(PAIR_OUTPUTS, 1), scores[:, :2]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        config = json.loads((pretrained_folder() / "config.json").read_text())
        self.encoder, self.head = Encoder(config), PairHead(config["hidden_size"])

    @classmethod
    def load(cls, checkpoint: Path) -> Self:
        """Its layers take the checkpoint's sizes, which pruning may have changed."""
        network, weights = cls(), load_file(checkpoint)
        for name, parameter in network.named_parameters():
            parameter.data = weights[name].clone()
        return network

    @torch.no_grad()
    def load_pretrained(self) -> Self:
        weights = load_file(pretrained_folder() / "model.safetensors")

        def fill(module: nn.Module, *names: str) -> None:
            for kind, parameter in module.named_parameters():
                parameter.copy_(torch.cat([weights[f"{name}.{kind}"] for name in names]))

        fill(self.encoder.words, "embeddings.word_embeddings")
        fill(self.encoder.positions, "embeddings.position_embeddings")
        fill(self.encoder.norm, "embeddings.LayerNorm")
        self.encoder.shapes.weight.copy_(weights["embeddings.token_type_embeddings.weight"][0])
        for depth, layer in enumerate(self.encoder.layers):
            assert isinstance(layer, Layer)
            name = f"encoder.layer.{depth}"
            fill(layer.packed, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
            fill(layer.mix, f"{name}.attention.output.dense")
            fill(layer.norm1, f"{name}.attention.output.LayerNorm")
            fill(layer.widen, f"{name}.intermediate.dense")
            fill(layer.narrow, f"{name}.output.dense")
            fill(layer.norm2, f"{name}.output.LayerNorm")
        self.head.verdict.bias[: len(RELATIONS)] = -4.0  # most pairs have no relation
        return self
