"""Build the wheel, and use it where there is no checkout, no extra and no network."""

import os
import socket
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

# Attempts are written down too, so that one that is caught and passed over still fails the test.
NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        with open(sys.prefix + "/attempts", "a") as attempts:
            print(event, arguments, file=attempts)
        raise OSError("no network")

sys.addaudithook(refuse)
"""


def brought_by(requirements):
    """The names of the packages that pip would install for these."""
    seen, waiting = set(), [Requirement(line) for line in requirements]
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        for extra in {"", *wanted.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = map(Requirement, distribution(name).requires or [])
                waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """A new environment with the wheel, and links to only those packages here that it requires."""
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--ignore-installed", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", home / "bin/python", *install], check=True)
    for package in map(distribution, brought_by(PROJECT["dependencies"])):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(package.locate_file(top))
    (packages / "no_network.py").write_text(NO_NETWORK)
    (packages / "no_network.pth").write_text("import no_network")
    return home


@pytest.fixture
def outside(installed, tmp_path):
    (installed / "attempts").write_text("")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def run(program, *arguments):
        command = [installed / "bin" / program, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return run


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = (path for path in (ROOT / "src/finloom").rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if name.startswith("finloom/")}
    assert held == {path.relative_to(ROOT / "src").as_posix() for path in files}


def test_the_environment_has_no_checkout_extra_or_network(installed, outside):
    assert outside("python", "-c", "import finloom; print(finloom.__file__)").stdout.startswith(str(installed))
    for module in ("torch", "transformers", "sklearn", "ray", "openai", "yfinance"):
        assert "ModuleNotFoundError" in outside("python", "-c", f"import {module}").stderr
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.socket().connect({server.getsockname()})"
        assert "no network" in outside("python", "-c", connect).stderr
    assert "socket.connect" in (installed / "attempts").read_text()


def test_the_demo_runs_from_the_wheel(installed, outside, tmp_path):
    done = outside("finloom", "demo")
    assert done.returncode == 0, done.stderr
    assert "Orvessa" in done.stdout
    assert "rank_ic" in (tmp_path / "finloom-demo/report.html").read_text(encoding="utf-8")
    assert (installed / "attempts").read_text() == ""
