import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from finloom.ingest.pull import client


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        request = SimpleNamespace(path=url.path, query=query, headers=self.headers, at=time.monotonic())
        server.requests.append(request)
        status, headers, content = 200, {}, server.pages.get(url.path)
        content = content(query) if callable(content) else content
        content = json.dumps(content) if isinstance(content, dict) else content
        content = content.encode() if isinstance(content, str) else content
        if server.faults.get(url.path):
            (status, headers), content = server.faults[url.path].pop(0), b""
        elif content is None:
            status, content = 404, b""
        elif server.sends_etags:
            headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"'}
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, content = 304, b""
        request.status = status
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def do_CONNECT(self):
        self.server.strays.append(self.path)
        self.send_error(502)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `pages` by path, after any `faults`. It is also the proxy, which refuses, so nothing can leave."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.pages, server.faults, server.requests, server.strays, server.sends_etags = {}, {}, [], [], True
        for name, value in {"https_proxy": server.url, "http_proxy": server.url, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        monkeypatch.delenv("FINLOOM_CONTACT", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
    assert server.strays == []


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(client, "INTERVAL", 0)
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
