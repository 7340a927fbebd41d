"""Run the manual's examples, taken from its pages, in a folder that holds the demo's files and a store of them."""

import re
import shutil
import subprocess
import sys
from functools import partial, wraps
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest
from typer.main import get_command

import finloom
from finloom.api.demo import SAMPLE
from finloom.api.tasks import task_named
from finloom.cli.main import app
from finloom.forecast import evaluation
from finloom.forecast.fits import Fits
from tests.calls.conftest import scripted  # noqa: F401
from tests.forecast.training import shorten_training
from tests.manual import BLOCK, PAGES, ROOT, arguments_of, invoke, shell_lines

CODE = [path for top in ("src", "tests", "benchmarks", "training", "tools") for path in (ROOT / top).rglob("*.*")]

ELSEWHERE = r"^finloom pull|--cluster"  # tests/ingest/pull and tests/cluster run these, on their own servers
OUTSIDE = r"--encoder \w+/|cluster=|\.pull\(|LanguageModel\("
FITS_A_NETWORK = r"--model (hkge|hinsage|risklabs|finetuned)\b.* --test-from"
NEURAL = r"--model (hkge|hinsage|risklabs|finetuned)|Hkge|RiskLabs|HinSage|to_pyg"


def cannot_run(example):
    return re.search(f"{ELSEWHERE}|{OUTSIDE}", example) or (re.search(NEURAL, example) and not find_spec("torch"))


def parse(arguments):
    """Check a command's options and its model's name, without running it."""
    command = get_command(app)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    context = command.make_context(name, arguments)
    if (model := context.params.get("model")) not in (None, "auto"):
        assert model in task_named(context.params["task"], {}).models


def serve(arguments):
    command = [sys.executable, "-m", "finloom", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
        try:
            address = next(found[0] for line in running.stderr if (found := re.search(r"http://[\d.:]+", line)))
            assert httpx.get(address, trust_env=False, follow_redirects=True, timeout=60).status_code == 200
        finally:
            running.terminate()


def run_command(line):
    arguments = arguments_of(line)
    parse(list(arguments))
    if "FACT_ID" in arguments:
        arguments[arguments.index("FACT_ID")] = finloom.open("market.finloom").facts(basis="text").fact_id.iloc[0]
    if not cannot_run(line):
        (serve if arguments[0] == "serve" else invoke)(arguments)


def run_page(page, monkeypatch, llm):
    names = {"__name__": "example", "finloom": finloom}
    if Path("market.finloom").exists():
        names["store"] = finloom.open("market.finloom")
    text = re.sub(r"--llm \S+", f"--llm {llm}", page.read_text(encoding="utf-8"))
    if re.search(FITS_A_NETWORK, text):
        shorten_training(monkeypatch)
    for language, file, body in BLOCK.findall(text):
        if file:
            Path(file).write_text(body, encoding="utf-8")
        elif language == "python":
            compiled = compile(body, "example", "exec")
            if not cannot_run(body):
                exec(compiled, names)
        elif language == "sh":
            for line in shell_lines(body):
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
def test_the_examples_run(page, practice, monkeypatch, scripted, tmp_path):  # noqa: F811
    for path in practice.glob("[!.]*"):  # saved fits are hidden, and stay
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(SAMPLE, practice, dirs_exist_ok=True)
    if page.name != "tutorial.md":  # which starts from the files alone
        shutil.copy2(practice.parent / "market.finloom", practice)
        shutil.copy(ROOT / "docs/examples/insurance.toml", practice)
        (practice / "finloom-demo").mkdir()
        shutil.copy(practice / "market.finloom", practice / "finloom-demo/demo.finloom")
    monkeypatch.chdir(practice)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run_page(page, monkeypatch, scripted.url)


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
