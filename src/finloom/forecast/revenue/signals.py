"""The tables of `signals.toml`."""

import tomllib
from importlib.resources import files

SIGNALS = tomllib.loads(files("finloom.forecast.revenue").joinpath("signals.toml").read_text(encoding="utf-8"))
