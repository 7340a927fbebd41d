import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.api.demo import FIRST_DAY, SAMPLE
from finloom.cluster.connection import connect
from finloom.forecast.spread import spread
from tests.manual import commands, invoke
from tests.stores import assert_same

LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token"}


@pytest.fixture(scope="module")
def nodes():
    """The process that runs the cluster, which this one has joined as a user's program might."""
    # Not pytest's folder, whose path is too long for a socket.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name, value in (LOOPBACK | {"RAY_AUTH_TOKEN": secrets.token_hex(), "RAY_TMPDIR": folder}).items():
            patch.setenv(name, value)
        command = [sys.executable, Path(__file__).with_name("two_nodes.py")]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as running:
            running.address = running.stdout.readline().strip()
            assert running.address.startswith("127.0.0.1:")
            with connect(running.address) as running.cluster:
                yield running


def readers(nodes):
    """The cluster's processes that have loaded the reader's runtime."""
    family = psutil.Process(nodes.pid).children(recursive=True)
    alive = [process for process in family if process.name().startswith("ray::") and process.status() != "zombie"]
    return [process for process in alive if any("onnxruntime" in area.path for area in process.memory_maps())]


def test_the_command_gives_the_local_facts(nodes, run, tmp_path, demo_store):
    assert nodes.cluster.cores == 2
    done = run("ingest", SAMPLE, "--known-at", FIRST_DAY, "--cluster", nodes.address)
    assert done.stdout.startswith("Added")
    assert_same(finloom.open(tmp_path / "market.finloom"), demo_store)


@pytest.mark.parametrize(
    ("task", "start"),
    [
        ("ranking", "2023-03-20"),
        ("revenue", "2022-10-01"),
        ("risk", "2023-01-01"),
        ("stance", "2023-01-01"),
        ("links", "2023-06-01"),
    ],
)
def test_folds_give_the_local_forecasts(nodes, demo_store, task, start):
    there = finloom.evaluate(demo_store, task, test_from=start, cluster=nodes.address)
    here = finloom.evaluate(demo_store, task, test_from=start)
    assert_frame_equal(there.predictions, here.predictions)
    assert there.summary() == here.summary()


def test_the_manuals_commands(nodes, demo_store, tmp_path, monkeypatch):
    shutil.copy(demo_store.database.path, tmp_path / "market.finloom")
    shutil.copytree(SAMPLE, tmp_path / "news", ignore=shutil.ignore_patterns("*.csv*"))
    monkeypatch.chdir(tmp_path)
    for arguments in commands("--cluster"):
        arguments[arguments.index("--cluster") + 1] = nodes.address
        invoke(arguments)


def test_a_models_error_comes_back_as_it_would_locally(nodes, demo_store):
    class Failing:
        def fit(self, cases):
            raise ValueError(f"in process {os.getpid()}")

        def predict(self, cases): ...

    with pytest.raises(finloom.InputError, match=r"^The model Failing failed: ValueError: in process") as raised:
        finloom.evaluate(demo_store, "ranking", model=Failing(), test_from="2022-10-10", cluster=nodes.address)
    assert not str(raised.value).endswith(f" {os.getpid()}")


def test_a_node_does_not_read_another_file_at_the_stores_path(nodes, store, demo_store):
    class Replacing:
        def map(self, function, items):
            shutil.copy(demo_store.database.path, store.database.path)
            return nodes.cluster.map(function, items)

    def count(_):
        return len(store.facts())

    assert list(spread(nodes.cluster, store.database, count, [0])) == [0]
    with pytest.raises(finloom.FinloomError, match="shared disk"):
        list(spread(Replacing(), store.database, count, [0]))


def test_a_node_with_another_build_is_refused(nodes, monkeypatch):
    monkeypatch.setattr("finloom.cluster.connection.code_digest", lambda: b"other")
    with pytest.raises(finloom.FinloomError, match="another build of Finloom"):
        list(nodes.cluster.map(abs, [1]))


def test_killing_workers_and_then_a_node_changes_no_fact(nodes, store, demo_store, monkeypatch):
    monkeypatch.setattr("finloom.ingest.pool.TASK", 500)
    monkeypatch.setattr("finloom.ingest.stream.TASK", 500)
    killed, batches = [], []

    def sabotage(*_):
        """The next batch is being read at this moment."""
        batches.append(None)
        if len(batches) == 1:
            killed.extend(readers(nodes))
            for process in killed:
                process.kill()
        elif len(batches) == 3:
            print(file=nodes.stdin, flush=True)

    store.ingest(SAMPLE, known_at=FIRST_DAY, cluster=nodes.address, progress=sabotage)
    assert killed and len(batches) > 4
    assert_same(store, demo_store)


@pytest.mark.parametrize("address", ["local", "head", "head:port", ""])
def test_an_address_needs_a_port(store, address):
    with pytest.raises(finloom.UsageError, match="HOST:PORT"):
        store.ingest(SAMPLE, cluster=address)


def test_an_address_where_nothing_listens_is_refused_at_once(store):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(finloom.FinloomError, match="No cluster answers"):
            store.ingest(SAMPLE, cluster=f"127.0.0.1:{ours.getsockname()[1]}")
