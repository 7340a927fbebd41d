"""What the text graph adds to the task: its models, and the report's maps."""

from typing import TYPE_CHECKING, Any

from finloom.forecast.protocols import Cases, Maker, Model

if TYPE_CHECKING:
    from finloom.forecast.stance.task import Stance


def graph_models(task: "Stance") -> dict[str, Maker]:
    return {}


def document_maps(task: "Stance", model: Model, past: Cases, shown: Cases) -> dict[str, Any]:
    """Two coordinates for each of the `shown` cases, by the map's title."""
    return {}
