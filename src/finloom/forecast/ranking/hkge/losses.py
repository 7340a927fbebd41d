"""The three losses on scores. Each takes matrices of days by stocks, of which only those `present` count."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

RIVALS = 128  # stocks that a soft rank is estimated from, so that its cost is linear in their number
TEMPERATURE = 0.1
TOP = 5


def _mean(values: Tensor, present: Tensor) -> Tensor:
    return (values * present).sum(1, keepdim=True) / present.sum(1, keepdim=True)


def ndcg(scores: Tensor, returns: Tensor, places: Tensor, present: Tensor) -> Tensor:
    """One less approximate NDCG (Qin et al., 2010). The gain is the share of stocks with a lower return."""
    count = present.sum(1, keepdim=True)
    rivals = torch.randperm(scores.shape[1], device=scores.device)[:RIVALS]
    scaled, counted = scores / TEMPERATURE, present[:, rivals, None].float()
    above = ((scaled[:, None, rivals] - scaled[:, :, None]).sigmoid() @ counted).squeeze(2)
    soft = (0.5 + above * count / counted.sum(1).clamp(min=1)).clamp(min=1)  # a stock is half above itself
    gains = (1 - places / count) * present
    return 1 - ((gains / torch.log2(1 + soft)).sum(1) / (gains / torch.log2(2 + places)).sum(1)).mean()


def direction(scores: Tensor, returns: Tensor, places: Tensor, present: Tensor) -> Tensor:
    """Cross-entropy of a rise. The day's share of rises is given, or the network would memorise the market."""
    rose = (returns > 0).float()
    logits = scores - _mean(scores, present) + _mean(rose, present).logit(0.01)
    return _mean(binary_cross_entropy_with_logits(logits, rose, reduction="none"), present).mean()


def top5(scores: Tensor, returns: Tensor, places: Tensor, present: Tensor) -> Tensor:
    """Cross-entropy between the softmax of the day's scores and being among its five best stocks."""
    shares = scores.masked_fill(~present, -torch.inf).softmax(1)
    return _mean(binary_cross_entropy(shares, (places < TOP).float(), reduction="none"), present).mean()


LOSSES = {"ndcg": ndcg, "direction": direction, "top5": top5}
