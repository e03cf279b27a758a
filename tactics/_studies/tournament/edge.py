"""A policy's edge in units: how many more its opponent needs to draw level."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tactics._core.errors import InputError
from tactics._runner.job import Job
from tactics._runner.options import Options
from tactics._runner.runner import Done, run_jobs
from tactics._scenario.army import scaled
from tactics._scenario.scenario import Scenario
from tactics._studies.statistics import first_zero
from tactics._studies.tournament.standings import Edge, Meeting, standing

STEPS_AN_ARMY = 20
"""Large armies grow by a twentieth at a step, and small ones by a unit."""

MOST_GROWTH = 3
"""The search gives up when an army is this many times its size, and has gained `_FEWEST` units."""

_FEWEST = 10


@dataclass
class _Search:
    """The policy's margin, with its interval, by the opponent's extra units (below 0, its own).

    Margins need not fall steadily, so it walks outwards from 0 a step at a time.
    """

    meeting: Meeting
    margins: dict[int, Edge] = field(default_factory=dict)
    failed: bool = False

    def note(self, extra: int, done: Done) -> None:
        if done.dropped:
            self.failed = True
            return
        found = standing([replace(self.meeting, done=done)], "")
        self.margins[extra] = (found.margin, *(found.margin_interval or (found.margin,) * 2))

    def next_jobs(self) -> list[tuple[int, Job]]:
        """A step further each way in which the interval has not yet passed 0."""
        job = self.meeting.done.job
        size = max(sum(army.values()) for army in job.seatings[0].armies.values())
        step, first, last = -(-size // STEPS_AN_ARMY), min(self.margins), max(self.margins)
        extras = [last + step] * (self.margins[last][2] > 0)
        extras += [first - step] * (self.margins[first][1] < 0)
        self.failed |= any(abs(each) > max(_FEWEST, (MOST_GROWTH - 1) * size) for each in extras)
        try:
            return [] if self.failed else [(each, _reinforced(job, each)) for each in extras]
        except InputError:  # The game has no room for so many.
            self.failed = True
            return []

    def edge(self) -> Edge | None:
        if self.failed:
            return None
        mean, low, high = (
            _level_at({extra: row[part] for extra, row in self.margins.items()})
            for part in range(3)
        )
        return mean, low, high


def with_edges(meetings: Sequence[Meeting], options: Options) -> list[Meeting]:
    searches = [_Search(each) for each in meetings]
    for search in searches:
        search.note(0, search.meeting.done)
    while steps := [(search, *step) for search in searches for step in search.next_jobs()]:
        played = run_jobs([job for _, _, job in steps], options)
        for (search, extra, _), done in zip(steps, played, strict=True):
            search.note(extra, done)
    return [replace(search.meeting, edge=search.edge()) for search in searches]


def _reinforced(job: Job, extra: int) -> Job:
    """The pairing with more units for the second policy, or for the first if `extra` is below 0."""
    sides = ("defender", "attacker") if extra > 0 else ("attacker", "defender")
    pairs = zip(job.seatings, sides, strict=True)
    return replace(job, seatings=tuple(_grown(each, side, abs(extra)) for each, side in pairs))


def _grown(scenario: Scenario, side: str, extra: int) -> Scenario:
    army = scenario.armies[side]
    return scenario.replace({f"{side}.army": scaled(army, sum(army.values()) + extra)})


def _level_at(margins: dict[int, float]) -> float:
    """Where the margin first reaches 0 going outwards, on a straight line between two steps."""
    sign = 1 if margins[0] > 0 else -1
    outwards = sorted((extra for extra in margins if extra * sign >= 0), key=abs)
    return float(first_zero(outwards, [margins[extra] for extra in outwards]))
