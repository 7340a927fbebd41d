"""RiskLabs as a model of risk. docs/risklabs.md lists where it departs from its paper, and why."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from finloom.forecast.protocols import Cases, Mask
from finloom.forecast.risk.history import History
from finloom.forecast.risk.learning import MOST_CASES, Learner
from finloom.forecast.risk.outcomes import HORIZONS, TAIL, Floats
from finloom.forecast.risk.risklabs import PARTS, news
from finloom.forecast.risk.risklabs.network import SEQUENCES, Inputs, Network
from finloom.forecast.risk.risklabs.vectors import WAV2VEC2, Arrays, Vectors, homes_of, stamps_of
from finloom.forecast.risk.tails import tail_of
from finloom.schema.errors import check_choice
from finloom.sources.sound import places_of

OLDEST_CALL = 63  # trading days
VIX_DAYS = 30
TEXTS = ("calls", "news")
PART_OF = {"text": "text", "audio": "audio", "acoustic": "audio", "analysis": "analysis", "summary": "analysis"}
IN_WORDS = {"text": "transcripts", "audio": "recordings", "acoustic": "acoustic features"}


@dataclass
class RiskLabs(Learner):
    """`without` names the parts of a call to leave out. Both encoders take a Hugging Face name or a folder."""

    loss_weights: tuple[float, ...] = (0.9, 0.6, 0.3)
    tracks: bool = True
    without: tuple[str, ...] = ()
    encoder: str = "reader"
    audio_encoder: str = WAV2VEC2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.without = (self.without,) if isinstance(self.without, str) else tuple(self.without)
        for part in self.without:
            check_choice("part of risklabs", part, PARTS)

    def start_columns(self, cases: Cases) -> list[str]:
        return [column for name, columns in cases.groups.items() if name not in TEXTS for column in columns]

    def calls(self, cases: Cases) -> tuple[list[Arrays], np.ndarray, Floats]:
        """The vectors of the calls that these cases follow, each case's place among them, and that call's age."""
        history: History = cases.context
        latest = history.calls(cases)
        place, text_ids = pd.factorize(latest["text_id"].where(latest["age"] < OLDEST_CALL))
        vectors = Vectors(history.view, self.encoder, self.audio_encoder, self.device)
        found = vectors.of_calls(list(text_ids), set(PARTS) - set(self.without))
        return found, place, latest["age"].to_numpy(float)

    def outlook(self, cases: Cases) -> dict[str, Floats]:
        """VIX, and the recent news: how it reads, and what followed its like."""
        history: History = cases.context
        tables = {"vix": history.vix(cases, VIX_DAYS)}
        if "news" in cases.groups:
            tables["news"] = cases.features[cases.groups["news"]].to_numpy(float)
            tables["recalled"] = news.recalled(history, *history.place(cases))
        return tables

    def inputs(self, cases: Cases) -> Inputs:
        calls, place, age = self.calls(cases)
        calls = [{name: rows for name, rows in call.items() if PART_OF[name] not in self.without} for call in calls]
        tables = {"plain": cases.features[self.start_columns(cases)].to_numpy(float), **self.outlook(cases)}
        if analyses := [call["analysis"] for call in calls if "analysis" in call]:
            tables["analysis"] = np.vstack([*analyses, np.full_like(analyses[0], np.nan)])[place].astype(float)
        return Inputs(tables, {name: [call.get(name) for call in calls] for name in SEQUENCES}, place, age)

    def outside(self, cases: Cases) -> str:
        """Sound is not in the store, so a saved fit holds only while its files stay as they are."""
        if "audio" in self.without or "calls" not in cases.groups:
            return ""
        homes = {home for own in homes_of(cases.context.view).values() for home in own}
        return str(sorted(stamps_of(places_of(homes)).items()))

    def taught(self, cases: Cases) -> Mask:
        """The latest cases, but first those just after a call."""
        is_fresh = np.asarray(cases.context.calls(cases)["age"] <= HORIZONS[1])
        return np.isin(np.arange(len(cases)), np.argsort(is_fresh, kind="stable")[-MOST_CASES:])

    def network(self, shapes: dict[str, int]) -> Network:
        return Network(shapes)

    def second_targets(self, cases: Cases, scale: Floats) -> Floats:
        """Each loss, a first value at risk, and that one's mean pinball loss, which makes the two losses alike."""
        assert cases.outcome is not None
        losses = -cases.outcome["return"].to_numpy()
        first = tail_of(losses / scale)[0] * scale
        unit = float(pinball(torch.tensor(losses - first)).clamp(min=1e-9))
        return np.column_stack([losses / unit, first / unit])

    def second_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The value at risk follows the shortest volatility, but must not pull on it."""
        return pinball(targets[:, 0] - targets[:, 1] * (outputs[:, 0].detach() + outputs[:, len(HORIZONS)]).exp())

    def score(self, ratios: Tensor) -> float:
        return float(ratios.mean())

    def remark(self, cases: Cases) -> str:
        """What it read of these cases' calls, and what its fit chose."""
        read = "risklabs had no call's text or sound to learn from."
        if names := [name for name in IN_WORDS if name in self._shapes]:
            inputs = self.inputs(cases)
            shares = [f"{IN_WORDS[name]} for {inputs.has(name).mean():.1%}" for name in names]
            others = " or ".join(words for name, words in IN_WORDS.items() if name not in names)
            read = f"risklabs read {', '.join(shares)} of these cases." + f" It had no {others} to learn from." * bool(
                others
            )
        return (
            f"{read} On validation, its last fit chose a loss weight of {self.chosen.weight:g}, and kept "
            f"{self.chosen.trust:.0%} of the network's corrections to volatility."
        )


def pinball(excesses: Tensor) -> Tensor:
    """The mean pinball loss, from how far each loss went past its value at risk."""
    return torch.maximum((1 - TAIL) * excesses, -TAIL * excesses).mean()
