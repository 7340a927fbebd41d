"""What the text graph adds to the task: its models, and the report's maps."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from finloom.forecast.models import Lazy
from finloom.forecast.protocols import Cases, Maker, Model
from finloom.forecast.stance.graph import VARIANTS

if TYPE_CHECKING:
    from finloom.forecast.stance.task import Stance

HINSAGE = "finloom.forecast.stance.graph.model:HinSage"


def graph_models(task: "Stance") -> dict[str, Maker]:
    shared = {"patterns": task.pattern_list, "encoder": task.encoder, "device": task.device}
    return {name: Lazy(HINSAGE, "neural", **shared, **settings) for name, settings in VARIANTS.items()}


def document_maps(task: "Stance", model: Model, past: Cases, shown: Cases) -> dict[str, Any]:
    """Two coordinates for each of the `shown` cases, by the map's title. HinSAGE's needs the extra `neural`."""
    from finloom.forecast.stance.graph.maps import plane, topic_map

    maps = {"topics": topic_map(list(past.features["text"]), list(shown.features["text"]))}
    if find_spec("torch"):
        from finloom.forecast.stance.graph.model import HinSage

        if not isinstance(model, HinSage):
            model = HinSage(link=False, patterns=task.pattern_list, encoder=task.encoder, members=1, device=task.device)
            model.fit(past)
        maps["HinSAGE"] = plane(model.embed(shown))
    return maps
