"""Plays jobs to the end, a chunk at a time."""

import contextlib
import signal
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from tactics._core.errors import PluginError, notices
from tactics._engines.choice import choose_engine
from tactics._engines.play import kernel_of
from tactics._runner.dealer import Dealer
from tactics._runner.job import Chunk, Done, Job, Played
from tactics._runner.options import Options
from tactics._runner.session import Session, current, session

__all__ = ["Done", "run_jobs"]

_TURN_SECONDS = 1.0  # Long jobs take turns, so that an interrupted run knows something of each.


def run_jobs(jobs: Sequence[Job], options: Options) -> list[Done]:
    """Play the jobs, in the session of the study under way."""
    under_way = current.get()
    with contextlib.nullcontext(under_way) if under_way else session(options) as joined:
        if joined.ledger:
            joined.ledger.admit(jobs, options.seed)
        joined.latest = results = [Done(job, "mesa") for job in jobs]
        try:
            _Run(results, options, joined).play()
        finally:
            if joined.ledger:
                joined.ledger.save(at_once=True)
        if joined.ledger:
            joined.ledger.count(results)
    return results


class _Run:
    def __init__(self, results: list[Done], options: Options, session: Session) -> None:
        self.options, self.session = options, session
        self.dealers = [
            Dealer(done, number, options.seed, session.ledger)
            for number, done in enumerate(results)
        ]
        self.open = deque(self.dealers)  # From the first that is not over, in order.
        self.turns: OrderedDict[Dealer, None] = OrderedDict()  # Those with battles to deal.
        self.playing: dict[Future[Played], tuple[Dealer, Chunk]] = {}
        self.answers: SimpleQueue[Future[Played]] = SimpleQueue()
        self.failing: set[Dealer] = set()
        self.turn_ends = time.monotonic() + _TURN_SECONDS
        self.reported = 0.0

    def play(self) -> None:
        for policy in self.session.failed:
            self.drop(policy)
        with _noting_interrupts() as interrupted:
            for dealer in self.dealers:
                self.prepare(dealer)
                if interrupted:
                    raise KeyboardInterrupt
        while self.settle():
            self.deal()
            with contextlib.suppress(Empty):
                self.collect(self.answers.get(timeout=0.2))
            if self.session.ledger:
                self.session.ledger.save()
            if time.monotonic() > self.reported + 0.05:
                self.report()
        self.report()

    def prepare(self, dealer: Dealer) -> None:
        """Choose a job's engine, and take up what is stored of it."""
        job, options = dealer.done.job, self.options
        if dealer.over:
            return
        try:
            engines = [choose_engine(s, options.engine, self.session.told) for s in job.seatings]
            dealer.done.engine = "mesa" if "mesa" in engines else "compiled"
            dealer.advance()
            if dealer.done.engine == "compiled" and not dealer.over and options.cluster is None:
                for scenario in job.seatings:
                    kernel_of(scenario)  # Compiles here, where Ctrl-C can reach it.
            self.turns[dealer] = None
        except PluginError as error:
            dealer.failure = error
            self.fail(dealer, error)

    def deal(self) -> None:
        pool = self.session.pool
        width = pool.width
        while len(self.playing) < width + pool.spare and (dealer := self.next_dealer(width)):
            chunk = dealer.deal(width)
            future = pool.submit(chunk)
            self.playing[future] = dealer, chunk
            future.add_done_callback(self.answers.put)

    def next_dealer(self, width: int) -> Dealer | None:
        if self.turns and time.monotonic() > self.turn_ends:
            self.turn_ends = time.monotonic() + _TURN_SECONDS
            self.turns.move_to_end(next(iter(self.turns)))
        # A failure is settled once the jobs before it are, and may make those after it needless.
        last = min((each.number for each in self.failing), default=len(self.dealers))
        while dealer := next((each for each in self.turns if each.number < last), None):
            if dealer.can_deal(width):
                return dealer
            del self.turns[dealer]
        return None

    def collect(self, future: Future[Played]) -> None:
        dealer, chunk = self.playing.pop(future)
        if dealer.over or dealer.failure:
            return
        answer: Played | PluginError
        try:
            answer = self.session.pool.result(future)
            dealer.pace(chunk, answer, self.session.pool.chunk_seconds)
        except PluginError as error:
            answer = error
        dealer.collect(chunk, answer)
        if dealer not in self.turns:  # First, while the threads still have its kernels.
            self.turns[dealer] = None
            self.turns.move_to_end(dealer, last=False)
        if dealer.failure:
            self.fail(dealer, dealer.failure)

    def fail(self, dealer: Dealer, error: PluginError) -> None:
        if not (self.options.keep_going and dealer.done.job.has(error.policy)):
            raise error
        self.failing.add(dealer)

    def settle(self) -> bool:
        """Judge failures in the jobs' order, not in that of their coming. True if work remains."""
        while self.open:
            first = self.open[0]
            if error := first.failure:
                self.session.failed[error.policy] = error
                self.drop(error.policy)
                if not all(each.done.dropped for each in self.dealers):
                    notices.warning(f"Policy {error.policy!r} failed. The others play on.")
            if not first.over:
                return True
            self.open.popleft()
        return False

    def drop(self, policy: str) -> None:
        for dealer in self.dealers:
            if not dealer.done.dropped and dealer.done.job.has(policy):
                dealer.drop(self.session.failed[policy])
                self.failing.discard(dealer)

    def report(self) -> None:
        if self.options.progress:
            played = [each.done.battles for each in self.dealers]
            left = (
                each.done.job.battles - count
                for each, count in zip(self.dealers, played, strict=True)
                if not each.over
            )
            self.options.progress(sum(played), sum(played) + sum(left))
        self.reported = time.monotonic() + len(self.dealers) * 2e-5  # Many jobs take long to add.


@contextlib.contextmanager
def _noting_interrupts() -> Iterator[list[bool]]:
    """The compiler calls back into Python, and a Ctrl-C that lands there is swallowed."""
    seen: list[bool] = []

    def note(*_: object) -> None:
        seen.append(True)
        raise KeyboardInterrupt

    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield seen
        return
    signal.signal(signal.SIGINT, note)
    try:
        yield seen
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
