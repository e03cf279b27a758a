"""The rules of Risk, which both engines and the exact solver run.

A hand is a side's roll packed into one number, a byte a die, the highest in the lowest byte.
"""

from __future__ import annotations

from typing import Any

from tactics._core.dice import Dice
from tactics._core.fight import Army, Fight, Unit

MOST_DICE = 7


def with_die(hand: int, held: int, die: int) -> int:
    """A hand of `held` dice with one more sorted into it."""
    result = 0
    for shift in range(0, 8 * held, 8):
        other = (hand >> shift) & 255
        result |= max(die, other) << shift
        die = min(die, other)
    return result | die << 8 * held


def roll_hand(count: int, sides: int, dice: Dice) -> int:
    hand = 0
    for held in range(count):
        hand = with_die(hand, held, dice.roll(sides))
    return hand


def pairs_won(attack: Any, defence: Any, pairs: int, edge: int, wins_ties: bool) -> Any:
    """The pairs that the attacker wins; `edge` is its lead in bonus. Takes arrays of hands too."""
    won = 0
    for pair in range(pairs):
        lead = ((attack >> 8 * pair) & 255) - ((defence >> 8 * pair) & 255)
        won += lead + edge + wins_ties > 0
        edge = 0
    return won


def faces(hand: int) -> list[int]:
    """A hand's dice, highest first."""
    return [die for die in hand.to_bytes(MOST_DICE, "little") if die]


class Troop(Unit):
    """One troop."""


class Force(Army[Troop]):
    most_dice: int
    sides: int
    bonus: int
    hand: int  # Its last roll.
    lost: int  # To that roll.

    def lose(self, count: int) -> None:
        self.lost = count
        for _ in range(count):
            self.units.pop().health = 0.0


class Invasion(Fight[Force]):
    wins_ties: bool
    equal_dice: bool
    retreat_at: int
    behind: tuple[int, ...]  # For each territory, the defenders in those after it.
    territory: int

    def attack_dice(self) -> int:
        return min(self.attacker.most_dice, len(self.attacker.units))

    def defence_dice(self) -> int:
        return min(self.defender.most_dice, len(self.defender.units) - self.behind[self.territory])

    def begin(self) -> None:
        self.halted = self.equal_dice and self.attack_dice() < self.defence_dice()

    def play_round(self) -> None:
        attacker, defender = self.attacker, self.defender
        attack, defence = self.attack_dice(), self.defence_dice()
        attacker.hand = roll_hand(attack, attacker.sides, self.dice)
        defender.hand = roll_hand(defence, defender.sides, self.dice)
        pairs = min(attack, defence)
        won = pairs_won(
            attacker.hand, defender.hand, pairs, attacker.bonus - defender.bonus, self.wins_ties
        )
        attacker.lose(pairs - won)
        defender.lose(won)
        if defender.units and len(defender.units) == self.behind[self.territory]:
            self.territory += 1
            attacker.units.pop()  # It stays to hold the territory, alive but out of the fight.
        self.begin()
        self.halted |= len(attacker.units) <= self.retreat_at
