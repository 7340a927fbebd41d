import threading
from contextlib import ExitStack

import httpx
import pytest

from finloom.web.explorer import Explorer
from finloom.web.server import listen, server


def _serving():
    with ExitStack() as stack:

        def serve(store, token=None):
            """Start a real server on a free port, and return a client of it."""
            listener = stack.enter_context(listen("127.0.0.1", 0, token))
            listener.listen()
            running = server(Explorer(store), token)
            thread = threading.Thread(target=running.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, running, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=60))

        yield serve


serve = pytest.fixture(_serving, name="serve")
serve_module = pytest.fixture(_serving, name="serve_module", scope="module")
