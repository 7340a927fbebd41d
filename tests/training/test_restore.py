import onnxruntime
import pytest

from finloom.reader.version import SHIPPED


def test_the_restored_network_agrees_with_the_shipped_one():
    pytest.importorskip("onnx", reason="needs the extra training")
    import torch

    from training.restore import restore
    from training.train import load_splitter

    network = restore(SHIPPED).eval()
    tokens = load_splitter()(["Marlow Corp of Ohio said net sales fell 4% after it bought Quill Inc."])
    inputs = {"ids": tokens.ids[None], "shapes": tokens.shapes[None]}
    tags, states, looks = onnxruntime.InferenceSession(SHIPPED / "full.onnx").run(None, inputs)
    spans, pairs = torch.tensor([[0, 1, 3, 1], [0, 7, 8, 5]]), torch.tensor([[0, 1], [1, 0]])
    given = {"states": states, "looks": looks, "spans": spans.numpy(), "pairs": pairs.numpy()}
    verdicts = onnxruntime.InferenceSession(SHIPPED / "pairs.onnx").run(None, given)
    with torch.no_grad():
        encoded = network.encoder(*map(torch.tensor, inputs.values()))
        judged = network.head(*map(torch.tensor, given.values()))
    for ours, theirs in zip(encoded, (tags, states, looks), strict=True):
        assert torch.cosine_similarity(ours, torch.tensor(theirs), -1).mean() > 0.99
    for ours, theirs in zip(judged, verdicts, strict=True):
        assert torch.allclose(ours, torch.tensor(theirs), atol=1e-3)
