"""A game with no scene of its own, and two policies, for the viewer's tests."""

import tactics
from tactics.experimental import Army, Fight, Game, Unit, bury


class Tug(Fight):
    def play_round(self):
        self.defender.units[0].health = 0.0
        bury(self.defender.units)


class TugOfWar(Game):
    """The defender loses a unit each round."""

    name = "tug"

    def units(self, rules):
        return {"puller": {}}

    def deploy(self, setup):
        armies = self.armies(setup).values()
        return Tug(*(Army([Unit(kind=k) for k, n in a.items() for _ in range(n)]) for a in armies))


@tactics.ranking
def finisher(me, enemy):
    """Shoots the <b>weakest</b> that is not doomed."""
    return enemy.doomed, enemy.life


@tactics.policy
def faulty(me, enemies, dice, battle):
    return enemies[99 if battle.round == 2 else 0]
