"""Quantise a checkpoint to int8 and write the reader's model folder.

    python -m training.export training/runs/full.safetensors src/finloom/reader/weights --data DIR
    python -m training.export training/runs/quick.safetensors src/finloom/reader/weights --data DIR --quick

Activation scales are fixed here, from training sentences. Scales taken from each batch at run time would make a
sentence's facts depend on its neighbours. Weights use seven bits, as eight can overflow on processors without VNNI.
"""

import argparse
import hashlib
import json
import random
from pathlib import Path

import onnx
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.export import Dim

from finloom.reader.labels import CONCEPTS, RELATIONS
from finloom.reader.model import FULL, PAIRS, QUICK
from training import datasets
from training.batches import Batch, make_batches
from training.network import HEAD, Encoder, Layer, Network, pretrained_folder
from training.train import load_splitter

CALIBRATION_SENTENCES = 400
WEIGHT_RANGE = 63


def _rows_as_int8(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    scale = weight.detach().abs().amax(1).clamp(min=1e-8) / limit
    return (weight.detach() / scale[:, None]).round().to(torch.int8), scale


class Int8Embedding(nn.Module):
    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        rows, scales = _rows_as_int8(table.weight, 127)
        self.rows, self.scales = nn.Buffer(rows), nn.Buffer(scales[:, None])

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.rows).float() * nn.functional.embedding(ids, self.scales)


class Int8Linear(nn.Module):
    """A linear layer as ONNX Runtime's integer operator; given `heads`, with the attention that follows it."""

    def __init__(self, linear: nn.Linear, inputs: Tensor, heads: int | None = None) -> None:
        super().__init__()
        # A few channels are many times larger than the rest, and would leave those only a handful of the 256 steps.
        # Shrinking them, and growing their weights to match, shares the error between the two (SmoothQuant).
        peaks = inputs.abs().amax(0)
        shrink = (peaks / peaks.median()).clamp(min=1).sqrt()
        low, high = (inputs / shrink).aminmax()
        step = (high - low) / 255
        weight, scales = _rows_as_int8(linear.weight * shrink, WEIGHT_RANGE)
        self.smooth, self.step = nn.Buffer(1 / shrink), nn.Buffer(step)
        self.zero = nn.Buffer((-low / step).round().to(torch.uint8))
        self.weight, self.scales = nn.Buffer(weight.T.contiguous()), nn.Buffer(scales)
        self.bias, self.heads = nn.Buffer(linear.bias.detach()), heads

    def forward(self, states: Tensor) -> Tensor:
        operator = torch.onnx.ops.symbolic
        codes = operator(
            "QuantizeLinear", [states * self.smooth, self.step, self.zero], dtype=torch.uint8, shape=states.shape
        )
        if self.heads:
            inputs = [codes, self.weight, self.bias, self.step, self.scales, None, self.zero]
            name, attributes, shape = "QAttention", {"num_heads": self.heads}, (*states.shape[:-1], self.heads * HEAD)
        else:
            inputs = [codes, self.weight, self.step, self.scales, self.zero, None, self.bias]
            name, attributes, shape = "MatMulIntegerToFloat", {}, (*states.shape[:-1], len(self.bias))
        return operator(f"com.microsoft::{name}", inputs, {**attributes}, dtype=torch.float32, shape=shape, version=1)


class Attended(nn.Module):
    """Stands where attention was, as `Int8Linear` has already done it."""

    def forward(self, states: Tensor, mask: None) -> Tensor:
        return states


@torch.no_grad()
def quantise(encoder: Encoder, batches: list[Batch]) -> None:
    layers = [layer for layer in encoder.layers if isinstance(layer, Layer)]
    targets = [(layer, name) for layer in layers for name in ("packed", "mix", "widen", "narrow")] + [(encoder, "look")]
    seen: dict[nn.Module, list[Tensor]] = {getattr(owner, name): [] for owner, name in targets}
    for linear in seen:
        linear.register_forward_pre_hook(lambda module, inputs: seen[module].append(inputs[0][0]))
    for batch in batches:
        encoder(batch.ids, batch.shapes)
    for owner, name in targets:
        linear = getattr(owner, name)
        heads = len(linear.bias) // (3 * HEAD) if name == "packed" else None
        setattr(owner, name, Int8Linear(linear, torch.cat(seen[linear]), heads))
    for layer in layers:
        layer.add_module("attend", Attended())
    encoder.add_module("words", Int8Embedding(encoder.words))


def write_onnx(module: nn.Module, inputs: dict[str, Tensor], sizes: list[dict[int, Dim]], path: Path) -> None:
    program = torch.onnx.export(
        module, tuple(inputs.values()), input_names=list(inputs), dynamic_shapes=sizes, opset_version=20, verbose=False
    )
    assert program is not None
    graph = program.model.graph
    # The exporter notes stack traces, which hold paths of the machine that ran it.
    for item in (graph, *graph, *graph.inputs, *graph.initializers.values(), *(v for n in graph for v in n.outputs)):
        item.metadata_props.clear()
    program.save(path, external_data=False)


def share_words(folder: Path) -> None:
    """Point the quick encoder at the word table in the full one's file, as it is three quarters of the quick one's."""
    model = onnx.load(folder / QUICK)
    [table] = (tensor for tensor in model.graph.initializer if tensor.name == "words.rows")
    offset = (folder / FULL).read_bytes().index(table.raw_data)
    onnx.external_data_helper.set_external_data(table, FULL, offset, len(table.raw_data))
    table.ClearField("raw_data")
    (folder / QUICK).write_bytes(model.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="add a distilled encoder to its teacher's folder")
    args = parser.parse_args()
    network = Network.load(args.checkpoint).eval()
    examples = [example for example in datasets.model_labelled(args.data) if not datasets.is_validation(example)]
    sample = random.Random(0).sample(examples, CALIBRATION_SENTENCES)
    # One sentence a batch, so that no padding is measured.
    batches = list(make_batches(sample, load_splitter(), 1, 0))
    batch = next(make_batches(sample, load_splitter(), 400, 0))
    with torch.no_grad():
        _, states, looks = network.encoder(batch.ids, batch.shapes)
    quantise(network.encoder, batches)

    tokens = {0: Dim("sentences"), 1: Dim("length", max=512)}
    path = args.folder / (QUICK if args.quick else FULL)
    write_onnx(network.encoder, {"ids": batch.ids, "shapes": batch.shapes}, [tokens, tokens], path)
    if args.quick:
        share_words(args.folder)
    else:
        (args.folder / QUICK).unlink(missing_ok=True)  # it was made for another word table's place and pair head
        write_onnx(
            network.head,
            {"states": states, "looks": looks, "spans": batch.spans, "pairs": batch.pairs},
            [tokens, tokens, {0: Dim("span_count")}, {0: Dim("pair_count")}],
            args.folder / PAIRS,
        )
        tokenizer = Tokenizer.from_file(str(pretrained_folder() / "tokenizer.json"))
        tokenizer.save(str(args.folder / "tokenizer.json"), pretty=False)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(args.folder.glob("*.onnx")))).hexdigest()
    card = {"weights": digest[:12], "relations": RELATIONS, "concepts": CONCEPTS}
    (args.folder / "model.json").write_text(json.dumps(card, indent=1) + "\n")


if __name__ == "__main__":
    main()
