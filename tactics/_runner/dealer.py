"""Cuts one job into chunks, and adds up what comes back."""

from dataclasses import dataclass, field

from tactics._core.errors import PluginError
from tactics._runner.job import MOST_ROWS, Chunk, Done, Played
from tactics._runner.session import Ledger
from tactics._runner.tally import battles_in, merged

_MOST_AHEAD = 4  # Chunks a worker that may wait for a slower one before them.


@dataclass(eq=False)
class Dealer:
    """Chunks are added in order, so the tally is always of the job's first so many battles."""

    done: Done
    number: int
    seed: int
    ledger: Ledger | None
    failure: PluginError | None = None  # That of its earliest battle to fail.
    over: bool = False
    _dealt: int = 0
    _end: int = 0  # No battle from here on is dealt until all before it have been looked at.
    _size: int = 2
    _diceless: bool = False
    _failing: bool = False
    _ahead: dict[int, tuple[Chunk, Played | PluginError]] = field(default_factory=dict)

    def can_deal(self, width: int) -> bool:
        stopped = self.over or self._failing or len(self._ahead) > _MOST_AHEAD * width
        return self._dealt < self._end and not stopped

    def deal(self, width: int) -> Chunk:
        left, with_rows = self._end - self._dealt, bool(self.ledger and self.ledger.per_battle)
        size = left if self._diceless else min(self._size, max(left // width, self._size // 8, 2))
        size = min(size, left, MOST_ROWS if with_rows else left)
        self._dealt += size
        battles = range(self._dealt - size, self._dealt)
        return Chunk(self.done.job, self.done.engine, self.seed, battles, self._diceless, with_rows)

    def pace(self, chunk: Chunk, played: Played, seconds: float) -> None:
        """Size the next chunks to take about so many seconds."""
        self._diceless |= played.diceless
        fitting = int(len(chunk.battles) * seconds / max(played.seconds, 1e-6))
        self._size = max(1, min(fitting, 64 * len(chunk.battles)))

    def collect(self, chunk: Chunk, answer: Played | PluginError) -> None:
        self._ahead[chunk.battles.start] = chunk, answer
        self._failing |= isinstance(answer, PluginError)
        while self.done.battles in self._ahead:
            chunk, answer = self._ahead.pop(self.done.battles)
            if isinstance(answer, PluginError):
                self.failure = answer
                return
            self.done.tally = tally = merged(self.done.tally, answer.tally)
            if self.ledger:
                self.ledger.note(chunk, answer, tally, whole=chunk.battles.stop == self._end)
        self.advance()

    def advance(self) -> None:
        """If a look is due, end the job or open its next battles, less those already stored."""
        job, done = self.done.job, self.done
        while done.battles == self._end and not self.over:
            if self._end == job.battles or (self._end and job.enough and job.enough(done.tally)):
                self.over = True
                return
            self._end = job.next_look(self._end)
            if self.ledger:
                done.tally = max(done.tally, self.ledger.recall(job, self._end), key=battles_in)
            self._dealt = done.battles

    def drop(self, why: PluginError) -> None:
        self.done.dropped, self.done.tally = why, {}
        self.over, self.failure = True, None
        self._ahead.clear()
