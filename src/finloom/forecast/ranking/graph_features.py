"""The groups of features beyond prices."""

from collections.abc import Iterator, Sequence

import pandas as pd

from finloom.forecast.ranking import neighbours, text_features
from finloom.forecast.ranking.knowledge import Knowledge
from finloom.forecast.ranking.price_features import relative
from finloom.forecast.ranking.risk import Risk
from finloom.forecast.ranking.text_features import HALF_LIVES, Group
from finloom.forecast.stance.consensus import votes_for_ranking
from finloom.forecast.stance.patterns import load_patterns


def graph_features(knowledge: Knowledge, risk: Risk, groups: Sequence[str]) -> Iterator[tuple[str, Group]]:
    """Those of the groups for which the view has any row."""
    view, panel = knowledge.view, risk.panel
    wanted = [name for name in neighbours.NEIGHBOURS if name in groups]
    signals: dict[str, pd.DataFrame] = {}
    if wanted or "events" in groups:
        facts = knowledge.facts
        if "events" in groups and len(events := text_features.events(panel, facts)):
            yield "events", text_features.event_features(panel, events)
        for name in wanted:
            if len(ties := neighbours.links(panel, facts, name)):
                signals = signals or {f"return_{days}": relative(panel.trailing(days)) for days in (1, 5, 20)}
                if "events" in groups and "events" not in signals:
                    signals["events"] = text_features.decayed(text_features.net_events(panel, events), HALF_LIVES[0])
                yield name, neighbours.neighbour_features(panel, name, ties, signals)
    if "tone" in groups and len(tone := knowledge.tone):
        yield "tone", text_features.tone_features(panel, tone)
    if "stance" in groups and (votes := votes_for_ranking(view, load_patterns())) is not None:
        yield "stance", text_features.stance_features(panel, votes)
    if "sector" in groups and (companies := view.companies())[list(neighbours.TRADES)].notna().any(axis=None):
        moves = {f"move_{days}": relative(panel.trailing(days) / risk.volatility).clip(-9, 9) for days in (1, 5, 20)}
        yield "sector", neighbours.sector_features(panel, companies, view.market.zone, moves)
