"""Results as users get them, with their reports and exports."""

import os

import pandas as pd

from finloom.forecast.ranking.study import EventStudy
from finloom.forecast.result import Evaluation
from finloom.forecast.risk.bayesian_var.rolling import RollingVar
from finloom.report.page import save_page
from finloom.schema.errors import UsageError


class Result(Evaluation):
    """The outcome of `finloom.evaluate`. See `summary()`, `table`, `intervals` and `predictions`."""

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the report, one file that needs no network; with no path, return it."""
        from finloom.report.results import evaluation_page

        return save_page(evaluation_page(self), path)

    def _repr_html_(self) -> str:
        from finloom.report.notebook import evaluation_display

        return evaluation_display(self)

    def to_alphalens(self, entry: str = "next-open") -> tuple[pd.DataFrame, pd.DataFrame]:
        """A ranking's `factors` (the score and every feature) and `prices`, for `get_clean_factor_and_forward_returns`.

        `entry` is where a trade is made: `next-open` or `same-close`.
        """
        from finloom.forecast.ranking.alphalens import for_alphalens

        if self.task != "ranking":
            raise UsageError(f"Only a ranking can go to alphalens, not {self.task}.")
        return for_alphalens(self.run, entry)


class Study(EventStudy):
    """The outcome of `finloom.study`. See `summary()`, `table` and `events`."""

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the report, one file that needs no network; with no path, return it."""
        from finloom.report.results import study_page

        return save_page(study_page(self), path)

    def _repr_html_(self) -> str:
        from finloom.report.notebook import study_display

        return study_display(self)


class Volatility(RollingVar):
    """The outcome of `finloom.volatility`. See `summary()`, `forecast`, `errors`, `posterior` and `rolling`."""

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the report, one file that needs no network; with no path, return it."""
        from finloom.report.results import volatility_page

        return save_page(volatility_page(self), path)
