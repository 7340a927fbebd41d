"""A language model asked for the forecast directly, which is RiskLabs' weakest baseline."""

import json
import re
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from finloom.calls.endpoint import HINDSIGHT, LanguageModel
from finloom.calls.reading import CallReading
from finloom.calls.rewriting import PROMPTS
from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import Historical, need_prices
from finloom.forecast.risk.outcomes import HORIZONS, OUTPUTS, SHORTFALL

NAMES = [*(f"volatility_{horizon}" for horizon in HORIZONS), "var_95"]
RETURNS_SHOWN = 10
CALL_SHOWN = 30  # trading days for which a call's summary is shown
MOST_TOKENS = 120


def parse_forecast(reply: str) -> list[float] | None:
    """The `OUTPUTS`, from a reply that names each figure in percent."""
    found = [re.search(rf"{name}\b\W{{1,8}}?(\d*\.?\d+)", reply) for name in NAMES]
    shares = [float(match[1]) / 100 for match in found if match]
    if len(shares) < len(NAMES) or not all(0 < share < 1 for share in shares):
        return None
    return [*np.log(shares[:-1]), shares[-1]]


@dataclass
class Asking:
    """What the models of one run share: the server with its budget, and whether each reply held a forecast."""

    model: LanguageModel
    understood: dict[str, bool] = field(default_factory=dict)

    def forecast(self, prompt: str) -> list[float] | None:
        found = parse_forecast(self.model.ask(prompt, MOST_TOKENS))
        self.understood[prompt] = found is not None
        return found

    def remarks(self) -> list[str]:
        failed = list(self.understood.values()).count(False)
        said = f"llm is {self.model.name}, asked {len(self.understood):,} times." if self.understood else ""
        said += f" {failed:,} replies held no forecast, and historical's stands in for them." * bool(failed)
        return [said, HINDSIGHT] if said else []


@dataclass
class AskedDirectly:
    """It is told no name and no date, which makes it harder to recall what happened, though a call may betray both."""

    asking: Asking

    def fit(self, cases: Cases) -> Self:
        return self

    def _prompts(self, cases: Cases) -> list[str]:
        history, prompts = cases.context, []
        returns, calls = history.returns(cases, RETURNS_SHOWN), history.calls(cases)
        for row, daily, call in zip(cases.features.to_dict("records"), returns, calls.itertuples(), strict=True):
            known = {f"past_volatility_{days}": round(100 * np.exp(row[f"past_{days}"]), 2) for days in HORIZONS}
            known["latest_returns"] = np.round(100 * daily[np.isfinite(daily)], 2).tolist()
            for days in (1, *HORIZONS):
                if row.get(f"release_{days}", 0) > 0:
                    known["trading_days_to_earnings_reaction"] = f"at most {days}"
                    break
            if pd.notna(call.age) and call.age <= CALL_SHOWN:
                summary = CallReading(*history.view.transcript(int(call.text_id))).summary()
                known["last_earnings_call"] = {"trading_days_ago": int(call.age), "summary": [s.text for s in summary]}
            prompts.append(PROMPTS["risk"].format(known=json.dumps(known), names=", ".join(NAMES)))
        return prompts

    def predict(self, cases: Cases) -> pd.DataFrame:
        need_prices(cases)
        forecasts = Historical().predict(cases)
        for number, prompt in enumerate(self._prompts(cases)):
            if found := self.asking.forecast(prompt):
                forecasts.loc[number, [*OUTPUTS, "es_95"]] = [*found, SHORTFALL * found[-1]]
        return forecasts
