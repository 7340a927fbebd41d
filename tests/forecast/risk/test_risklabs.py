import io
import shutil
import wave
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import Constant, Har
from finloom.forecast.risk.outcomes import LOG_VOLS
from finloom.forecast.risk.task import Risk
from finloom.sources.sound import ACOUSTIC

torch, *_ = (pytest.importorskip(name, reason="needs the extra `neural`") for name in ("torch", "av", "transformers"))

from finloom.forecast.risk.lstm import AttentionLstm, Lstm  # noqa: E402
from finloom.forecast.risk.risklabs import network, news, vectors  # noqa: E402
from finloom.forecast.risk.risklabs.model import RiskLabs  # noqa: E402


@dataclass
class OnArrays(RiskLabs):
    """Each case has a call of its own, whose rows are as loud as its feature `loud` says."""

    def taught(self, cases):
        return np.ones(len(cases), bool)

    def inputs(self, cases):
        loud, age, vix = cases.features[["loud", "age", "vix"]].to_numpy().T
        noises = (np.random.default_rng(case).normal(size=(3 + case % 5, 6)) for case in cases.keys.index)
        audio = [None if np.isnan(level) else noise + 2 * level for level, noise in zip(loud, noises, strict=True)]
        return network.Inputs({"vix": np.tile(vix[:, None], 4)}, {"audio": audio}, np.arange(len(cases)), age)


@pytest.fixture(scope="module")
def learned():
    """A fit on cases whose volatility follows their sound and VIX, and later cases."""
    random = np.random.default_rng(0)
    features = pd.DataFrame({"loud": random.normal(size=900), "age": 0.0, "vix": random.choice([12.0, 30.0], 900)})
    keys = pd.DataFrame({"origin": pd.date_range("2020", periods=900, tz="UTC"), "kind": "after"})
    level = -4 + 0.5 * features["loud"] + 0.5 * (features["vix"] > 20)
    target = pd.DataFrame(dict.fromkeys(LOG_VOLS, level)) + random.normal(0, 0.1, (900, 4))
    cases = Cases(keys, features, {}, None, target.assign(**{"return": random.normal(0, np.exp(level))}), target)
    model = OnArrays(loss_weights=(0.9, 0.1), epochs=6, learning_rate=0.005).fit(cases.rows(keys.index < 500))
    return model, cases.rows(keys.index >= 500)


def changed(cases, **features):
    return replace(cases, features=cases.features.assign(**features))


def test_it_learns_from_sound_and_vix_and_its_value_at_risk_holds(learned):
    model, cases = learned
    answer = model.predict(cases)
    assert ((answer[LOG_VOLS].to_numpy() - cases.target.to_numpy()) ** 2).mean() < 0.05
    assert (-cases.outcome["return"].to_numpy() > answer["var_95"]).mean() == pytest.approx(0.05, abs=0.03)
    assert model.chosen.trust > 0.9


def test_a_calls_effect_fades_to_that_of_no_call(learned):
    model, cases = learned
    without = model.predict(changed(cases, loud=np.nan))["log_vol_7"]
    gaps = [(model.predict(changed(cases, age=age))["log_vol_7"] - without).abs().mean() for age in (0.0, 7.0, 60.0)]
    assert gaps[0] > 0.3 and 0.3 < gaps[1] / gaps[0] < 0.7 and gaps[2] < 0.01
    assert np.isfinite(model.predict(changed(cases, loud=np.nan, vix=np.nan))).all(axis=None)


def test_a_case_is_forecast_alone_and_after_a_restore_as_in_a_batch(learned):
    model, cases = learned
    restored = OnArrays()
    restored.restore(model.state())
    one = restored.predict(cases.rows(np.arange(len(cases)) == 0))
    assert_frame_equal(one, model.predict(cases)[:1], rtol=1e-10)


def test_attention_is_pytorchs_and_ignores_the_order_of_rows():
    encoder, stock = network.Attention(32), torch.nn.MultiheadAttention(32, network.HEADS)
    stock.in_proj_weight, stock.in_proj_bias, stock.out_proj = encoder.ask.weight, encoder.ask.bias, encoder.mix
    calls = [torch.randn(5, 32), torch.randn(9, 32)]
    states = encoder.norm(calls[1] + stock(*[calls[1]] * 3)[0])
    found = encoder([calls[0], calls[1].flip(0)], torch.tensor([1, 0]))[0]
    assert torch.allclose(found, encoder.fuse((states + encoder.mlp(states)).mean(0)), atol=1e-5)


