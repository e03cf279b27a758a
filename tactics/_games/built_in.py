"""Importing this registers the games and dice rules that come with the project."""

from tactics._games.axis_allies import game as axis_allies
from tactics._games.baseball import game as baseball
from tactics._games.battlefield import game as battlefield
from tactics._games.kdm import game as kdm
from tactics._games.risk import game as risk
from tactics._games.skirmish import game as skirmish

__all__ = ["axis_allies", "baseball", "battlefield", "kdm", "risk", "skirmish"]
