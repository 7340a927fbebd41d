"""Rebuild a float checkpoint from an exported model folder, so that training can go on from what ships.

    python -m training.restore src/finloom/reader/weights training/runs/shipped.safetensors

The checkpoint keeps the rounding of the int8 weights, which further training washes out.
"""

import argparse
from pathlib import Path

import onnx
import torch
from safetensors.torch import save_model
from torch import Tensor

from finloom.reader.model import FULL, PAIRS
from training.network import Network


def _tensors(graph: onnx.GraphProto) -> dict[str, Tensor]:
    return {item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in graph.initializer}


def encoder_weights(path: Path) -> dict[str, Tensor]:
    """Undo `training.export.quantise`, leaving out the word table."""
    graph = onnx.load(path).graph
    stored = _tensors(graph)
    weights = {name: value for name, value in stored.items() if name.endswith((".weight", ".bias"))}
    for linear in (name.removesuffix(".smooth") for name in stored if name.endswith(".smooth")):
        # The input was multiplied by `smooth`, and the weights divided by it.
        weights[f"{linear}.weight"] = (stored[f"{linear}.weight"] * stored[f"{linear}.scales"]).T
        weights[f"{linear}.weight"] *= stored[f"{linear}.smooth"]
    # The exporter transposes the one float product's weights, and drops their name.
    [tagger] = (node for node in graph.node if node.op_type == "MatMul")
    return weights | {"tags.weight": stored[tagger.input[1]].T}


def restore(folder: Path) -> Network:
    network = Network().load_pretrained()
    # The word table is never trained, so the pretrained one is exact where the exported one is rounded.
    words = {"words.weight": network.encoder.words.weight}
    network.encoder.load_state_dict(encoder_weights(folder / FULL) | words)
    head = _tensors(onnx.load(folder / PAIRS).graph)
    network.head.load_state_dict({name: head[name] for name in network.head.state_dict()})
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checkpoint", type=Path)
    args = parser.parse_args()
    args.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    save_model(restore(args.folder), str(args.checkpoint))


if __name__ == "__main__":
    main()
