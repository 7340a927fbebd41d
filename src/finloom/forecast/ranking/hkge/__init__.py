"""TA-HKGE (Dukkipati et al., 2025): prices, a Hawkes process and edge attention over the graph of each day."""

PARTS = (
    "transformer",
    "entities",
    "hawkes",
    "relations",
    "calendar",
    "attention",
    "translation",
    "ndcg",
    "direction",
    "top5",
)
# Each name of a model, with the parts that it leaves out.
VARIANTS: dict[str, tuple[str, ...]] = {"hkge": (), **{f"hkge-no-{part}": (part,) for part in PARTS}}
