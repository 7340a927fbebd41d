import json
import subprocess
import sys
from pathlib import Path

import pytest

import finloom


def pytest_addoption(parser):
    default = Path(__file__).parents[2] / "shared" / "data"
    parser.addoption("--data", type=Path, default=default, help="the folder of public data sets")


@pytest.fixture
def data(request):
    folder = request.config.getoption("--data")
    if not folder.is_dir():
        pytest.skip("needs the public data sets; pass --data DIR")
    return folder


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or rows as JSON Lines, and return the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def store(tmp_path):
    return finloom.open(tmp_path / "market.finloom")


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    return finloom.build_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def run(tmp_path):
    """Run the command in the test's folder. No run may end in a traceback."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "finloom", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
