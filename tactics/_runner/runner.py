"""Plays jobs to the end, a chunk at a time."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from dataclasses import dataclass, field

from tactics._core.errors import PluginError
from tactics._engines.choice import choose_engine
from tactics._engines.play import Engine, kernel_of
from tactics._runner.job import Chunk, Job, Played
from tactics._runner.options import Options
from tactics._runner.pool import LocalPool, Pool
from tactics._runner.tally import Tally, merge

_CHUNK_SECONDS = 0.1
_LARGEST_CHUNK = 1 << 17  # Bounds the memory that a chunk's rows take.


@dataclass
class Done:
    """A job's result. Under `keep_going`, one with a failed policy is `dropped`, with no tally."""

    job: Job
    engine: Engine
    tally: Tally = field(default_factory=dict)
    dropped: PluginError | None = None

    @property
    def battles(self) -> int:
        """How many were played: fewer than the job's, if it had enough."""
        return self.tally["0.outcome"].battles if self.tally else 0


@dataclass
class _Dealer:
    """Cuts one job into chunks, sized by how long the last ones took."""

    done: Done
    seed: int
    dealt: int = 0
    size: int = 2
    diceless: bool = False
    end: int = 0  # No battle from here on is dealt until all before it have been looked at.

    def deal(self, width: int) -> Chunk:
        left = self.end - self.dealt
        size = (
            left if self.diceless else min(self.size, max(left // width, self.size // 8, 2), left)
        )
        self.dealt += size
        battles = range(self.dealt - size, self.dealt)
        return Chunk(self.done.job, self.done.engine, self.seed, battles, self.diceless)

    def collect(self, chunk: Chunk, played: Played) -> None:
        merge(self.done.tally, played.tally)
        self.diceless |= played.diceless
        fitting = int(len(chunk.battles) * _CHUNK_SECONDS / max(played.seconds, 1e-6))
        self.size = max(1, min(fitting, 64 * len(chunk.battles), _LARGEST_CHUNK))

    def goes_on(self) -> bool:
        """Look at the tally if that is due, and say whether it has opened more battles."""
        job = self.done.job
        if self.done.battles < self.end or self.end == job.battles:
            return False
        if self.end and job.enough and job.enough(self.done.tally):
            return False
        self.end = job.next_look(self.end)
        return True


def run_jobs(jobs: Sequence[Job], options: Options) -> list[Done]:
    told: set[str] = set()
    results = [Done(job, _engine(job, options, told)) for job in jobs]
    with closing(LocalPool(options.jobs)) as pool:
        try:
            _play_all([_Dealer(done, options.seed) for done in results], pool, options)
        except BrokenExecutor as error:
            raise PluginError(
                "A worker process died: a plugin ended it, or memory ran out."
            ) from error
    return results


def _engine(job: Job, options: Options, told: set[str]) -> Engine:
    if "mesa" in [choose_engine(each, options.engine, told) for each in job.seatings]:
        return "mesa"
    for scenario in job.seatings:
        kernel_of(scenario)  # Compiles here, where Ctrl-C can reach it.
    return "compiled"


def _play_all(dealers: list[_Dealer], pool: Pool, options: Options) -> None:
    total, finished = sum(dealer.done.job.battles for dealer in dealers), 0
    waiting = [dealer for dealer in reversed(dealers) if dealer.goes_on()]
    playing: dict[Future[Played], tuple[_Dealer, Chunk]] = {}
    while waiting or playing:
        while waiting and len(playing) <= pool.width:  # One to spare, so that no worker idles.
            dealer = waiting[-1]
            chunk = dealer.deal(pool.width)
            playing[pool.submit(chunk)] = dealer, chunk
            if dealer.dealt == dealer.end:
                waiting.pop()
        for future in wait(playing, timeout=0.2, return_when=FIRST_COMPLETED).done:
            dealer, chunk = playing.pop(future)
            dealer.collect(chunk, future.result())
            finished += len(chunk.battles)
            if dealer.goes_on():
                waiting.append(dealer)
            elif dealer.done.battles == dealer.end:
                total -= dealer.done.job.battles - dealer.end
        if options.progress:
            options.progress(finished, total)
