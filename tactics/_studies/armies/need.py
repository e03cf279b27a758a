"""How many attackers does it take?"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Unpack

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import quoted
from tactics._core.numbers import whole_number
from tactics._runner.options import BATTLES, Options, RunOptions, battle_count
from tactics._scenario.army import scaled
from tactics._scenario.scenario import Scenario, as_scenario
from tactics._studies.armies.judge import Judge, goal_of, with_armies
from tactics._studies.armies.need_result import CONFIDENCE, Need, Size
from tactics._studies.armies.shop import unit_named
from tactics._studies.odds import Source
from tactics._studies.statistics import wilson
from tactics._studies.study import study

_ONE_BY_ONE = 32  # Sizes tried in turn before the steps lengthen.
_ALL_BELOW = 200  # An answer this near the smallest size is checked against every size below it.
_JUST_BELOW = 20  # Any other is checked against this many.
_NEAR = 2  # Sizes on each side of the answer that are measured in full, to be shown with it.


@study
def need(
    scenario: Source,
    chance: float | str = 0.8,
    battles: int = BATTLES,
    *,
    unit: str | None = None,
    goal: str | None = None,
    most: int | None = None,
    **options: Unpack[RunOptions],
) -> Need:
    """The fewest attackers that have at least this chance; exactly, where the game allows.

    The army grows in proportion, or else by `unit` alone, up to `most` units in all. `goal` is an
    event such as "attacker_survivors>=3"; by default it is to win, or to take the territory.
    """
    scenario, wanted = as_scenario(scenario), _read_chance(chance)
    kind = None if unit is None else unit_named(scenario, unit)
    grown = [scenario.setup.attacker.army | {kind: 1}] if kind else []
    judge = Judge(goal_of(scenario, goal, grown), battle_count(battles), Options.of(options))
    search = _Search(scenario, judge, wanted, kind)
    if most is None:
        defenders = sum(scenario.armies["defender"].values())
        most = min(limits.ARMY, search.fewest + max(100, 10 * defenders) - 1)
    most = whole_number(most, "most", search.fewest, limits.ARMY)
    count = search.smallest(most)
    return Need(
        scenario.replace({"attacker.army": search.army(count)}) if count else scenario,
        wanted,
        count,
        [size for _, size in sorted(search.tried.items()) if size],
        every_size=all(each in search.tried for each in range(search.fewest, count or most)),
        seed=judge.options.seed,
        _goal=judge.goal,
        _unit=kind,
    )


def _read_chance(value: object) -> float:
    text = str(value).strip()
    try:
        chance = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        chance = math.nan
    if not 0 < chance < 1:
        raise InputError(
            f"chance: must be above 0 and below 1, as in 0.8 or 80%, not {quoted(value)}."
        )
    return chance


@dataclass
class _Search:
    scenario: Scenario
    judge: Judge
    wanted: float
    unit: str | None
    tried: dict[int, Size | None] = field(default_factory=dict)  # None: the game refused it.
    refusal: InputError | None = None

    @property
    def others(self) -> int:
        """How many units are held as they are."""
        army: dict[str, int] = self.scenario.setup.attacker.army
        return sum(army.values()) - army.get(self.unit, 0) if self.unit else 0

    @property
    def fewest(self) -> int:
        return max(1, self.others)

    def army(self, count: int) -> dict[str, int]:
        army = self.scenario.setup.attacker.army
        if not self.unit:
            return scaled(army, count)
        return {kind: n for kind, n in {**army, self.unit: count - self.others}.items() if n}

    def smallest(self, most: int) -> int | None:
        """The chance may fall as the army grows, so what bisection finds is only a ceiling."""
        ceiling = self.first(self.ladder(most))
        if ceiling is None:
            ceiling = self.first(range(self.fewest, min(most, self.fewest + _ALL_BELOW)))
        if ceiling is None:
            if self.refusal and not any(
                count > self.fewest and s for count, s in self.tried.items()
            ):
                raise self.refusal
            return None
        floor = max((count for count in self.tried if count < ceiling), default=ceiling)
        while ceiling - floor > 1:
            middle = (floor + ceiling) // 2
            floor, ceiling = (floor, middle) if self.reaches(middle) else (middle, ceiling)
        while smaller := self.first(self.below(ceiling)):
            ceiling = smaller
        for count in range(max(self.fewest, ceiling - _NEAR), min(most, ceiling + _NEAR) + 1):
            known = self.tried.get(count)
            if not known or (known.battles or math.inf) < self.judge.battles:
                self.tried[count] = self.measure(count, in_full=True)
        return self.first(sorted(self.tried))

    def ladder(self, most: int) -> Iterator[int]:
        count = self.fewest
        while count < most:
            yield count
            added = count - self.fewest
            count += 1 if added < _ONE_BY_ONE else added // 4
        yield most

    def below(self, count: int) -> range:
        near = count - self.fewest <= _ALL_BELOW
        return range(self.fewest if near else count - _JUST_BELOW, count)

    def first(self, counts: Iterable[int]) -> int | None:
        return next(filter(self.reaches, counts), None)

    def reaches(self, count: int) -> bool:
        if count not in self.tried:
            self.tried[count] = self.measure(count)
        return (size := self.tried[count]) is not None and size.verdict == "enough"

    def measure(self, count: int, in_full: bool = False) -> Size | None:
        scenario = with_armies(self.scenario, attacker=self.army(count))
        if isinstance(scenario, InputError):
            self.refusal = scenario
            return None
        # A hopeless size is given up early, so the risk of error is shared among the looks.
        z = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / self.judge.battles.bit_length())
        (chance,) = self.judge.chances(
            [scenario], lambda seen: not in_full and seen.interval(z)[1] < self.wanted
        )
        if chance.battles and wilson(self.judge.battles, self.judge.battles, z)[0] < self.wanted:
            raise InputError(
                f"battles: {self.judge.battles:,} are too few to show a chance of {self.wanted:g},"
                f" even if all are won. Play at least {math.ceil(2 * z * z / (1 - self.wanted)):,}."
            )
        low, high = chance.interval(z)
        least = self.wanted - 1e-12  # An exact tie must not be lost to rounding.
        verdict = "enough" if low >= least else "too few" if high < least else "too close to call"
        interval = (low, high) if chance.battles else None
        return Size(count, self.army(count), chance.value, interval, chance.battles, verdict)
