"""Long work, on a thread of its own, with progress and a way to cancel it."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import solara
from markupsafe import Markup

from tactics._core.errors import TacticsError, notices
from tactics._engines.rows import StoppedError
from tactics._report.markup import tag
from tactics._runner.options import RunOptions, cores
from tactics._viewer.widgets import Html

Progress = Callable[[int, int], None]
Task = Callable[[Progress], Any]

_REPORT_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Work:
    """How far a task has got."""

    busy: bool = False
    done: int = 0
    total: int = 0
    value: Any = None
    error: str = ""


def run_options(seed: int, progress: Progress) -> RunOptions:
    return {"seed": seed, "progress": progress, "jobs": max(1, cores() - 1)}  # One for the page.


def use_work(task: Task | None, depends_on: Sequence[object]) -> Work:
    """Run `task(progress)` whenever a dependency changes, calling off the run before it."""
    run: threading.Event = solara.use_memo(threading.Event, list(depends_on))
    (owner, work), set_state = solara.use_state((run, Work(busy=bool(task))))

    def report(work: Work) -> None:
        if not run.is_set():
            set_state((run, work))

    def start() -> Callable[[], None]:
        if task:
            threading.Thread(target=_perform, args=(task, run, report), daemon=True).start()
        return run.set

    solara.use_effect(start, [run])
    return work if owner is run else Work(busy=bool(task))


def _perform(task: Task, called_off: threading.Event, report: Callable[[Work], None]) -> None:
    reported = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal reported
        if called_off.is_set():
            raise StoppedError
        if time.monotonic() - reported > _REPORT_SECONDS:
            report(Work(True, done, total))
            reported = time.monotonic()

    try:
        report(Work(value=task(progress)))
    except StoppedError:
        pass
    except TacticsError as error:
        report(Work(error=str(error)))
    except Exception as error:  # Or the page would wait for ever.
        notices.exception(f"The page's work failed: {error!r}")
        report(Work(error=f"This failed: {error!r}"))


def Status(work: Work, on_cancel: Callable[[], None] | None = None) -> Any:
    """A progress bar and a cancel button while there is work, or what went wrong."""
    if not work.busy:
        return Html(tag("p.notice", work.error, role="alert") if work.error else Markup())
    share = work.done / work.total if work.total else None
    return Html(
        tag(
            "div.status",
            tag("span", "Getting ready…" if share is None else f"{share:.0%} played"),
            tag("progress", value=share),
            tag("button.plain", "Cancel", data_pick="cancel") if on_cancel else None,
        ),
        on_pick=lambda _: on_cancel() if on_cancel else None,
    )
