"""A progress bar on standard error, shown only to a terminal and only once the work proves long."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

_AFTER_SECONDS = 0.7


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar: Any = Progress(console=Console(stderr=True), transient=True)
    task, start = bar.add_task("Playing battles"), time.monotonic()

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() - start > _AFTER_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
