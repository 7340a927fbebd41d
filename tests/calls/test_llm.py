import json
import os
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import httpx
import numpy as np
import pytest

import finloom
from finloom import LanguageModel
from finloom.api.demo import SAMPLE
from finloom.calls.reading import CallReading
from finloom.calls.rewriting import is_borne_out
from finloom.forecast.risk.llm import parse_forecast

APRIL = SAMPLE / "call-2023-04-25.txt"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPAID, LOST = "We repaid $150 million of debt.", "We have not lost market share in automotive"
FORECAST = '{"volatility_3": 1, "volatility_7": 2.0, "volatility_15": 3, "volatility_30": 4, "var_95": 5.5}'
# Where the models are, before a test moves the cache of replies.
HUB = os.environ.get("HF_HOME") or str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface"))


@pytest.fixture
def real_server(tmp_path):
    if not all(map(find_spec, ("torch", "transformers", "accelerate"))):
        pytest.skip("needs transformers[serving]")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMOL, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log, settings = tmp_path / "server.log", {"HF_HOME": HUB, "OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | settings) as server,
    ):
        try:
            deadline = time.monotonic() + 400
            while "Uvicorn running" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False, timeout=60).raise_for_status()
            yield server, f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_real_model_is_checked_and_its_replies_outlive_its_server(real_server, write, run):
    server, url = real_server
    call = write("call.txt", "Revenue rose 12% to $480 million in the second quarter. Sales in Asia were flat.")
    bank = write("bank.toml", "replace = true\n[topics.revenue]\nquestions = ['What was revenue?']")
    model = LanguageModel(url, SMOL)
    first = finloom.analyse_call(call, bank=bank, llm=model)
    written = first.statements.query("by == 'llm'")
    assert model.spent > 0 and len(written) > 0
    assert all(first.text[row.start : row.end] == row.evidence for row in written.itertuples())
    server.kill()
    again = run("call", call, "--bank", bank, "--llm", url, "--llm-model", SMOL, "--format", "json").stdout
    assert json.loads(again) == first.to_dict() and "may postdate" in again
    failed = run("call", APRIL, "--llm", url, "--llm-model", SMOL, status=1)
    assert "cannot be reached" in failed.stderr and "Q1 revenue rose 8.3 percent" in failed.stdout


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (f'- The company repaid $150 million of debt. "{REPAID}"', "The company repaid $150 million of debt."),
        (f"1. {REPAID}", REPAID),
        (f'It repaid $150 billion of debt. "{REPAID}"', REPAID),
        (f"It raised $150 million of debt. “{REPAID}”", REPAID),
        (f'It lost market share in automotive. "{LOST}"', f"{LOST}, and we see no shortage of components."),
        ('It repaid debt. "We repaid $250 million of debt."', None),
        ('It repaid debt. "We repaid $150 billion of debt."', None),
        ('It lost share. "you lost market share in automotive"', None),
    ],
)
def test_only_what_the_company_said_is_kept(scripted, reply, shown):
    scripted.answer = lambda prompt: reply
    found = finloom.analyse_call(APRIL, llm=LanguageModel(scripted.url, "m"))
    assert set(found.statements.query("by == 'llm'")["text"]) == ({shown} if shown else set())
    assert not any("I hear that" in str(body) or body["temperature"] != 0 for _, _, body in scripted.requests)


@pytest.mark.parametrize("said", ["Reports that we cut the dividend are false.", "We refused to cut the dividend."])
def test_a_paraphrase_cannot_drop_a_denial(said):
    reading = CallReading(said)
    assert not is_borne_out("The company cut the dividend.", reading.lines[0], reading.bank.vocabulary)


def test_a_failure_is_retried_and_then_loses_nothing(scripted):
    scripted.answer = lambda prompt: 503 if "Question:" in prompt else REPAID
    with pytest.raises(finloom.InputError, match="answered 503") as failure:
        finloom.analyse_call(APRIL, llm=LanguageModel(scripted.url, "m"))
    assert "llm" in set(failure.value.analysis.statements["by"]) and "may postdate" in failure.value.analysis.to_html()
    assert sum("Question:" in str(body) for _, _, body in scripted.requests) == 4
    scripted.requests, scripted.answer = [], lambda prompt: "NONE"
    finloom.analyse_call(APRIL, llm=LanguageModel(scripted.url, "m"))
    assert scripted.requests and all("Question:" in str(body) for _, _, body in scripted.requests)


def test_the_budget_is_never_passed(scripted):
    model = LanguageModel(scripted.url, "m", budget=600)
    found = finloom.analyse_call(APRIL, llm=model)
    assert 0 < model.spent == 100 * len(scripted.requests) <= 600
    assert "budget of 600 tokens is spent" in found.notes[0] and found.bullets == finloom.analyse_call(APRIL).bullets


def test_keys_and_text_go_only_where_they_are_meant_to(scripted, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: for-openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{scripted.url}/other")
    monkeypatch.setenv("http_proxy", scripted.url.removesuffix("/v1"))  # a proxy is sent the whole address
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("OWN_KEY", "for-this")
    LanguageModel(scripted.url, "m").ask("one", 5)
    scripted.answer = lambda prompt: 307
    with pytest.raises(finloom.InputError, match="answered 307"):
        LanguageModel(scripted.url, "m", key_env="OWN_KEY").ask("two", 5)
    paths, headers, _ = zip(*scripted.requests, strict=True)
    assert paths == ("/v1/chat/completions",) * 2 and "for-openai" not in str(headers)
    assert [sent.get("Authorization") for sent in headers] == [None, "Bearer for-this"]


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://127.0.0.1", "http://me:key@127.0.0.1", "http://127.0.0.1:x"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(finloom.UsageError, match="an address such as"):
        LanguageModel(url)


def test_a_forecast_is_read_from_a_reply():
    assert parse_forecast(f"Sure!\n```{FORECAST}```") == pytest.approx([*np.log([0.01, 0.02, 0.03, 0.04]), 0.055])
    assert parse_forecast(FORECAST.replace('"volatility_3": 1, ', "")) is None
    assert parse_forecast(FORECAST.replace("5.5", "550")) is None


def test_the_risk_baseline(scripted, demo_store):
    options = {"llm": scripted.url, "llm_model": "m"}
    scripted.answer = lambda prompt: FORECAST
    live = demo_store.forecast("risk", "HLCY", as_of="2023-04-25", model="llm", **options)
    assert np.exp(live["log_vol"]).tolist() == pytest.approx([0.01, 0.02, 0.03, 0.04]) and live["var_95"][0] == 0.055
    assert "Raises FY" in str(scripted.requests[0]) and "HLCY" not in str(scripted.requests[0])
    scripted.answer = lambda prompt: "I cannot say."
    result = finloom.evaluate(demo_store, "risk", model="har", test_from="2023-04-01", without=["graph"], **options)
    assert any(name.startswith("llm") for name in result.table["model"])
    assert f"{len(result.predictions) // 4} replies held no forecast" in result.summary()
    assert "may postdate" in result.to_html()
