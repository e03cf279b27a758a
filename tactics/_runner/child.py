"""A worker process, as the thread that owns it sees it.

A shared process pool cannot say which chunk killed a worker; one process for each thread can.
"""

import contextlib
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from tactics._core.errors import TacticsError
from tactics._engines import blame, watchdog
from tactics._engines.rows import StoppedError
from tactics._runner.job import Played
from tactics._runner.parcel import unpack
from tactics._runner.worker import TRAIL_BYTES, Step

_START = "import sys; sys.path[:] = sys.argv[1:]; import tactics._runner.worker as w; w.serve()"


class _DiedError(Exception):
    """The argument is the exit status."""


class Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def play(self, parcel: bytes) -> Played:
        """If the process dies, a new one plays the chunk again, leaving a trail of where it is."""
        with contextlib.suppress(_DiedError):
            return self._ask(parcel, None)
        with tempfile.TemporaryDirectory(prefix="tactics-") as folder:
            trail = Path(folder, "trail")
            trail.write_bytes(bytes(TRAIL_BYTES))
            try:
                return self._ask(parcel, trail)
            except _DiedError as death:
                raise _cause(parcel, trail.read_bytes(), *death.args) from None

    def close(self) -> None:
        self._closed = True
        if process := self._process:
            process.kill()
            process.wait()

    def __del__(self) -> None:
        self.close()
        self._bury()

    def _ask(self, parcel: bytes, trail: Path | None) -> Played:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is the parent's to answer.
        )
        assert process.stdin and process.stdout
        try:
            if self._closed:
                raise EOFError
            pickle.dump((parcel, trail), process.stdin)
            process.stdin.flush()
            answer: Played | Exception = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self._bury()
            raise (StoppedError() if self._closed else _DiedError(status)) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _bury(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with contextlib.suppress(OSError), process:  # Closes its pipes, and waits for it.
            process.kill()
        return process.returncode


def _cause(parcel: bytes, trail: bytes, status: int) -> TacticsError:
    ending = f"signal {-status}" if status < 0 else f"exit status {status}"
    if not trail[0]:
        return TacticsError(
            f"A worker process died twice on the same battles ({ending}). Memory may have run out."
        )
    step = Step(*pickle.loads(trail))
    scenario = unpack(parcel).job.seatings[step.seating]
    policy = next((each for each in scenario.policies if each.name == step.policy), None)
    hung = len(trail) > TRAIL_BYTES  # The alarm leaves its message after the step.
    what = watchdog.never_answered(scenario) if hung else f"it ended its process ({ending})"
    return blame.failure(scenario, step.moment, policy, step.place, what)
