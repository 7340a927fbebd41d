"""The text graph and HinSAGE. `network`, `training`, `infomax` and `model` need the extra `neural`."""

NODES = ("word", "topic", "pattern")
"""The types of node that can be left out. Documents are always there, and positions come with link prediction."""

_TASKS = {"hinsage": True, "hinsage-node": False}
VARIANTS: dict[str, dict[str, object]] = {
    **{name: {"link": link} for name, link in _TASKS.items()},
    **{f"{name}-dgi": {"link": link, "infomax": True} for name, link in _TASKS.items()},
    **{
        f"{name}-no-{left}s": {"link": link, "nodes": tuple(node for node in NODES if node != left)}
        for name, link in _TASKS.items()
        for left in NODES
    },
}
