"""Counts that users give outside a scenario: seeds, battles, jobs."""

import operator
from typing import Any, SupportsIndex

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import quoted


def whole_number(value: Any, key: str, low: int, high: int) -> int:
    """A count given by the user, checked. 1e6 and "12" pass; 1.5 and True do not."""
    try:
        exact = isinstance(value, SupportsIndex) or (
            isinstance(value, str) and value.strip().isdecimal()
        )
        number = (
            (int(value) if isinstance(value, str) else operator.index(value))
            if exact
            else float(value)
        )
    except (TypeError, ValueError):
        number = low - 1
    if isinstance(value, bool) or not low <= number <= high or number != int(number):
        raise InputError(
            f"{key}: must be a whole number from {low:,} to the limit of {high:,},"
            f" not {quoted(value)}."
        )
    return int(number)


def seed_number(value: Any) -> int:
    return whole_number(value, "seed", 0, limits.SEED)


def battle_number(value: Any) -> int:
    return whole_number(value, "battle", 0, limits.BATTLES)
