"""What one side may buy, and the armies that its budget allows."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import quoted
from tactics._scenario.army import Roster
from tactics._scenario.scenario import Scenario

Army = tuple[tuple[str, int], ...]

MOST_LISTED = 500
"""A shop with more armies than this is searched, not gone through."""


def unit_named(scenario: Scenario, name: str) -> str:
    return Roster(scenario.game, scenario.setup.rules, scenario.setup.units).unit(str(name))


def read_budget(value: object, key: str) -> Fraction:
    """As a fraction, so that three units at 0.1 cost no more than 0.3."""
    try:
        budget = float(str(value))
    except ValueError:
        budget = math.nan
    if not 0 < budget <= limits.STAT * limits.ARMY:
        raise InputError(f"{key}: must be a number above 0, not {quoted(value)}.")
    return Fraction(str(budget))


def price(scenario: Scenario, kind: str) -> Fraction:
    if (cost := getattr(scenario.setup.units[kind], "cost", None)) is None:
        raise InputError(
            f"{scenario.origin.source}: units in {scenario.game.name} have no cost,"
            " so there is nothing to buy."
        )
    return Fraction(str(cost))


@dataclass(frozen=True)
class Shop:
    """Its armies spend the budget until no unit more can be had; `allowed` is the game's word."""

    prices: dict[str, Fraction]
    budget: Fraction
    pure: bool
    allowed: Callable[[Army], bool]

    @cached_property
    def listed(self) -> list[Army] | None:
        """Every army, or None if there are too many."""
        if self.pure:
            return self.pure_armies()
        dearest_first = sorted(self.prices, key=lambda kind: -self.prices[kind])
        found = list(itertools.islice(self._spend(dearest_first, self.budget), MOST_LISTED + 1))
        return self._fit(found) if len(found) <= MOST_LISTED else None

    def pure_armies(self) -> list[Army]:
        return self._fit({kind: self.budget // cost} for kind, cost in self.prices.items())

    def starts(self) -> list[Army]:
        """Where a search begins: with all of the budget on one type, or as much as it will take."""
        return self._fit(self._topped_up({}, kind) for kind in self.prices)

    def neighbours(self, army: Army) -> list[Army]:
        """The armies that come of trading some of one type for another."""
        trades = []
        for (sold, held), bought in itertools.product(army, self.prices):
            for_one = math.ceil(self.prices[bought] / self.prices[sold])
            for count in sorted({1, for_one, held // 16, held // 4, held // 2, held}):
                if bought != sold and 0 < count <= held:
                    trades.append(self._topped_up(dict(army) | {sold: held - count}, bought))
        return self._fit(trades)

    def _spend(self, kinds: Sequence[str], left: Fraction) -> Iterator[dict[str, int]]:
        kind, most = kinds[0], left // self.prices[kinds[0]]
        if len(kinds) == 1:
            yield {kind: most}
            return
        for count in range(most + 1):
            for rest in self._spend(kinds[1:], left - count * self.prices[kind]):
                yield {kind: count} | rest

    def _topped_up(self, counts: dict[str, int], first: str) -> dict[str, int]:
        for kind in (first, min(self.prices, key=self.prices.__getitem__)):
            left = self.budget - sum(self.prices[each] * n for each, n in counts.items())
            counts = counts | {kind: counts.get(kind, 0) + left // self.prices[kind]}
        return counts

    def _fit(self, purchases: Iterable[dict[str, int]]) -> list[Army]:
        armies = (
            tuple((kind, counts[kind]) for kind in self.prices if counts.get(kind))
            for counts in purchases
        )
        return [army for army in dict.fromkeys(armies) if self.allowed(army)]
