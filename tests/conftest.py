import json
import shutil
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


@pytest.fixture(scope="module")
def browser():
    """One for each module, since Playwright keeps an event loop running that would get in other tests' way."""
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[f"--disable-{name}" for name in quiet])


@pytest.fixture
def tab(browser):
    """A tab of a laptop's size. A script error, or a request to another machine, fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    tab, faults = context.new_page(), []
    local = ("http://127.0.0.1:", "file:", "data:", "blob:")
    context.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield tab
    context.close()
    assert not faults
