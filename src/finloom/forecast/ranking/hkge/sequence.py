"""A Transformer layer over a stock's latest days, read at the last of them."""

import torch
from torch import Tensor, nn


class Transformer(nn.Module):
    """Gives the last position of `layer(embed(windows) + positions)`, without working out the others.

    Keys and values are linear in a day's few channels, so attention runs on those and never forms the wide inputs.
    """

    def __init__(self, channels: int, days: int, size: int, heads: int) -> None:
        super().__init__()
        self.embed = nn.Linear(channels, size, bias=False)
        self.positions = nn.Parameter(0.3 * torch.randn(days, size))
        self.layer = nn.TransformerEncoderLayer(size, heads, 2 * size, dropout=0.0, batch_first=True)

    def forward(self, windows: Tensor) -> Tensor:
        """(stocks, days, channels) to (stocks, size)."""
        layer, attention, (_, days, channels) = self.layer, self.layer.self_attn, windows.shape
        to_query, to_key, to_value = attention.in_proj_weight.chunk(3)
        query_bias, _, value_bias = attention.in_proj_bias.chunk(3)  # the keys' bias cancels in the softmax
        basis = torch.cat([self.embed.weight.T, self.positions])
        keys, values = (torch.block_diag(*(basis @ to.T).split(attention.head_dim, 1)) for to in (to_key, to_value))

        last = self.embed(windows[:, -1]) + self.positions[-1]
        query = nn.functional.linear(last, to_query, query_bias) @ (keys.T * attention.head_dim**-0.5)
        of_channels, of_days = query.unflatten(1, (attention.num_heads, -1)).split([channels, days], 2)
        shares = torch.baddbmm(of_days, of_channels, windows.mT).softmax(2)
        read = torch.addmm(value_bias, torch.cat([shares @ windows, shares], 2).flatten(1), values)

        state = layer.norm1(last + attention.out_proj(read))
        return layer.norm2(state + layer.linear2(layer.linear1(state).relu()))
