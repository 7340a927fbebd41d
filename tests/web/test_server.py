import asyncio
import gc
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import weakref
from contextlib import closing
from unittest.mock import patch

import httpx
import pytest

import finloom
from finloom.web import jobs
from finloom.web.explorer import Explorer
from finloom.web.guard import Guard
from finloom.web.server import listen

TOKEN = "a-token-for-the-tests"


def test_other_sites_are_refused(serve, store):
    client = serve(store)
    own = f"http://{client.base_url.netloc.decode()}"
    for headers, status in [
        ({"Host": "localhost:9000"}, 200),
        ({"Origin": own}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
    ]:
        assert client.get("/api/span", headers=headers).status_code == status, headers


def test_a_websocket_from_another_site_is_closed():
    sent = []

    async def send(message):
        sent.append(message["type"])

    async def accept(scope, receive, send):
        await send({"type": "websocket.accept"})

    for origin in (b"http://localhost", b"http://other.example"):
        scope = {"type": "websocket", "headers": [(b"host", b"localhost"), (b"origin", origin)]}
        asyncio.run(Guard(accept, None)(scope, None, send))
    assert sent == ["websocket.accept", "websocket.close"]


def test_a_token_comes_in_a_header_or_becomes_a_cookie(serve, store):
    client = serve(store, TOKEN)
    assert client.get("/api/span").status_code == client.get("/docs?token=wrong").status_code == 401
    assert client.get("/api/span", headers={"Authorization": f"Bearer {TOKEN}", "Host": "desk"}).status_code == 200
    assert client.get("/api/span", headers={"Authorization": f"bearer {TOKEN}"}).status_code == 200
    assert client.get(f"/api/span?as_of=2020-01-01&token={TOKEN}").headers["location"] == "/api/span?as_of=2020-01-01"
    assert client.get("/api/span").status_code == 200 and TOKEN not in client.cookies.values()


def test_an_open_address_needs_a_token_and_a_busy_port_is_named():
    with pytest.raises(finloom.UsageError, match="FINLOOM_TOKEN"):
        listen("0.0.0.0", 0, None)
    with pytest.raises(finloom.UsageError, match="at least 16"):
        listen("127.0.0.1", 0, "")
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(finloom.InputError, match="another program"):
        listen("127.0.0.1", busy.getsockname()[1], None)


def test_the_command_serves_while_another_process_ingests(store, write):
    command = [sys.executable, "-m", "finloom", "serve", "--port", "0", "--store", store.database.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            paths = [
                write(f"{n}.csv", f"subject,relation,object,date\nMill,owns,Farm {n},2020-01-06\n") for n in range(3)
            ]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                ingest = threading.Thread(target=lambda: [store.ingest(path) for path in paths])
                ingest.start()
                totals = []
                while ingest.is_alive():
                    totals.append(client.get("/api/facts").json()["total"])
                assert totals == sorted(totals) and client.get("/api/facts").json()["total"] == 3
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read() and server.wait() == 0


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no hang-up")
def test_a_hang_up_during_a_forecast_leaves_no_files(demo_store, tmp_path):
    command = [sys.executable, "-m", "finloom", "serve", "--port", "0", "--store", demo_store.database.path]
    settings = {"env": os.environ | {"TMPDIR": str(tmp_path)}, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL), **settings
    ) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            httpx.get(f"{address}/api/forecasts/revenue", trust_env=False, timeout=60)
            assert list(tmp_path.glob("finloom-*"))
        finally:
            server.send_signal(signal.SIGHUP)
        assert server.wait() == 0 and not list(tmp_path.glob("finloom-*"))


def test_a_slow_answer_is_pending_then_kept_until_the_store_changes(monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE", 0.01)
    queue, may_end, runs = jobs.Jobs(kept=2), threading.Event(), []

    def work():
        may_end.wait()
        runs.append(None)
        return len(runs)

    with pytest.raises(jobs.Pending):
        queue.answer("question", 1, work)
    monkeypatch.setattr(jobs, "PATIENCE", 60)
    may_end.set()
    assert [queue.answer("question", stamp, work) for stamp in (2, 2, 2)] == [1, 2, 2]


def test_kept_answers_keep_no_old_copy_of_the_store(store, write, request):
    gc.disable()  # the command collects cycles only rarely
    request.addfinalizer(gc.enable)
    header = "subject,relation,object,date\n"
    store.ingest(write("a.csv", header + "Mill,owns,Farm,2020-01-06\n"))
    with closing(Explorer(store)) as explorer, patch.object(jobs, "PATIENCE", 60):
        explorer.mirror.settled.wait()
        with explorer.mirror.current().lend(prepared=True) as workspace:
            old = [weakref.ref(explorer.mirror.current()), weakref.ref(workspace)]
        del workspace
        assert len(explorer.paths("Mill", "Farm")) == explorer.info()["counts"]["facts"] == 1
        store.ingest(write("b.csv", header + "Mill,owns,Shop,2020-01-06\n"))
        assert explorer.mirror.copied() and [each() for each in old] == [None, None]
