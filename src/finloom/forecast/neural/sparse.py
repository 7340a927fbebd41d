"""Weighted sums over the edges of a graph, with no tensor of edges by features in either direction."""

from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

Indices = NDArray[np.int64]
Device: TypeAlias = torch.device | str


class Pattern:
    """The places of a sparse matrix's entries. `rows` must be sorted, and a place may repeat."""

    def __init__(self, rows: Indices, columns: Indices, shape: tuple[int, int], device: Device = "cpu") -> None:
        starts = np.concatenate([[0], np.bincount(rows, minlength=shape[0]).cumsum()])
        flipped = csr_array((np.arange(len(rows)), columns, starts), shape).tocsc()
        self.columns, self.starts, self.flipped_rows, self.flipped_starts, self.flipped_order = (
            torch.as_tensor(part.astype(np.int32), device=device)
            for part in (columns, starts, flipped.indices, flipped.indptr, flipped.data)
        )

    def times(self, table: Tensor, weights: Tensor | None = None) -> Tensor:
        """The matrix times `table`, with a weight for each entry or else ones. Both arguments get gradients."""
        return _Transposed.apply(_sums(self.columns, self.starts, table.detach(), weights), table, weights, self)


def _sums(indices: Tensor, starts: Tensor, table: Tensor, weights: Tensor | None) -> Tensor:
    return embedding_bag(
        indices, table.contiguous(), starts, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


class _Transposed(torch.autograd.Function):
    """Gives the table its gradient by the transposed pattern. PyTorch's own would sort the entries at every step."""

    @staticmethod
    def forward(context: Any, product: Tensor, table: Tensor, weights: Tensor | None, pattern: Pattern) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(weights)
        return product.detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        pattern, [weights] = context.pattern, context.saved_tensors
        if not context.needs_input_grad[1]:
            return gradient, None, None, None
        flipped = None if weights is None else weights.detach().index_select(0, pattern.flipped_order)
        return gradient, _sums(pattern.flipped_rows, pattern.flipped_starts, gradient, flipped), None, None


def by_group(rows: Tensor, sizes: list[int], weights: Tensor) -> Tensor:
    """Multiply each run of `rows` by its own matrix: `sizes[i]` rows by `weights[i]`."""
    return torch.cat([part @ weight for part, weight in zip(rows.split(sizes), weights.unbind(), strict=True)])
