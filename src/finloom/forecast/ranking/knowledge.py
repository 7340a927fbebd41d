"""What a ranking knows beyond prices, fetched once for its features, its context and its reasons."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from finloom.forecast.ranking.text_features import believed
from finloom.forecast.ties import edges_with_ends
from finloom.store.view import View


@dataclass
class Knowledge:
    """The view must link each row with only the texts known with it."""

    view: View

    def __getstate__(self) -> dict[str, View]:
        """Few models read these tables, so they are not sent to a cluster's nodes."""
        return {"view": self.view}

    @cached_property
    def facts(self) -> pd.DataFrame:
        return believed(edges_with_ends(self.view))

    @cached_property
    def tone(self) -> pd.DataFrame:
        return self.view.tone()
