"""What it takes to write a game or a dice rule. This part is young: see docs/adding-a-game.md."""

from tactics._core.dice import Dice
from tactics._core.fight import Army, Fight, Unit, bury
from tactics._core.game import Game
from tactics._core.measures import Measure
from tactics._core.settings import Rules, Stats, setting
from tactics._core.state import Line
from tactics._policies.dice_rule import dice_rule

__all__ = [
    "Army",
    "Dice",
    "Fight",
    "Game",
    "Line",
    "Measure",
    "Rules",
    "Stats",
    "Unit",
    "bury",
    "dice_rule",
    "setting",
]
