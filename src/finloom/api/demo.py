"""The invented market that ships with the package."""

from pathlib import Path

from finloom.api.store import AnyPath, Store, open
from finloom.schema.errors import StoreError

SAMPLE = Path(__file__).parent / "sample"
FIRST_DAY = "2021-01-01"


def build_demo(folder: AnyPath = "finloom-demo") -> Store:
    """Build `demo.finloom` in a folder. Its companies, news and prices are invented, and say nothing about accuracy."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"{folder}: the folder cannot be made ({error.strerror}).") from None
    store = open(Path(folder, "demo.finloom"))
    store.ingest(SAMPLE, known_at=FIRST_DAY)
    return store
