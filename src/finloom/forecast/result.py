"""What an evaluation found."""

from dataclasses import dataclass

import pandas as pd

from finloom.forecast.plan import Plan
from finloom.forecast.task import Run


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    task: str
    model: str
    predictions: pd.DataFrame
    intervals: pd.DataFrame
    """A row for each model and metric: its value, the tested model's lead over it, and the 95% interval of each."""
    seeds: pd.DataFrame
    """The tested model's metrics with each seed. All else is from the first."""
    coverage: dict[str, float]
    """The share of test cases that each input said anything about."""
    standing: str
    verdict: str
    remarks: list[str]
    notes: list[str]
    plan: Plan
    run: Run

    @property
    def table(self) -> pd.DataFrame:
        """A row a model: its metrics, and the tested model's `lead` on the first, from `low` to `high`."""
        rows = self.intervals
        values = rows.pivot(index="model", columns="metric", values="value")
        leads = rows.drop_duplicates("model").set_index("model")[["lead", "lead_low", "lead_high"]]
        table = values.reindex(index=leads.index, columns=rows["metric"].unique()).rename_axis(columns=None)
        return table.join(leads.set_axis(["lead", "low", "high"], axis=1)).reset_index()

    @property
    def by_period(self) -> pd.DataFrame:
        """The tested model's tallies, from which its metrics come."""
        return self.run.tallies[self.model]

    @property
    def scope(self) -> str:
        origins = self.run.dataset.cases.keys["origin"][self.run.rows].dt.tz_convert(self.run.view.market.zone)
        return (
            f"{len(origins):,} cases at {origins.nunique():,} origins, "
            f"{origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}"
        )

    @property
    def findings(self) -> list[str]:
        """The result in sentences."""
        spread = [
            f"{name} {values.mean():.4f} ± {values.std():.4f}"
            for name, values in self.seeds.iloc[:, : self.plan.task.headline].items()
        ]
        over_seeds = [f"Mean and deviation over {len(self.seeds)} seeds: {', '.join(spread)}."] * (len(self.seeds) > 1)
        return [self.standing, self.verdict, *self.remarks, *over_seeds]

    @property
    def headline(self) -> pd.DataFrame:
        """`table`, with only the task's main metrics."""
        table = self.table
        return table[[*table.columns[:-3][: 1 + self.plan.task.headline], *table.columns[-3:]]]

    def summary(self) -> str:
        shown = self.headline.set_index("model").rename_axis(None)
        covered = ", ".join(f"{name} {share:.0%}" for name, share in self.coverage.items())
        return "\n".join(
            [
                f"{self.task}: {self.scope}\n",
                shown.to_string(float_format="{:.4f}".format, na_rep="") + "\n",
                *self.findings,
                f"Test cases covered: {covered}.",
                *self.notes,
            ]
        )

    def __repr__(self) -> str:
        return self.summary()
