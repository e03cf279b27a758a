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
    """A job's result."""

    job: Job
    engine: Engine
    tally: Tally = field(default_factory=dict)


@dataclass
class _Dealer:
    """Cuts one job into chunks, sized by how long the last ones took."""

    done: Done
    seed: int
    dealt: int = 0
    size: int = 2
    diceless: bool = False

    def deal(self, width: int) -> Chunk:
        left = self.done.job.battles - self.dealt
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
    waiting = dealers[::-1]
    playing: dict[Future[Played], tuple[_Dealer, Chunk]] = {}
    while waiting or playing:
        while waiting and len(playing) <= pool.width:  # One to spare, so that no worker idles.
            dealer = waiting[-1]
            chunk = dealer.deal(pool.width)
            playing[pool.submit(chunk)] = dealer, chunk
            if dealer.dealt == dealer.done.job.battles:
                waiting.pop()
        for future in wait(playing, timeout=0.2, return_when=FIRST_COMPLETED).done:
            dealer, chunk = playing.pop(future)
            dealer.collect(chunk, future.result())
            finished += len(chunk.battles)
        if options.progress:
            options.progress(finished, total)
