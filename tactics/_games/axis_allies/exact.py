"""Exact odds."""

from tactics._core.errors import InputError
from tactics._core.game import Solution
from tactics._games.axis_allies.rules import Combat


def solve(fight: Combat) -> Solution:
    raise InputError("axis-allies has no exact method yet. Use `tactics run` to simulate it.")
