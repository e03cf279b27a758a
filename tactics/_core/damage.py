"""Damage that is a number, or dice such as 2d6+1."""

import math
import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import quoted

_DICE = re.compile(r"(\d{0,12}) ?d ?(\d{1,12})(?: ?([+-]) ?(\d{1,12}(?:\.\d{1,12})?))?")


@dataclass(frozen=True)
class Damage:
    """`count` dice of `sides` sides, plus a number."""

    plus: float
    count: int = 0
    sides: int = 1

    def mean(self, armour: float = 0) -> float:
        """The mean of what gets through the armour, which is never below 0."""
        least = self.plus + self.count - armour
        if least >= 0 or not self.count:
            return max(0.0, least + self.count * (self.sides - 1) / 2)
        ways = [1]  # Counted in whole numbers, so that every machine gets the same mean.
        for _ in range(self.count):
            padded, window, ways = ways + [0] * (self.sides - 1), 0, []
            for total, way in enumerate(padded):
                window += way - (padded[total - self.sides] if total >= self.sides else 0)
                ways.append(window)
        rolls: int = self.sides**self.count
        return math.fsum(max(0.0, least + over) * (way / rolls) for over, way in enumerate(ways))

    def as_typed(self) -> str | float:
        if not self.count:
            return self.plus
        return f"{self.count}d{self.sides}" + (f"{self.plus:+.12g}" if self.plus else "")


def read_damage(value: object) -> Damage:
    if isinstance(value, Damage):
        return value
    text = " ".join(str(value).lower().split()) if isinstance(value, str) else quoted(value)
    if dice := _DICE.fullmatch(text):
        count, sides = int(dice[1] or 1), int(dice[2])
        if not (1 <= count <= limits.DICE and 1 <= sides <= limits.SIDES):
            raise InputError(
                f"{quoted(value)} is outside the limit of 1 to {limits.DICE} dice"
                f" of 1 to {limits.SIDES:,} sides."
            )
        damage = Damage(float(dice[3] + dice[4]) if dice[3] else 0.0, count, sides)
    else:
        try:
            damage = Damage(float(value if isinstance(value, float) else text))
        except ValueError:
            raise InputError(
                f'needs a number or dice such as "2d6+1", not {quoted(value)}.'
            ) from None
    if not (-limits.STAT if damage.count else 0) <= damage.plus <= limits.STAT:
        raise InputError(f"{quoted(value)} is outside the limit of 0 to {limits.STAT:,}.")
    return damage


DamageSetting = Annotated[
    Damage,
    PlainValidator(read_damage, json_schema_input_type=float | str),
    PlainSerializer(Damage.as_typed),
]
