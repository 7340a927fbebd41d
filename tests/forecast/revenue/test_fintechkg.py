import numpy as np
import pandas as pd
import pytest

torch = pytest.importorskip("torch", reason="needs the extra `neural`")

import finloom  # noqa: E402
from finloom.forecast.encoders import encoder  # noqa: E402
from finloom.forecast.revenue.fintechkg import PROJECTIONS  # noqa: E402
from finloom.forecast.revenue.fintechkg.graph import Graph, snapshots  # noqa: E402
from finloom.forecast.revenue.fintechkg.learner import Learner, Sample  # noqa: E402


def sample(units, text=768, size=100):
    """Two facts a unit."""
    torch.manual_seed(0)
    unit = torch.arange(units).repeat(2)
    vectors = (torch.randn(2 * units, text), unit, torch.randn(2 * units, size), unit.flip(0))
    return Sample(unit, *vectors, torch.randn(units, 3, size))


@pytest.mark.parametrize(
    ("graph", "temporal", "width"), [(0, 0, 768), (1, 0, 1168), (2, 0, 1068), (3, 0, 868), (0, 1, 972), (1, 2, 1576)]
)
def test_the_widths_are_the_papers(graph, temporal, width):
    facts = sample(8)
    learner = Learner(graph, temporal, epochs=1).fit(facts, np.arange(8) % 2, np.arange(8) > 5)
    assert learner.vectors(facts).shape == (8, width)


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_the_lstm_carries_the_first_snapshot_through_each_projection(projection):
    facts = sample(600, text=4, size=4)
    up, held = (facts.sequences[:, 0, 0] > 0).numpy().astype(float), np.arange(600) >= 450
    with_lstm = Learner(1, 1, projection, memory=16, width=64, epochs=60).fit(facts, up, held)
    without = Learner(1, 0, projection, width=64).fit(facts, up, held)
    right = [((learner.predict(facts) > 0.5) == up)[held].mean() for learner in (with_lstm, without)]
    assert right[0] > 0.8 and right[1] < 0.65


def test_the_rgcn_tells_a_relation_of_a_company_that_it_never_saw():
    def facts(names):
        rows = [
            (name, ["increases", "decreases"][number % 2], f"concept:{concept}")
            for number, name in enumerate(names)
            for concept in "abcd"
        ]
        frame = pd.DataFrame(rows, columns=["subject_id", "relation", "object_id"])
        more = {"subject_type": "organization", "object_type": "concept", "status": "actual", "figures": None}
        return frame.assign(known_at=pd.Timestamp("2020", tz="UTC"), confidence=1.0, **more)

    torch.manual_seed(0)
    windows = snapshots(facts([f"old{n}" for n in range(20)]), pd.Timestamp("2020-06", tz="UTC"), 3)
    assert list(map(len, windows)) == [0, 80, 0]
    graph = Graph(windows, 16, torch.device("cpu"))
    graph.train(windows, 60, np.random.default_rng(0))
    states = graph.sequences([facts(["riser", "faller"])], pd.Index(["riser", "faller", "concept:a"]))[:, 0]
    scores = (states[:2] * states[2]) @ graph.relation_vectors(pd.Series(["increases", "decreases"])).T
    assert scores.argmax(1).tolist() == [0, 1]


def test_it_learns_from_text_walking_forward(reporting):
    options = {"model": "fintechkg", "features": "events", "snapshots": 2, "seeds": 2}
    result = finloom.evaluate(reporting, "revenue", test_from="2020-09-01", test_to="2020-10-31", **options)
    told = result.predictions["ticker"].isin(["MARLX", "VERLX", "OSKIX", "CULVX", "FENWX", "HOLLX"])
    up = result.run.dataset.outcome["up"][result.run.rows].to_numpy()
    assert ((result.predictions["p_up"] > 0.5) == up)[told].all() and len(result.seeds) == 2


def test_any_encoder_from_a_folder(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "up", "down"]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(tmp_path)
    BertModel(BertConfig(vocab_size=7, hidden_size=12, num_hidden_layers=1, intermediate_size=8)).save_pretrained(
        tmp_path
    )
    embed = encoder(str(tmp_path))
    assert embed("up " * 900).shape == (12,) and not np.allclose(embed("up"), embed("down"))
    (tmp_path / "empty").mkdir()
    with pytest.raises(finloom.FinloomError, match="cannot be loaded"):
        encoder(str(tmp_path / "empty"))
