"""Intervals that hold however often they are looked at, so that a run may stop on them.

To test whether a bounded figure's mean is above m, bet a fixed share of a purse on each sample
being above m. If it is not, the purse cannot be expected to grow, and the chance that it ever
reaches 1 / alpha times its start is at most alpha (Ville's inequality). Nothing is assumed of the
figure but its bounds.
"""

import math

from tactics._runner.tally import Counts
from tactics._studies.statistics import Estimate, Interval

_STAKES = [0.8 / 2**halvings for halvings in range(18)]
"""The purse is split among these shares: large ones find a wide gap soon, small ones a fine one."""

_BETS = [(stake, -math.log1p(-stake) - stake) for stake in _STAKES]
"""Each stake s with a cost c such that log(1 + s x) >= s x - c x x wherever x >= -1 (Fan, Grama and
Liu's inequality). So a floor under the purse follows from the tally's sum and sum of squares."""


def anytime_interval(counts: Counts, bounds: Interval, confidence: float) -> Interval:
    """An interval for the mean of a figure that stays within `bounds`, at every count at once."""
    estimate = Estimate.of(counts)
    n = estimate.samples
    spread, needed = estimate.variance * (n - 1), 2 / (1 - confidence)
    low, high = bounds
    return (
        estimate.mean - _reach(n, spread, estimate.mean - low, needed),
        estimate.mean + _reach(n, spread, high - estimate.mean, needed),
    )


def _reach(n: int, spread: float, room: float, needed: float) -> float:
    """How far from the sample's mean, towards a bound `room` away, the true mean may be.

    The purse only grows as m moves towards the bound, so any m that is ruled out is a sound end.
    """
    near, far = 0.0, max(0.0, room)
    while far - near > 1e-4 * far and far > 1e-12:
        gap = (near + far) / 2
        worst = room - gap  # The most that one sample can fall short of m.
        gain, squares = n * gap / worst, n * (spread + gap * gap) / (worst * worst)
        purses = (math.exp(min(600, stake * gain - cost * squares)) for stake, cost in _BETS)
        if sum(purses) / len(_BETS) >= needed:
            far = gap
        else:
            near = gap
    return far
