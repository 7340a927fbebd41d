"""Remove the attention heads and neurons that do the least for their time.

Each removal is scored after the remaining units have made up for it by least squares, as in Optimal Brain Surgeon
(Hassibi and Stork, 1993), so that of two units that say the same, one goes and one stays.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from training.network import HEAD, Encoder, Layer

NEURONS = 64  # they go this many at a time, which keeps the integer kernels' tiles full
HEAD_TIME, NEURONS_TIME = 0.32, 0.17  # microseconds a token, from ONNX Runtime's profiler


@dataclass
class Units:
    """A layer's heads or its neurons: what `before` makes and `after` takes, in groups `size` wide."""

    before: nn.Linear
    after: nn.Linear
    size: int
    seen: list[tuple[Tensor, Tensor]] = field(default_factory=list)

    def watch(self, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        values = inputs[0].detach().flatten(0, 1)
        output.register_hook(lambda gradient: self.seen.append((values, gradient.float().norm(dim=-1).flatten())))

    def rank(self) -> None:
        """Order the groups from the least missed, with tokens weighted by how much the loss depends on them."""
        values, weights = (torch.cat(part).float() for part in zip(*self.seen, strict=True))
        self.seen.clear()
        weights = weights * weights.mean()
        self.mean = weights @ values / weights.sum()
        values = (values - self.mean) * weights.sqrt()[:, None]
        self.spread = (values.T @ values).double()
        self.spread += 1e-3 * self.spread.diagonal().mean() * torch.eye(len(self.spread))
        inverse, rows = self.spread.inverse().float(), self.after.weight.T.clone()
        self.order, harms = [], []
        left = torch.arange(len(rows)).view(-1, self.size)
        while len(left):
            blocks = inverse[left[:, :, None], left[:, None]].inverse()
            harm, best = (rows[left] * (blocks @ rows[left])).sum((1, 2)).min(0)
            mend = inverse[:, left[best]] @ blocks[best]
            rows.addmm_(mend, rows[left[best]], alpha=-1)
            inverse.addmm_(mend, inverse[left[best]], alpha=-1)
            self.order += left[best].tolist()
            harms.append(harm)
            left = left[torch.arange(len(left)) != best]
        self.step, self.time = (HEAD, HEAD_TIME) if self.size == HEAD else (NEURONS, NEURONS_TIME)
        self.harms = torch.stack(harms).view(-1, self.step // self.size).sum(1).tolist()
        self.steps_taken = 0

    def cut(self) -> None:
        kept = torch.tensor(sorted(self.order[self.steps_taken * self.step :]))
        old = self.after.weight
        new = torch.linalg.solve(self.spread[kept][:, kept], self.spread[kept] @ old.T.double()).T.float()
        self.after.bias += old @ self.mean - new @ self.mean[kept]
        self.after.weight = nn.Parameter(new.contiguous())
        for name, value in list(self.before.named_parameters()):
            # Queries, keys and values lie one after another.
            setattr(self.before, name, nn.Parameter(value.unflatten(0, (-1, len(self.mean)))[:, kept].flatten(0, 1)))


def prune(encoder: Encoder, losses: Iterable[Tensor], microseconds: float) -> None:
    """Cut until the heads and neurons take this long a token. Drawing one of `losses` must run the encoder."""
    layers = [layer for layer in encoder.layers if isinstance(layer, Layer)]
    every = [u for x in layers for u in (Units(x.packed, x.mix, HEAD), Units(x.widen, x.narrow, 1))]
    hooks = [units.after.register_forward_hook(units.watch) for units in every]
    for loss in losses:
        loss.backward()  # type: ignore[no-untyped-call]
    encoder.zero_grad()
    with torch.no_grad():
        for units, hook in zip(every, hooks, strict=True):
            hook.remove()
            units.rank()
        while sum((len(u.harms) - u.steps_taken) * u.time for u in every) > microseconds:
            spare = (u for u in every if u.steps_taken < len(u.harms) - 1)
            min(spare, key=lambda u: u.harms[u.steps_taken] / u.time).steps_taken += 1
        for units in every:
            units.cut()
