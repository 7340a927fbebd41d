"""Run the manual's examples, taken from its pages, in a folder that holds the demo's files and a store of them."""

import re
import shlex
import shutil
import subprocess
from functools import partial, wraps
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import create_autospec

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import finloom
from finloom.api.demo import SAMPLE
from finloom.api.tasks import task_named
from finloom.cli.main import app
from finloom.forecast import evaluation
from finloom.forecast.fits import Fits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE = [path for top in ("src", "tests", "benchmarks", "training", "tools") for path in (ROOT / top).rglob("*.*")]
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```", re.DOTALL | re.MULTILINE)  # language, file name, body

ONLY_PARSED = {
    "the network": r"^finloom pull",
    "a cluster": r"--cluster|cluster=",
    "a server": r"^finloom serve|--llm",
    "a long neural fit": r"--model (hkge|hinsage|risklabs|finetuned)|model=(Hkge|RiskLabs)",
}
NEURAL = r"Hkge|RiskLabs|HinSage|to_pyg"


def needs(example):
    return next((reason for reason, pattern in ONLY_PARSED.items() if re.search(pattern, example)), None)


def parse(arguments):
    """Check a command's options and its model's name, without running it."""
    command = get_command(app)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    context = command.make_context(name, arguments)
    if (model := context.params.get("model")) not in (None, "auto"):
        assert model in task_named(context.params["task"], {}).models


def run_command(line):
    arguments = shlex.split(line, comments=True)[1:]
    if needs(line):
        parse(arguments)
        return
    if "FACT_ID" in arguments:
        arguments[arguments.index("FACT_ID")] = finloom.open("market.finloom").facts(basis="text").fact_id.iloc[0]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    print(f"$ {line}\n{done.output}")
    assert done.exit_code == 0, done.output


def run_python(code, names, monkeypatch):
    compiled = compile(code, "example", "exec")
    if needs(code) not in (None, "a long neural fit") or (re.search(NEURAL, code) and not find_spec("torch")):
        return
    with monkeypatch.context() as patch:
        if needs(code):
            patch.setattr(finloom, "evaluate", create_autospec(finloom.evaluate))
        exec(compiled, names)


def run_page(page, monkeypatch):
    names = {"__name__": "example", "finloom": finloom}
    if Path("market.finloom").exists():
        names["store"] = finloom.open("market.finloom")
    for language, file, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).write_text(body, encoding="utf-8")
        elif language == "python":
            run_python(body, names, monkeypatch)
        elif language == "sh":
            for line in body.replace("\\\n", "").replace(".venv/bin/", "").splitlines():
                if line.startswith("finloom "):
                    run_command(line)
                elif line.startswith("printf "):
                    subprocess.run(line, shell=True, check=True)


def has_examples(page):
    return page.name != "figures.md" and re.search(r"^```(sh|python)$", page.read_text(encoding="utf-8"), re.MULTILINE)


def once(function):
    """Several pages show the same evaluation, in the shell and in Python. It is worked out the first time only."""
    results, defaults = {}, function.__kwdefaults__

    def call(store, task, *, progress=None, **options):
        key = repr([task, *sorted(item for item in options.items() if item[1] and item[1] != defaults.get(item[0]))])
        if key not in results:
            results[key] = function(store, task, progress=progress, **options)
        return results[key]

    return wraps(function)(call)


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    """One path for all pages, since a store remembers where its files were. A store of them lies beside it."""
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("docs") / "practice")
    finloom.open(folder.parent / "market.finloom").ingest(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(finloom, "evaluate", once(finloom.evaluate))
        patch.setattr(finloom, "audit", once(finloom.audit))
        patch.setattr(evaluation, "Fits", partial(Fits, reuse_saved=True))  # the baselines are the same on each page
        yield folder


@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, practice, monkeypatch):
    for path in practice.glob("[!.]*"):  # saved fits are hidden, and stay
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(SAMPLE, practice, dirs_exist_ok=True)
    if page.name != "tutorial.md":  # which starts from the files alone
        shutil.copy2(practice.parent / "market.finloom", practice)
        shutil.copy(ROOT / "docs/examples/insurance.toml", practice)
    monkeypatch.chdir(practice)
    run_page(page, monkeypatch)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("finloom info --colour", "No such option"),
        ("finloom serve --colour", "No such option"),
        ("finloom evaluate ranking --test-from 2023-01-01 --model hkge-no-colour", "hkge-no-colour"),
    ],
)
def test_a_stale_command_fails(line, complaint):
    with pytest.raises(Exception, match=complaint):
        run_command(line)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_points_to_exists(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for name in re.findall(r"`([\w/]+/\w+\.(?:py|toml|sql))`", text):
        assert any(path.match(name) for path in CODE), name
    for module in re.findall(r"python -m ((?:benchmarks|training|tools)\.\w+)", text):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme] == []
