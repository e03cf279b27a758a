"""A whole game in one plugin file: two lines of ships, each firing on the other's leader.

tactics run examples/broadside.toml --plugin examples/broadside.py
tactics replay examples/broadside.toml --plugin examples/broadside.py
"""

from tactics.experimental import Army, Fight, Game, Measure, Rules, Stats, Unit, bury, setting


class BroadsideRules(Rules):
    hit_on: int = setting(5, "The least that a gun's d6 must show.", 1, 6)


class ShipStats(Stats):
    guns: int = setting(2, "The dice that it rolls each round.", 1, 100)
    hull: int = setting(3, "The hits that sink it.", 1, 1000)


class Ship(Unit):
    guns: int


class Engagement(Fight):
    hit_on: int
    hits: int

    def play_round(self):
        # The sunk stay in line until both sides have fired, so the broadsides are simultaneous.
        self.attacker.units.do(fire, self)
        self.defender.units.do(fire, self)
        bury(self.attacker.units)
        bury(self.defender.units)


def fire(ship, fight):
    leader = ship.army.foe.units[0]
    for _ in range(ship.guns):
        if fight.dice.roll(6) >= fight.hit_on:
            leader.health = max(0.0, leader.health - 1)
            fight.hits += 1


def hits(fight):
    return fight.hits


def fleet(side, stats):
    kinds = [kind for kind, count in side.army.items() for _ in range(count)]
    return Army([Ship(kind=k, guns=stats[k].guns, health=stats[k].hull) for k in kinds])


class Broadside(Game):
    """Every gun rolls a d6 at the leading enemy ship."""

    name = "broadside"
    rules = BroadsideRules
    stats = ShipStats

    def units(self, rules):
        return {"frigate": {}, "man-of-war": {"guns": 4, "hull": 6}}

    def deploy(self, setup):
        fleets = fleet(setup.attacker, setup.units), fleet(setup.defender, setup.units)
        return Engagement(*fleets, hit_on=setup.rules.hit_on)

    def measures(self, setup, fight):
        return [*super().measures(setup, fight), Measure("hits", hits, "Hits by both sides")]
