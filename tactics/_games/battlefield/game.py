"""The battlefield as a game."""

from collections.abc import Mapping
from typing import Any

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.game import Game, data_file
from tactics._core.measures import Measure
from tactics._core.names import unknown
from tactics._core.settings import Stats
from tactics._games.battlefield.deploy import deploy, searches
from tactics._games.battlefield.rules import Battlefield
from tactics._games.battlefield.settings import (
    BattlefieldRules,
    BattlefieldSetup,
    BattlefieldSide,
    TrooperStats,
)
from tactics._games.battlefield.troops import Platoon
from tactics._games.skirmish.arms import with_dice_stats
from tactics._games.skirmish.explain import explanations, for_each_side, wounds_in_words
from tactics._policies.settings import policies_of


def idle(army: Platoon) -> float:
    return army.idle


class BattlefieldGame(Game):
    """The skirmish on a map: range, movement, cooldowns and shields."""

    name = "battlefield"
    rules = BattlefieldRules
    attacker = defender = BattlefieldSide
    stats = TrooperStats
    aliases = {"ling": "zergling"}

    def units(self, rules: BattlefieldRules) -> Mapping[str, Mapping[str, Any]]:
        return data_file(__file__, "units.toml")

    def stats_under(self, rules: BattlefieldRules) -> type[Stats]:
        return with_dice_stats(TrooperStats, rules.dice)

    def check(self, setup: BattlefieldSetup) -> None:
        super().check(setup)
        tags = {"light", "armoured", *(tag for stats in setup.units.values() for tag in stats.tags)}
        for kind, stats in setup.units.items():
            for tag in stats.bonus.keys() - tags:
                raise InputError(unknown("tag", tag, sorted(tags)), f"units.{kind}.bonus")
        size = max(sum(army.values()) for army in self.armies(setup).values())
        for side in ("attacker", "defender"):
            for policy in filter(searches, policies_of(getattr(setup, side))):
                if policy.modifiers or policy.movement:
                    raise InputError(
                        "portfolio chooses its own scripts, so it takes no prefix.",
                        f"{side}.policy",
                    )
                if size > limits.SEARCHING_ARMY:
                    message = f"portfolio has a limit of {limits.SEARCHING_ARMY} units a side."
                    raise InputError(message, f"{side}.policy")

    def deploy(self, setup: BattlefieldSetup) -> Battlefield:
        return deploy(setup)

    def field(self, fight: Battlefield) -> tuple[float, float]:
        return fight.width, fight.height

    def measures(self, setup: BattlefieldSetup, fight: Battlefield) -> list[Measure]:
        measures = super().measures(setup, fight)
        if setup.rules.explain:
            units = len(fight.attacker.roster) + len(fight.defender.roster)
            measures += explanations(fight) + for_each_side(
                idle, "seconds ready but not firing", 50 * units
            )
        return measures

    def notes(self, setup: BattlefieldSetup) -> list[str]:
        return [f"Layout: {setup.rules.layout}. A round is {setup.rules.tick:g} seconds."]

    def narrate(self, before: Battlefield, after: Battlefield) -> list[str]:
        return wounds_in_words(before, after) or ["Nobody is hurt."]