@pytest.mark.parametrize("model", [Lstm(epochs=10), AttentionLstm(epochs=10, loss_weights=(0.6,))])
def test_the_lstms_do_about_as_well_as_har(model, releasing):
    dataset = Risk(origin="daily").dataset(releasing, ["prices"])
    cases = replace(dataset.cases, outcome=dataset.outcome, target=dataset.outcome[LOG_VOLS])
    past, later = (cases.rows(dataset.teaches & part) for part in (dataset.fold < 2, dataset.fold > 2))
    own, har, constant = (
        ((each.fit(past).predict(later)[LOG_VOLS].to_numpy() - later.target.to_numpy()) ** 2).mean()
        for each in (model, Har(), Constant())
    )
    assert own < 1.1 * har < 0.9 * constant


def test_news_recalls_the_reactions_to_its_like_and_only_earlier_ones(planted):
    """A stock moves on the day after the first close that knows of its rating."""
    dataset = Risk(origin="daily").dataset(planted, ["prices"])
    found, early = (
        news.recalled(cases.context, *cases.context.place(cases))
        for cases in (dataset.cases, dataset.cases.rows(dataset.cases.keys.index < 1000))
    )
    assert dataset.outcome["return"].corr(pd.Series(found[:, 0])) > 0.25
    assert np.allclose(early, found[:1000], equal_nan=True)


def tone(pitch):
    with wave.open(content := io.BytesIO(), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((8000 * np.sin(pitch * np.arange(4000) / 1273)).astype("<i2").tobytes())
    return content.getvalue()


@pytest.fixture
def spoken(releasing, store, write):
    """The releases' store, with two more calls in folders. The first has three clips for its one line."""
    shutil.copyfile(releasing.database.path, store.database.path)
    paths = [write(f"{day}_VERLX/text.txt", f"Our revenue rose on {day}.") for day in (20200710, 20210526)]
    for name, pitch in (("20200710_VERLX/Audio/a.wav", 200), ("20200710_VERLX/Audio/c.wav", 400)):
        write(name, tone(pitch))
    write("20210526_VERLX/features.csv", ",".join(ACOUSTIC) + "\n1" + ",2" * 28)
    write("20210526_VERLX/whole.wav", tone(200))
    store.ingest(*(path.parent for path in paths), workers=1)
    return store


def test_sound_through_wav2vec2_with_a_damaged_clip_and_a_saved_fit(spoken, write, monkeypatch):
    def forecast():
        return spoken.forecast("risk", "VERLX", as_of="2021-05-27", model=RiskLabs(epochs=1, loss_weights=(0.6,)))

    damaged = write("20200710_VERLX/Audio/b.wav", b"RIFF")
    with pytest.raises(finloom.InputError, match=r"b\.wav: it is damaged"):
        forecast()
    damaged.unlink()
    monkeypatch.setattr(vectors, "wav2vec2", lambda *_: pytest.fail("finished work was not kept"))
    first, again = forecast(), forecast()
    assert again.attrs["saved"] and again.equals(first)
    assert "recordings for 100.0% of these cases. It had no acoustic features to learn" in first.attrs["notes"][-1]
    (damaged.parent / "c.wav").unlink()
    assert not (later := forecast()).attrs["saved"] and not later.equals(first)


def test_the_vector_is_wav2vec2s_own():
    from transformers import Wav2Vec2Model

    samples = np.random.default_rng(0).normal(size=4000).astype(np.float32)
    whole = Wav2Vec2Model.from_pretrained(vectors.WAV2VEC2).eval()
    with torch.no_grad():
        frames = whole(torch.tensor((samples - samples.mean()) / samples.std())[None]).extract_features[0]
    assert vectors.wav2vec2(vectors.WAV2VEC2, "cpu")(samples) == pytest.approx(frames.mean(0).numpy(), abs=1e-4)
