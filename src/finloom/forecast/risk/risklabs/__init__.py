"""RiskLabs (Cao et al., 2024): a call's sound, sentences and analysis, the news and VIX, fused into one forecast."""

PARTS = ("audio", "text", "analysis")
# Each name of a model, with the parts of a call that it leaves out.
VARIANTS: dict[str, tuple[str, ...]] = {"risklabs": (), **{f"risklabs-no-{part}": (part,) for part in PARTS}}
