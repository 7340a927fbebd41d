from functools import partial
from types import SimpleNamespace

import pytest

from finloom.schema.inputs import Document, Problem, Table
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk


@pytest.fixture
def load():
    def load(path, **options):
        items = list(Walk([path]).read(partial(read_file, options=SourceOptions(**options))))
        return SimpleNamespace(
            documents=[item for item in items if isinstance(item, Document)],
            rows=[row for item in items if isinstance(item, Table) for row in item.rows.to_pylist()],
            problems=[item for item in items if isinstance(item, Problem)],
        )

    return load
