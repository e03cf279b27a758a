"""What a worker process does: it plays Mesa chunks for its parent until that goes away."""

import faulthandler
import mmap
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import IO, Any, NamedTuple

from tactics._core.errors import TacticsError
from tactics._engines import blame, watchdog
from tactics._engines.play import play
from tactics._runner.job import Chunk, Played
from tactics._runner.parcel import unpack

TRAIL_BYTES = 1 << 14
_BEAT = 0.25  # Seconds.


class Step(NamedTuple):
    """The line of a plugin that is running."""

    seating: int
    policy: str
    moment: tuple[int, int, int]
    place: tuple[str, int]


class _Alarm:
    """Ends the process if Python stands still, as in a loop of C that never frees the GIL."""

    def __init__(self) -> None:
        self._setting: tuple[float, IO[Any]] | None = None
        self._lock = threading.Lock()
        threading.Thread(target=self._beat, args=(os.getppid(),), daemon=True).start()

    def set(self, setting: tuple[float, IO[Any]] | None) -> None:
        """After how many seconds it goes off, and where it leaves its message."""
        with self._lock:
            self._setting = setting
            self._wind()

    def _wind(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        if self._setting:
            faulthandler.dump_traceback_later(self._setting[0], exit=True, file=self._setting[1])

    def _beat(self, parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(_BEAT)
            with self._lock:
                if self._setting:
                    self._wind()
        os._exit(1)


def serve() -> None:
    # A policy's print and input must not touch the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def answer(what: Played | Exception) -> None:
        try:
            pickle.dump(what, answers)
            answers.flush()
        except OSError:
            os._exit(1)

    def give_up(error: Exception) -> None:
        answer(error)
        os._exit(1)

    watchdog.last_resort[threading.get_ident()] = give_up
    alarm = _Alarm()
    import tactics._engines.model  # noqa: F401 (Before any alarm is set.)

    while orders.peek(1):
        try:
            answer(_play(alarm, *pickle.load(orders)))
        except TacticsError as error:
            answer(error)
        except Exception:
            answer(RuntimeError(f"A worker process failed:\n{traceback.format_exc()}"))


def _play(alarm: _Alarm, parcel: bytes, trail: Path | None) -> Played:
    chunk = unpack(parcel)
    with open(trail or os.devnull, "a+b") as file:
        alarm.set((2 + watchdog.patience(chunk.job.seatings[0]), file))
        try:
            if trail is None:
                return chunk.play()
            with mmap.mmap(file.fileno(), TRAIL_BYTES) as memory:
                return _play_traced(chunk, memory)
        finally:
            alarm.set(None)


def _play_traced(chunk: Chunk, trail: mmap.mmap) -> Played:
    sys.settrace(_tracer(chunk, trail))
    try:
        for battle in chunk.battles[:1] if chunk.diceless else chunk.battles:  # Earliest first.
            for scenario in chunk.job.seatings:
                play(scenario, chunk.engine, chunk.seed, range(battle, battle + 1))
        return chunk.play()
    finally:
        sys.settrace(None)


def _tracer(chunk: Chunk, trail: mmap.mmap) -> Callable[..., Any]:
    """Writes each step of a plugin into a file, which outlives the process."""
    calls: list[FrameType] = []
    seating, policy, moment = 0, "", (0, 0, 0)

    def trace(frame: FrameType, event: str, _: object) -> Callable[..., Any] | None:
        nonlocal seating, policy, moment
        if event == "call":
            watching = watchdog.watched.get(threading.get_ident())
            if not watching or not blame.in_plugin(frame):
                return None
            if not calls:
                found = blame.culprit(watching.frames(frame), watching.scenario)
                seating = chunk.job.seatings.index(watching.scenario)
                policy, moment = found.name if found else "", blame.moment(watching.model)
            calls.append(frame)
        elif event == "return":
            calls.pop()
        step = b"\0"
        if calls:
            place = calls[-1].f_code.co_filename, calls[-1].f_lineno
            step = pickle.dumps((seating, policy, moment, place))
        trail[: len(step)] = step
        return trace

    return trace
