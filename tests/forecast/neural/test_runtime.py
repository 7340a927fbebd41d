import pytest

pytest.importorskip("torch", reason="needs the extra `neural`")

import torch

from finloom.forecast.neural.runtime import arrays_of, choose_device, restore_arrays, seeded
from finloom.schema.errors import UsageError


def test_a_seed_repeats_and_leaves_the_callers_state():
    before, draws = torch.get_rng_state(), []
    for seed in (1, 1, 2):
        with seeded(seed):
            draws.append(torch.rand(1).item())
    assert draws[0] == draws[1] != draws[2]
    assert torch.equal(before, torch.get_rng_state())


def test_a_device_that_is_not_there_gets_the_choices():
    assert torch.ones(1, device=choose_device("auto")).item() == 1
    with pytest.raises(UsageError, match=r"no device 'cuda:99' here\. Choose from: auto, cpu"):
        choose_device("cuda:99")


def test_weights_come_back_from_arrays():
    network, other = torch.nn.LSTM(2, 3), torch.nn.LSTM(2, 3)
    restore_arrays(other, arrays_of(network) | {"settings": "{}"})
    torch.testing.assert_close(other.state_dict(), network.state_dict())
