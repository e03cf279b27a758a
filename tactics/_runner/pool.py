"""Where chunks are played: threads for compiled code, which frees the GIL; processes for Mesa."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

from tactics._engines.rows import Watch
from tactics._runner.job import Chunk, Played
from tactics._scenario import plugins

_WORTH_PROCESSES = 1.0  # Seconds of Mesa work: about what starting them costs.


class Pool(Protocol):
    width: int
    """How many chunks it plays at once."""

    def submit(self, chunk: Chunk) -> Future[Played]: ...

    def close(self) -> None:
        """Stop all work, and wait for none."""


class LocalPool:
    def __init__(self, width: int) -> None:
        self.width = width
        self._threads = ThreadPoolExecutor(width, "tactics")
        self._watches: dict[Future[Played], Watch] = {}
        self._processes: Any = None
        self._mesa_since: float | None = None

    def submit(self, chunk: Chunk) -> Future[Played]:
        if chunk.engine == "mesa" and self.width > 1:
            self._mesa_since = self._mesa_since or time.monotonic()
            if time.monotonic() - self._mesa_since > _WORTH_PROCESSES and (packed := pack(chunk)):
                sent: Future[Played] = self._process_pool().submit(play_packed, packed)
                return sent
        watch = Watch()
        future = self._threads.submit(chunk.play, watch)
        self._watches[future] = watch
        future.add_done_callback(self._watches.pop)
        return future

    def close(self) -> None:
        for watch in list(self._watches.values()):
            watch.call_off()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._processes:
            self._processes.shutdown(kill_workers=True)

    def _process_pool(self) -> Any:
        if not self._processes:
            # Unlike multiprocessing, it needs no `if __name__ == "__main__"` in a script.
            import loky

            self._processes = loky.ProcessPoolExecutor(self.width, initializer=_quieten)
        return self._processes


def _quieten() -> None:
    import signal
    import sys

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    sys.stdout = sys.stderr  # A policy's print must not land in the results.


def pack(chunk: Chunk) -> bytes | None:
    """A chunk with its plugins' code inside, or None if something in a plugin cannot travel."""
    import sys

    import cloudpickle

    for plugin in plugins.loaded.values():
        for module in filter(None, map(sys.modules.get, plugin.modules)):
            cloudpickle.register_pickle_by_value(module)
    try:
        packed: bytes = cloudpickle.dumps(chunk)
    except Exception:  # Pickling fails with many classes of error.
        return None
    return packed


def play_packed(packed: bytes) -> Played:
    import pickle

    chunk: Chunk = pickle.loads(packed)
    return chunk.play()
