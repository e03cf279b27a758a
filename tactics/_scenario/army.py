"""Armies as people type them. Each word is understood, mentioned or refused."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import Any

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.game import Game
from tactics._core.names import quoted, tidy, unknown
from tactics._scenario.army_words import Vocabulary, Word, Words, count_of
from tactics._scenario.spellings import singulars, spellings, squashed

_HEADINGS = {
    squashed(f"{verb}{ending} with"): verb for verb in ("attack", "defend") for ending in ("", "s")
}


class Roster:
    """Reads one side's armies and unit names. `passed` gathers what it passed over in them."""

    def __init__(self, game: Game, rules: Any, kinds: Collection[str]) -> None:
        self._game, self._rules, self._kinds = game, rules, kinds
        self._characters = 0
        self.passed: list[str] = []

    @cached_property
    def _meanings(self) -> dict[str, tuple[str, ...]]:
        """The unit types that each spelling may stand for: none, for a piece that never fights."""
        aliases = {
            alias: (meant,) if isinstance(meant, str) else meant
            for alias, meant in self._game.aliases.items()
        }
        return spellings(
            {kind: (kind,) for kind in self._kinds},
            aliases,
            dict.fromkeys(self._game.passed_units, ()),
        )

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._meanings, {*_HEADINGS, *map(squashed, self._game.passed_words)})

    def unit(self, typed: str) -> str:
        """The unit type that a name stands for."""
        if (name := tidy(typed)) in self._kinds:
            return name
        meant = self._meanings.get(squashed(typed), ())
        if len(meant) > 1:
            raise InputError(f"{quoted(typed)} could mean {' or '.join(meant)}: write which.")
        if meant and meant[0] in self._kinds:
            return meant[0]
        stem = name.rstrip("-0123456789")
        for spelling in (*meant, name, stem, *singulars(stem)):
            if reason := self._game.why_absent(spelling, self._rules):
                raise InputError(reason)
        raise InputError(unknown("unit", typed, self._kinds))

    def army(self, value: object) -> dict[str, int]:
        """The count of each unit type, from text, a table, a bare number or a list of those."""
        army: dict[str, int] = {}
        for name, typed in self._entries(value):
            count = count_of(typed)
            if self._never_fights(name):
                self.passed.append(f"{count} {name}")
            else:
                kind = self.unit(name)
                army[kind] = army.get(kind, 0) + count
        if (total := sum(army.values())) > limits.ARMY:
            raise InputError(f"{quoted(total)} units is past the limit of {limits.ARMY:,} a side.")
        return {kind: count for kind, count in army.items() if count}

    def _never_fights(self, name: str) -> bool:
        return name not in self._kinds and self._meanings.get(squashed(name)) == ()

    def _entries(self, value: object) -> list[tuple[str, object]]:
        if isinstance(value, Mapping):
            return [(str(name), count) for name, count in value.items()]
        if isinstance(value, list | tuple):
            return self._typed(", ".join(map(_listed, value)))
        return self._typed(value) if isinstance(value, str) else [self._bare(value)]

    def _bare(self, count: object) -> tuple[str, object]:
        return next(iter(self._kinds)), count

    def _typed(self, text: str) -> list[tuple[str, object]]:
        self._characters += len(text)
        if self._characters > limits.ARMY_TEXT:
            raise InputError(f"longer than the limit of {limits.ARMY_TEXT:,} characters a side.")
        if text.isdecimal():
            return [self._bare(text)]
        words = self._without_asides(list(Words(text, self._vocabulary)))
        runs = groupby(words, lambda word: word.sort == "break")
        entries = [list(run) for is_break, run in runs if not is_break]
        if [[word.sort for word in entry] for entry in entries] == [["count"]]:
            return [self._bare(entries[0][0].text)]
        return [pair for entry in entries for pair in self._paired(entry)]

    def _without_asides(self, words: list[Word]) -> list[Word]:
        asides = [word.text for word in words if word.sort == "aside"]
        if {"attack", "defend"} <= {_HEADINGS.get(squashed(aside)) for aside in asides}:
            raise InputError("this lists both the attack and the defence: give each its own side.")
        self.passed += asides
        return [word for word in words if word.sort != "aside"]

    def _paired(self, words: list[Word]) -> Iterator[tuple[str, object]]:
        """The names and counts between two breaks. Either every name has a count, or none has."""
        names = [word.text for word in words if word.sort == "name"]
        counts = [word.text for word in words if word.sort == "count"]
        for name in names:
            if not self._never_fights(name):
                self._refuse_numbered(name, self.unit(name), len(counts) == len(names))
        if not counts:
            return ((name, 1) for name in names)
        if len(counts) != len(names) or any(
            first.sort == second.sort for first, second in zip(words[::2], words[1::2], strict=True)
        ):
            raise InputError(_unclear(words, names, counts))
        return zip(names, counts, strict=True)

    def _refuse_numbered(self, name: str, kind: str, counted: bool) -> None:
        """With units called `archer` and `archer-2`, a lone `archer 2` could be either."""
        ending = re.fullmatch(r"(.*[^\d _-]) ?(\d+)", name)
        if ending and not counted and name != kind and tidy(ending[1]) in self._kinds:
            raise InputError(
                f"{quoted(name)} could mean '1 {kind}' or '{ending[2]} {ending[1]}': write which."
            )


def _listed(item: object) -> str:
    if not isinstance(item, str):
        raise InputError(f'a list of units holds text such as "3 archer", not {quoted(item)}.')
    return item


def _unclear(words: list[Word], names: list[str], counts: list[str]) -> str:
    """The message for counts and names that do not pair off."""
    typed = quoted(" ".join(word.text for word in words))
    if len(counts) >= len(names):
        return f"{typed} has a count with no unit: give each count its unit."
    spare = ["1"] * (len(names) - len(counts))
    others = spare + counts if words[0].sort == "name" else counts + counts[-1:] * len(spare)
    readings = dict.fromkeys(
        quoted(", ".join(f"{count} {name}" for count, name in zip(each, names, strict=True)))
        for each in (counts + spare, others)
    )
    return f"{typed} could mean {' or '.join(readings)}: give each unit its count."


def scaled(army: Mapping[str, int], size: int) -> dict[str, int]:
    """An army of `size` units in the same proportions, by largest remainder."""
    total = sum(army.values())
    counts = {kind: count * size // total for kind, count in army.items()}
    by_remainder = sorted(army, key=lambda kind: -(army[kind] * size % total))
    for kind in by_remainder[: size - sum(counts.values())]:
        counts[kind] += 1
    return {kind: count for kind, count in counts.items() if count}
