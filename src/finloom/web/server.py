"""Listen on an address, and serve."""

import errno
import os
import socket
from ipaddress import ip_address

import uvicorn

from finloom.schema.errors import InputError, UsageError
from finloom.web.app import create_app
from finloom.web.explorer import Explorer

SHORTEST_TOKEN = 16


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """A socket that is bound, and that the server will open to requests. Port 0 is any free one."""
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise UsageError(f"--host takes an IP address, such as 127.0.0.1, not {host!r}.") from None
    if token is not None and (len(token) < SHORTEST_TOKEN or not token.isascii()):
        raise UsageError(f"A token has at least {SHORTEST_TOKEN} ASCII characters. `openssl rand -hex 16` makes one.")
    if not address.is_loopback and token is None:
        raise UsageError(f"At {host}, other machines could read and correct the store. Set FINLOOM_TOKEN or --token.")
    listener = socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET)
    try:
        # As in socket.create_server, which would listen already. On Windows this option would share a port in use.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind((str(address), port))
    except OSError as error:
        listener.close()
        why = "another program uses that port" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on {host} at port {port}: {why}. Choose another --port.") from None
    # Without it, the body of each answer waits 40 ms for the client to acknowledge the head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def server(explorer: Explorer, token: str | None) -> uvicorn.Server:
    """It keeps no log of requests, as one may hold the token."""
    app = create_app(explorer, token)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, timeout_graceful_shutdown=3)
    )
