"""Financial text in; a point-in-time knowledge graph, and forecasts without look-ahead, out."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from finloom.schema.errors import FinloomError, InputError, NotEnoughData, NotFound, StoreError, UsageError

# ONNX Runtime reports to its makers unless this is set before it starts. Worker processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from finloom.api.brief import Brief
    from finloom.api.calls import Call, analyse_call
    from finloom.api.demo import build_demo
    from finloom.api.reading import extract, preview, read
    from finloom.api.results import Result, Study, Volatility
    from finloom.api.store import Store, open
    from finloom.api.tasks import audit, evaluate, stance, study, volatility
    from finloom.api.view import View
    from finloom.calls.endpoint import LanguageModel
    from finloom.forecast.audit import Audit
    from finloom.forecast.protocols import Cases, Model
    from finloom.graph.categories import categorise
    from finloom.graph.network import Network
    from finloom.ingest.ingest import IngestSummary
    from finloom.ingest.pull.pull import PullSummary

__all__ = [
    "Audit",
    "Brief",
    "Call",
    "Cases",
    "FinloomError",
    "IngestSummary",
    "InputError",
    "LanguageModel",
    "Model",
    "Network",
    "NotEnoughData",
    "NotFound",
    "PullSummary",
    "Result",
    "Store",
    "StoreError",
    "Study",
    "UsageError",
    "View",
    "Volatility",
    "analyse_call",
    "audit",
    "build_demo",
    "categorise",
    "evaluate",
    "extract",
    "open",
    "preview",
    "read",
    "stance",
    "study",
    "volatility",
]

# Imported on first use, so that `finloom --help` and the reading processes do not wait for DuckDB and pandas.
_HOMES = {
    "build_demo": "api.demo",
    "Brief": "api.brief",
    "Call": "api.calls",
    "analyse_call": "api.calls",
    "LanguageModel": "calls.endpoint",
    "extract": "api.reading",
    "preview": "api.reading",
    "read": "api.reading",
    "Store": "api.store",
    "open": "api.store",
    "evaluate": "api.tasks",
    "categorise": "graph.categories",
    "Cases": "forecast.protocols",
    "Model": "forecast.protocols",
    "Result": "api.results",
    "Study": "api.results",
    "Audit": "forecast.audit",
    "audit": "api.tasks",
    "stance": "api.tasks",
    "study": "api.tasks",
    "volatility": "api.tasks",
    "Volatility": "api.results",
    "IngestSummary": "ingest.ingest",
    "PullSummary": "ingest.pull.pull",
    "View": "api.view",
    "Network": "graph.network",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'finloom' has no attribute {name!r}")
    return getattr(import_module(f"finloom.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
