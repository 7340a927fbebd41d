"""However an ingest ends, the store opens, and running it again gives the facts of a clean run."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

import finloom
from finloom.api.demo import FIRST_DAY, SAMPLE
from finloom.ingest import pool, stream
from tests.stores import assert_same

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
FILES = [SAMPLE / name for name in ("companies.csv", "posts.jsonl", "call.jsonl", "statements.csv")]
KILLS = 50
# Small batches, so that there are many commits to interrupt.
COMMAND = """
import signal, finloom.cli.main, finloom.ingest.pool, finloom.ingest.stream
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would ignore it
finloom.ingest.pool.TASK = finloom.ingest.stream.TASK = 300
finloom.cli.main.main()
"""


def ingest(path):
    pool.TASK = stream.TASK = 150
    finloom.open(path).ingest(*FILES, known_at=FIRST_DAY, workers=1)


def texts_in(path):
    return finloom.open(path).sql("SELECT count(DISTINCT text) FROM documents").iloc[0, 0]


def start(path, *before):
    arguments = ["ingest", SAMPLE, "--known-at", FIRST_DAY, "--store", path, "--workers", "2"]
    command = [sys.executable, "-c", "\n".join([*before, COMMAND]), *arguments]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for_a_commit(running, path):
    while not (path.exists() and texts_in(path)):
        assert running.poll() is None, running.stderr.read()
        time.sleep(0.05)


def finish(path, clean, monkeypatch, files=(SAMPLE,)):
    """Ingest again, and check that only the missing texts are read. Returns their number."""
    missing, read, read_texts = texts_in(clean.database.path) - texts_in(path), [], pool.read_texts
    with monkeypatch.context() as patch:
        patch.setattr(pool, "read_texts", lambda texts, settings: read.extend(texts) or read_texts(texts, settings))
        finloom.open(path).ingest(*files, known_at=FIRST_DAY, workers=1)
    assert len(read) == missing
    assert_same(finloom.open(path), clean)
    return missing


def test_killed_at_fifty_random_moments(tmp_path, store, monkeypatch):
    # Forked from a process that has done the imports, so that the moments fall in the work and not in start-up.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["finloom.api.store", "finloom.ingest.ingest", "exchange_calendars", "pytest"])

    def attempt(path, seconds):
        process = processes.Process(target=ingest, args=[path])
        process.start()
        started = time.monotonic()
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        return process.exitcode != 0, time.monotonic() - started

    whole, moments, kills, left = attempt(store.database.path, None)[1], random.Random(0), 0, []
    while kills < KILLS:
        path = tmp_path / f"{len(left)}.finloom"
        for _ in range(5):
            kills += attempt(path, moments.uniform(0, 0.6 * whole))[0]
            assert not path.exists() or texts_in(path) >= 0
        left.append(finish(path, store, monkeypatch, FILES))
    assert any(0 < missing < texts_in(store.database.path) for missing in left)


def test_ctrl_c_stops_quietly_and_keeps_what_was_done(tmp_path, demo_store, monkeypatch):
    running = start(path := tmp_path / "a.finloom")
    wait_for_a_commit(running, path)
    os.killpg(running.pid, signal.SIGINT)
    notes = running.communicate()[1]
    assert running.returncode == 130 and "Traceback" not in notes, notes
    assert finish(path, demo_store, monkeypatch)


def test_readers_do_not_outlive_a_killed_ingest(tmp_path):
    running = start(path := tmp_path / "a.finloom")
    wait_for_a_commit(running, path)
    family = running.children(recursive=True)
    running.kill()
    running.communicate(timeout=30)  # they hold its output open
    assert len(family) >= 2


@pytest.mark.parametrize("room", [100_000, 1_500_000])
def test_out_of_disk(tmp_path, demo_store, monkeypatch, room):
    running = start(
        path := tmp_path / "a.finloom", f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    )
    notes = running.communicate()[1]
    assert running.returncode == 1
    assert "File too large" in notes and "Traceback" not in notes
    assert finish(path, demo_store, monkeypatch)
