"""What every neural model needs around it: a device, a seed and its weights as arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray

from finloom.schema.errors import UsageError


def choose_device(name: str = "cpu") -> torch.device:
    """`auto` is a GPU if there is one. Only the CPU repeats its sums to the last digit, as the audit demands."""
    gpu = None if name == "cpu" else torch.accelerator.current_accelerator(check_available=True)
    gpus = [] if gpu is None else [gpu.type, *(f"{gpu.type}:{i}" for i in range(torch.accelerator.device_count()))]
    if name not in (choices := ["auto", "cpu", *gpus]):
        raise UsageError(f"There is no device {name!r} here. Choose from: {', '.join(choices)}.")
    return torch.device((gpu or "cpu") if name == "auto" else name)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed PyTorch inside the block, and leave the caller's random state as it was."""
    on_gpu = device is not None and device.type != "cpu"
    gpus = range(torch.accelerator.device_count() if on_gpu else 0)
    with torch.random.fork_rng(gpus):
        # `torch.manual_seed` also seeds every GPU, whose state is restored only if one is in use.
        (torch if on_gpu else torch.default_generator).manual_seed(seed)
        yield


def arrays_of(network: torch.nn.Module) -> dict[str, NDArray[Any]]:
    """A network's weights for a model's `state`, which is saved as safetensors."""
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def restore_arrays(network: torch.nn.Module, state: Mapping[str, Any]) -> None:
    """`state` may hold more than the network's weights."""
    network.load_state_dict({name: torch.tensor(state[name]) for name in network.state_dict()})
