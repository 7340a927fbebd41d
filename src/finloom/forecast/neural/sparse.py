"""Weighted sums over the edges of a graph, with gradients written out where PyTorch's are slow on a CPU."""

from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag, linear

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
        """The matrix times `table`, with a fixed weight for each entry or else ones."""
        return _Product.apply(table, weights, self)


def _sums(indices: Tensor, starts: Tensor, table: Tensor, weights: Tensor | None) -> Tensor:
    return embedding_bag(
        indices, table.detach().contiguous(), starts, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


class _Product(torch.autograd.Function):
    """The gradient comes from the transposed pattern. PyTorch's own would sort the entries at every step."""

    @staticmethod
    def forward(context: Any, table: Tensor, weights: Tensor | None, pattern: Pattern) -> Tensor:
        context.pattern, context.weights = pattern, weights
        return _sums(pattern.columns, pattern.starts, table, weights)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        pattern, weights = context.pattern, context.weights
        flipped = None if weights is None else weights.index_select(0, pattern.flipped_order)
        return _sums(pattern.flipped_rows, pattern.flipped_starts, gradient, flipped), None, None


class Attention(torch.autograd.Function):
    """For each node and head, the mean of its edges' `messages` under the softmax of their `logits` (edges, heads).

    Edges are sorted by `target`, and `starts` has each node's first one and then their number.
    """

    @staticmethod
    def forward(context: Any, messages: Tensor, logits: Tensor, target: Tensor, starts: Tensor) -> Tensor:
        edges = torch.arange(len(target), dtype=starts.dtype, device=starts.device)
        shares = (logits - torch.segment_reduce(logits, "max", offsets=starts).index_select(0, target)).exp_()
        shares /= _sums(edges, starts, shares, None).index_select(0, target)
        means = torch.stack([_sums(edges, starts, messages, head) for head in shares.T.contiguous()], 1)
        context.save_for_backward(messages, shares, target, edges, starts)
        return means

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        messages, shares, target, edges, starts = context.saved_tensors
        gradient, heads = gradient.contiguous(), shares.shape[1]
        ones = messages.new_ones(messages.shape[1])  # a product with them is the fastest sum over so short an axis
        pulls = torch.stack(
            [head.index_select(0, target).mul_(messages) @ ones for head in gradient.transpose(0, 1).contiguous()], 1
        )
        pulls *= shares
        of_logits = pulls.addcmul_(shares, _sums(edges, starts, pulls, None).index_select(0, target), value=-1)
        rows = heads * target[:, None] + torch.arange(heads, dtype=target.dtype, device=target.device)
        return embedding_bag(rows, gradient.flatten(0, 1), mode="sum", per_sample_weights=shares), of_logits, None, None


def by_group(rows: Tensor, sizes: list[int], weights: Tensor, biases: Tensor | None = None) -> Tensor:
    """Multiply each run of `rows` by its own matrix: `sizes[i]` rows by `weights[i]`."""
    groups = zip(rows.split(sizes), weights.mT, [None] * len(sizes) if biases is None else biases, strict=True)
    return torch.cat([linear(*group) for group in groups])
