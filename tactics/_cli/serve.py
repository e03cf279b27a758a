"""The `serve` command."""

import json
import sys
import threading
from typing import Annotated

from typer import Option

from tactics._cli.flags import Changes, ScenarioArgument, command


@command
def serve(
    changes: Changes,
    scenario: ScenarioArgument = "skirmish",
    port: Annotated[
        int, Option("--port", metavar="P", min=0, max=65535, help="0 finds a free one.")
    ] = 8765,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the address as JSON.")] = False,
) -> None:
    """Watch battles, and explore their odds, in the browser.

    \b
    Examples:
      tactics serve
      tactics serve risk -a 12 -d 8
      tactics serve mine.toml --plugin mine.py
    """
    import webbrowser

    from tactics._viewer import server

    def announce(url: str) -> None:
        line = json.dumps({"url": url}) if as_json else f"Tactics is at {url} (Ctrl-C stops it)."
        print(line, file=sys.__stdout__, flush=True)
        if not no_open:  # On a thread, since a browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    server.serve(changes.load(scenario), host, port, announce)
