"""The policies that come with the project. They are written, and run, just as plugins are."""

import math
from collections.abc import Sequence

from tactics._core.dice import Dice
from tactics._policies.fighter import Fighter
from tactics._policies.policy import policy, ranking


@ranking
def weakest(me: Fighter, enemy: Fighter) -> float:
    """The enemy with the least health."""
    return enemy.life


@ranking
def strongest(me: Fighter, enemy: Fighter) -> float:
    """The enemy with the most health."""
    return -enemy.life


@policy
def random(me: Fighter, enemies: Sequence[Fighter], dice: Dice) -> Fighter:
    """Any living enemy, anew each round."""
    return dice.choice(enemies)


@ranking
def threat(me: Fighter, enemy: Fighter) -> float:
    """The enemy that deals the most damage per shot still needed to kill it."""
    mine = me.attacks * (me.damage - enemy.armour)
    if mine <= 0:
        return math.inf
    theirs = enemy.attacks * max(0.0, enemy.damage - me.armour)
    shots = -(-enemy.life // mine)
    return -theirs / shots


@policy
def retaliate(me: Fighter, enemies: Sequence[Fighter], dice: Dice) -> Fighter:
    """An enemy that shot at this unit last round, or else any."""
    chosen, found = enemies[0], 0
    for enemy in enemies:
        if enemy.target == me.id:
            found += 1
            if found == 1 or dice.roll(found) == 1:  # Leaves each of them as likely.
                chosen = enemy
    return chosen if found else dice.choice(enemies)
