"""An encoder for each input, their sum, and the head for volatility and value at risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from finloom.forecast.protocols import Mask
from finloom.forecast.risk.learning import head, moments, standard
from finloom.forecast.risk.outcomes import HORIZONS, Floats, Numbers

SIZE, WIDTH, HEADS, VIX_SIZE = 64, 32, 8, 64
LONGEST = 128  # rows of a call; past these, neighbours are averaged
SCALED_BY = 20_000  # rows
HALF_LIFE = 7.0  # trading days, before training
HIDDEN = 0.2  # the share of cases from which training hides each input
USUAL_VIX = 18.0
SEQUENCES = ("text", "summary", "audio", "acoustic")
FADING = (*SEQUENCES, "analysis")

Rows = NDArray[Any] | None


@dataclass(frozen=True)
class Inputs:
    """`tables` have a row a case, with NaN for what is missing. `sequences` have an array, or None, for each call.

    `call` is each case's place among those, or -1, and `age` that call's in trading days.
    """

    tables: Mapping[str, Floats]
    sequences: Mapping[str, Sequence[Rows]]
    call: Numbers
    age: Floats

    @property
    def shapes(self) -> dict[str, int]:
        """The width of each input that any case has."""
        tables = {name: table.shape[1] for name, table in self.tables.items() if np.isfinite(table).any()}
        given = ((name, rows) for name, calls in self.sequences.items() for rows in calls if rows is not None)
        return tables | {name: rows.shape[1] for name, rows in given}

    def has(self, name: str) -> Mask:
        if name in self.tables:
            return np.asarray(np.isfinite(self.tables[name]).any(axis=1))
        return np.array([*(rows is not None for rows in self.sequences[name]), False])[self.call]


class Table(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.zeros(2, width))
        self.fuse = nn.Linear(width, SIZE)

    def adapt(self, table: Floats) -> None:
        self.moments.copy_(torch.tensor(moments(table)))

    def prepare(self, table: Floats) -> Tensor:
        return torch.tensor(standard(table, *self.moments.cpu().numpy())).to(self.moments)

    def forward(self, table: Tensor, rows: Tensor) -> Tensor:
        return self.fuse(table[rows])


class Vix(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, VIX_SIZE, batch_first=True, bidirectional=True)
        self.fuse = nn.Linear(2 * VIX_SIZE, SIZE)

    def adapt(self, table: Floats) -> None:
        """VIX has a scale of its own."""

    def prepare(self, table: Floats) -> tuple[Tensor, Tensor]:
        """The cases of a day share its window."""
        days, day_of = np.unique(np.nan_to_num(3 * np.log(table / USUAL_VIX)), axis=0, return_inverse=True)
        return torch.tensor(days[:, :, None]).to(self.fuse.weight), torch.tensor(day_of)

    def forward(self, prepared: tuple[Tensor, Tensor], rows: Tensor) -> Tensor:
        days, day_of = prepared[1][rows].unique(return_inverse=True)
        return self.fuse(torch.cat(tuple(self.lstm(prepared[0][days])[1][0]), 1))[day_of]


class Attention(nn.Module):
    """Self-attention over a call's rows, on their main axes, and then their mean. Their order plays no part."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.zeros(2, width))
        self.register_buffer("axes", torch.zeros(width, WIDTH))
        self.ask, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))
        self.fuse = nn.Linear(WIDTH, SIZE)

    def adapt(self, calls: Sequence[Rows]) -> None:
        given = [rows for rows in calls if rows is not None]
        stride = -(-sum(map(len, given)) // SCALED_BY)
        sample = np.concatenate([rows[::stride] for rows in given], dtype=float)
        scaled = standard(sample, *(scaling := moments(sample)))
        sizes, axes = (part[..., ::-1][..., :WIDTH] for part in np.linalg.eigh(scaled.T @ scaled / len(scaled)))
        self.moments.copy_(torch.tensor(scaling))
        self.axes[:, : len(sizes)] = torch.tensor(axes / np.sqrt(sizes.clip(0) + 0.1))

    def _projected(self, rows: NDArray[Any]) -> Tensor:
        projected = torch.tensor(standard(rows.astype(float), *self.moments.cpu().numpy())).to(self.axes) @ self.axes
        return nn.functional.adaptive_avg_pool1d(projected.T, LONGEST).T if len(rows) > LONGEST else projected

    def prepare(self, calls: Sequence[Rows]) -> list[Tensor | None]:
        return [None if rows is None else self._projected(rows) for rows in calls]

    def forward(self, prepared: Sequence[Tensor], calls: Tensor) -> Tensor:
        """The calls' rows lie end to end, so nothing is padded."""
        calls, call_of = calls.unique(return_inverse=True)
        parts = [prepared[call] for call in calls.tolist()]
        rows, lengths = torch.cat(parts), [len(part) for part in parts]
        asked = self.ask(rows).view(1, -1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        heard = [nn.functional.scaled_dot_product_attention(*call.chunk(3, 1)) for call in asked.split(lengths, 2)]
        rows = self.norm(rows + self.mix(torch.cat(heard, 2).transpose(1, 2).reshape(-1, WIDTH)))
        means = torch.segment_reduce(rows + self.mlp(rows), "mean", lengths=torch.tensor(lengths, device=rows.device))
        return self.fuse(means)[call_of]


class Network(nn.Module):
    def __init__(self, shapes: Mapping[str, int]) -> None:
        super().__init__()
        kinds = {"vix": Vix} | dict.fromkeys(SEQUENCES, Attention)
        self.encoders = nn.ModuleDict({name: kinds.get(name, Table)(width) for name, width in shapes.items()})
        self.bias = nn.Parameter(torch.zeros(SIZE))
        self.log_half_life = nn.Parameter(torch.tensor(HALF_LIFE).log())
        self.head = head(SIZE, len(HORIZONS) + 1)

    def adapt(self, inputs: Inputs) -> None:
        for name, encoder in self.encoders.items():
            encoder.adapt({**inputs.tables, **inputs.sequences}[name])

    def prepare(self, inputs: Inputs) -> tuple[dict[str, tuple[Any, Tensor]], Tensor]:
        """For each input, its encoder's tensors and each case's place in them, or -1; and the calls' ages."""
        prepared, given = {}, {**inputs.tables, **inputs.sequences}
        for name in filter(inputs.shapes.__contains__, self.encoders):
            places = np.where(inputs.has(name), inputs.call if name in SEQUENCES else np.arange(len(inputs.call)), -1)
            prepared[name] = self.encoders[name].prepare(given[name]), torch.tensor(places)
        return prepared, torch.tensor(np.nan_to_num(inputs.age, nan=1e4)).to(self.bias)

    def forward(self, tensors: tuple[dict[str, tuple[Any, Tensor]], Tensor], rows: Tensor) -> Tensor:
        prepared, ages = tensors
        fused, left = self.bias.expand(len(rows), -1), 0.5 ** (ages[rows] / self.log_half_life.exp())
        for name, (values, places) in prepared.items():
            has = places[rows] >= 0
            if self.training:
                has &= torch.rand(len(rows)) >= HIDDEN
            if has.any():
                encoded = self.encoders[name](values, places[rows][has])
                encoded = encoded * left[has, None] if name in FADING else encoded
                fused = fused.index_add(0, has.nonzero()[:, 0].to(fused.device), encoded)
        return self.head(fused)
