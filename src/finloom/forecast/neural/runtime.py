"""What every neural model needs around it: the extra, a device, a seed and a file for its weights."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finloom.schema.errors import FinloomError, InputError, UsageError

if TYPE_CHECKING:
    import torch


def require(what: str) -> None:
    """`what` opens the message, as in "The model hkge"."""
    if not (find_spec("torch") and find_spec("safetensors")):
        raise FinloomError(f"{what} needs the extra `neural`: pip install '.[neural]' in the clone.")


def choose_device(name: str = "cpu") -> "torch.device":
    """`auto` is a GPU if there is one. Only the CPU repeats its sums to the last digit, as the audit demands."""
    import torch

    gpu = None if name == "cpu" else torch.accelerator.current_accelerator(check_available=True)
    gpus = [] if gpu is None else [gpu.type, *(f"{gpu.type}:{i}" for i in range(torch.accelerator.device_count()))]
    if name not in (choices := ["auto", "cpu", *gpus]):
        raise UsageError(f"There is no device {name!r} here. Choose from: {', '.join(choices)}.")
    return torch.device((gpu or "cpu") if name == "auto" else name)


@contextmanager
def seeded(seed: int, device: "torch.device | None" = None) -> Iterator[None]:
    """Seed PyTorch inside the block, and leave the caller's random state as it was."""
    import torch

    on_gpu = device is not None and device.type != "cpu"
    gpus = range(torch.accelerator.device_count() if on_gpu else 0)
    with torch.random.fork_rng(gpus):
        # `torch.manual_seed` also seeds every GPU, whose state is restored only if one is in use.
        (torch if on_gpu else torch.default_generator).manual_seed(seed)
        yield


def save_weights(path: Path, network: "torch.nn.Module", settings: Mapping[str, Any]) -> None:
    """One safetensors file. `settings` is whatever JSON it takes to build the network again."""
    from safetensors.torch import save

    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    path.write_bytes(save(tensors, {"settings": json.dumps(settings)}))


def load_weights(path: Path) -> tuple[dict[str, "torch.Tensor"], dict[str, Any]]:
    """The tensors, for `load_state_dict`, and the settings."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.offset_keys()}, json.loads(file.metadata()["settings"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} does not hold the weights of a Finloom model ({error}). Fit it again.") from None
