"""What an evaluation found."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Result:
    """The outcome of `finloom.evaluate`.

    `table` has a row for the model and one for each comparison, on the same cases: each metric's mean over origins,
    the model's `lead` on the first metric, and the lead's 95% interval from `low` to `high`. `by_origin` has the
    model's metrics at each origin, and `coverage` the share of test cases that each input said anything about.
    """

    task: str
    model: str
    predictions: pd.DataFrame
    table: pd.DataFrame
    by_origin: pd.DataFrame
    coverage: dict[str, float]
    verdict: str
    notes: list[str]

    def summary(self) -> str:
        origins = self.predictions["origin"]
        return "\n".join(
            [
                f"{self.task}: {len(origins):,} cases at {origins.nunique():,} origins, "
                f"{origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}",
                "",
                self.table.set_index("model").rename_axis(None).to_string(float_format="{:.4f}".format, na_rep=""),
                "",
                self.verdict,
                "Test cases covered: "
                + ", ".join(f"{name} {share:.0%}" for name, share in self.coverage.items())
                + ".",
                *self.notes,
            ]
        )

    def __str__(self) -> str:
        return self.summary()

    __repr__ = __str__
