"""Finds each side's best armies while working out as little of the table of chances as it can."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tactics._core.errors import InputError
from tactics._core.game import army_text
from tactics._scenario.scenario import SIDES, Scenario
from tactics._studies.armies.equilibrium import equilibrium
from tactics._studies.armies.judge import Chance, Judge
from tactics._studies.armies.shop import Army, Shop

Mix = dict[Army, float]
Pair = tuple[Army, Army]

_WHOLE_TABLE = 150  # A table of no more cells than this is worked out in full.


@dataclass
class Market:
    """A side with no shop keeps the scenario's army."""

    scenario: Scenario
    shops: dict[str, Shop]
    judge: Judge
    known: dict[Pair, Chance] = field(default_factory=dict)

    def settle(self) -> tuple[dict[str, Mix], dict[str, list[Army]]]:
        """Each side's best mix, and the armies that were in the running.

        This is the double oracle of McMahan, Gordon and Blum (2003): solve a small table, add each
        side's best answer to the other's mix, and stop when neither has a new one.
        """
        running = {side: self._opening(side) for side in SIDES}
        while True:
            mixes = self._solve(running)
            answers = {side: self.ranked(side, mixes, running[side])[0][0] for side in self.shops}
            if not (new := {s: army for s, army in answers.items() if army not in running[s]}):
                if len(self.shops) == 1:  # The table's solver cannot break ties by margin.
                    mixes |= {side: {army: 1.0} for side, army in answers.items()}
                return mixes, running
            for side, army in new.items():
                running[side].append(army)

    def ranked(
        self, side: str, mixes: dict[str, Mix], starts: Sequence[Army]
    ) -> list[tuple[Army, Chance]]:
        """A side's armies against the other's mix, best first: all, or those met on a climb."""
        shop, sign = self.shops[side], -1 if side == "attacker" else 1
        met: dict[Army, Chance] = {}
        armies, best = shop.listed or [*starts, *shop.starts()], None
        while True:
            met |= self._against(side, armies, mixes)
            # Where chances tie, as at 0% and 100%, the margin still tells the armies apart.
            order = sorted(
                met, key=lambda a: (sign * round(met[a].value, 12), sign * met[a].margin)
            )
            if shop.listed or order[0] == best:
                return [(army, met[army]) for army in order]
            best = order[0]
            armies = shop.neighbours(best)

    def chances(self, pairs: Iterable[Pair]) -> list[Chance]:
        pairs = list(pairs)
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self.known]
        self.known.update(zip(new, self.judge.chances([*map(self.battle, new)]), strict=True))
        return [self.known[pair] for pair in pairs]

    def battle(self, pair: Pair) -> Scenario:
        armies = dict(zip(SIDES, map(dict, pair), strict=True))
        try:
            return self.scenario.replace({f"{side}.army": armies[side] for side in self.shops})
        except InputError as error:
            sides = " against ".join(map(army_text, armies.values()))
            raise InputError(f"{sides} cannot be fought: {error} --only limits the shop.") from None

    def _opening(self, side: str) -> list[Army]:
        if side not in self.shops:
            return [tuple(self.scenario.armies[side].items())]
        shop = self.shops[side]
        sizes = [len(each.listed) if each.listed else np.inf for each in self.shops.values()]
        if shop.listed and np.prod(sizes) <= _WHOLE_TABLE:
            return list(shop.listed)
        return (shop.listed or shop.starts())[:1]

    def _solve(self, running: dict[str, list[Army]]) -> dict[str, Mix]:
        chances = self.chances(itertools.product(running["attacker"], running["defender"]))
        table = np.array([each.value for each in chances]).reshape(len(running["attacker"]), -1)
        return {
            side: {army: float(w) for army, w in zip(running[side], weights, strict=True) if w}
            for side, weights in zip(SIDES, equilibrium(table), strict=True)
        }

    def _against(
        self, side: str, armies: Sequence[Army], mixes: dict[str, Mix]
    ) -> dict[Army, Chance]:
        mix = mixes["defender" if side == "attacker" else "attacker"]
        pairs = itertools.product(armies, mix)
        chances = iter(self.chances((a, b) if side == "attacker" else (b, a) for a, b in pairs))
        return {
            army: blend([(weight, next(chances)) for weight in mix.values()]) for army in armies
        }


def blend(parts: Sequence[tuple[float, Chance]]) -> Chance:
    return Chance(
        min(1.0, sum(weight * chance.value for weight, chance in parts)),
        sum(weight * chance.margin for weight, chance in parts),
    )
