import sys

import pytest

from finloom.forecast.neural.runtime import arrays_of, choose_device, require, restore_arrays, seeded
from finloom.schema.errors import FinloomError, UsageError


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the extra `neural`")


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(FinloomError, match=r"^The model x needs the extra `neural`: pip install [^\n]+$"):
        require("The model x")


def test_a_seed_repeats_and_leaves_the_callers_state(torch):
    before, draws = torch.get_rng_state(), []
    for seed in (1, 1, 2):
        with seeded(seed):
            draws.append(torch.rand(1).item())
    assert draws[0] == draws[1] != draws[2]
    assert torch.equal(before, torch.get_rng_state())


def test_a_device_that_is_not_there_gets_the_choices(torch):
    assert torch.ones(1, device=choose_device("auto")).item() == 1
    with pytest.raises(UsageError, match=r"no device 'cuda:99' here\. Choose from: auto, cpu"):
        choose_device("cuda:99")


def test_weights_come_back_from_arrays(torch):
    network, other = torch.nn.LSTM(2, 3), torch.nn.LSTM(2, 3)
    restore_arrays(other, arrays_of(network) | {"settings": "{}"})
    torch.testing.assert_close(other.state_dict(), network.state_dict())
