"""The manual's pages, and the commands that they show."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from finloom.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```", re.DOTALL | re.MULTILINE)  # language, file name, body


def shell_lines(body):
    return body.replace("\\\n", "").replace(".venv/bin/", "").splitlines()


def arguments_of(line):
    return shlex.split(line, comments=True)[1:]


def commands(pattern):
    """The arguments of every command that matches, in the pages' order."""
    blocks = [block for page in PAGES for block in BLOCK.findall(page.read_text(encoding="utf-8"))]
    lines = [line for language, _, body in blocks if language == "sh" for line in shell_lines(body)]
    found = [arguments_of(line) for line in lines if line.startswith("finloom ") and re.search(pattern, line)]
    assert found
    return found


def invoke(arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    print(f"$ finloom {shlex.join(arguments)}\n{done.output}")
    assert done.exit_code == 0, done.output
