"""`finloom serve`."""

import signal
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE
from finloom.cli.output import note

LONGEST_WAIT = 15  # seconds; then it serves, more slowly until it is prepared


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on. One that others can reach needs a token.")] = (
        "127.0.0.1"
    ),
    token: Annotated[str | None, Option(envvar="FINLOOM_TOKEN", help="A secret that every request must have.")] = None,
    reports: Annotated[
        Path | None,
        Option(metavar="DIR", exists=True, file_okay=False, help="The folder of saved reports. Default: the store's."),
    ] = None,
    store: options.StorePath = DEFAULT_STORE,
) -> None:
    """Serve the explorer and the JSON API, until Ctrl-C."""
    from finloom.web.explorer import Explorer
    from finloom.web.server import listen, server

    # Closing the terminal ends it as tidily as Ctrl-C, unless it runs under nohup.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    opened = finloom.open(store, create=False)
    with (
        listen(host, port, token) as listener,
        closing(Explorer(opened, reports)) as explorer,
        suppress(KeyboardInterrupt),
    ):
        running = server(explorer, token)
        if not explorer.mirror.settled.wait(1):
            note(f"Preparing {store} for quick answers.")
            explorer.mirror.settled.wait(LONGEST_WAIT)
        listener.listen()
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        note(f"Serving {store} at {address}/{'?token=TOKEN' * bool(token)} and its API at {address}/docs.")
        running.run([listener])
