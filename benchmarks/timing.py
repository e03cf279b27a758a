"""How a row is timed."""

import time
from typing import NamedTuple

TRIES = 9


class Row(NamedTuple):
    """Our seconds and theirs. The target bounds ours / theirs, or with `faster`, theirs / ours."""

    work: str
    against: str
    ours: float
    theirs: float
    target: float
    faster: bool = False

    def __str__(self):
        ratio = self.theirs / self.ours if self.faster else self.ours / self.theirs
        met = ratio >= self.target if self.faster else ratio <= self.target
        result = (
            f"{float(f'{ratio:.3g}'):,g} times faster"
            if self.faster
            else f"{ratio:.2f} times its time"
        )
        target = f"{'at least' if self.faster else 'at most'} {self.target:g}"
        times = f"{_shown(self.ours)} : {_shown(self.theirs)}"
        cells = self.work, self.against, times, result, target + ("" if met else " (missed)")
        return f"| {' | '.join(cells)} |"


def _shown(seconds):
    unit, scale = next(
        pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)) if seconds >= pair[1]
    )
    return f"{seconds / scale:.3g} {unit}"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turn(*timers, tries=TRIES):
    """The least that each timer reports. They take turns, so that a busy moment spares none."""
    return [
        min(times)
        for times in zip(*([timer() for timer in timers] for _ in range(tries)), strict=True)
    ]


def race(*works, tries=TRIES):
    return in_turn(*(lambda work=work: seconds(work) for work in works), tries=tries)
