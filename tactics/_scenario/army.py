"""Armies as people type them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import quoted, tidy, unknown


@dataclass(frozen=True)
class Roster:
    """The unit types of a scenario, and the other names that they go by."""

    kinds: Iterable[str]
    aliases: Mapping[str, str | tuple[str, ...]]
    why_absent: Callable[[str], str | None]

    def unit(self, typed: str) -> str:
        """The unit type that a name stands for."""
        name = tidy(typed)
        for spelling in (name, name.removesuffix("s")):
            meant = spelling if spelling in self.kinds else self.aliases.get(spelling, spelling)
            if isinstance(meant, tuple):
                raise InputError(f"{quoted(typed)} could mean {' or '.join(meant)}: write which.")
            if meant in self.kinds:
                return meant
            if reason := self.why_absent(meant):
                raise InputError(reason)
        raise InputError(unknown("unit", typed, self.kinds))

    def army(self, value: object) -> dict[str, int]:
        """The count of each unit type, from text, a table or a bare number."""
        army: dict[str, int] = {}
        for name, count in self._entries(value):
            kind = self.unit(name)
            army[kind] = army.get(kind, 0) + _count(count)
        if (total := sum(army.values())) > limits.ARMY:
            raise InputError(f"{quoted(total)} units is past the limit of {limits.ARMY:,} a side.")
        return {kind: count for kind, count in army.items() if count}

    def _entries(self, value: object) -> list[tuple[str, object]]:
        if isinstance(value, Mapping):
            return [(str(name), count) for name, count in value.items()]
        if not isinstance(value, str) or re.fullmatch(r"\s*-?[\d.]+\s*", value):
            return [(next(iter(self.kinds)), value)]
        parts = (
            re.fullmatch(r"(-?[\d.]+)?\s*(.*)", part.strip(), re.S) for part in value.split(",")
        )
        return [(part[2], part[1] or 1) for part in parts if part and part[0]]


def _count(value: object) -> int:
    text = value.strip() if isinstance(value, str) else quoted(value)
    if not re.fullmatch(r"\d{1,30}(\.0*)?", text):
        raise InputError(
            f"a count of units must be a whole number, 0 or more, not {quoted(value)}."
        )
    return int(text.partition(".")[0])


def scaled(army: Mapping[str, int], size: int) -> dict[str, int]:
    """An army of `size` units in the same proportions, by largest remainder."""
    total = sum(army.values())
    counts = {kind: count * size // total for kind, count in army.items()}
    by_remainder = sorted(army, key=lambda kind: -(army[kind] * size % total))
    for kind in by_remainder[: size - sum(counts.values())]:
        counts[kind] += 1
    return {kind: count for kind, count in counts.items() if count}
