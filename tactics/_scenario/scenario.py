"""The Scenario: a checked, immutable description of a battle."""

import difflib
import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from tactics._core import limits
from tactics._core.errors import InputError, notices
from tactics._core.fight import Fight
from tactics._core.game import Game, Setup, army_text
from tactics._core.measures import Measure
from tactics._core.names import quoted, unknown
from tactics._core.numbers import whole_number
from tactics._policies.inspection import read
from tactics._policies.policy import Policy
from tactics._policies.settings import policies_of
from tactics._scenario import checking, files, keys, plugins
from tactics._scenario.army import scaled
from tactics._scenario.keys import Tables

SIDES = ("attacker", "defender")


@dataclass(frozen=True)
class Origin:
    """Where a scenario came from: enough to name the place of an error, and to ask for it again."""

    source: str
    text: str
    changes: tuple[tuple[str, Any], ...] = ()
    plugins: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # Said once, and not again for each copy.

    def place(self, key: str) -> str:
        path = tuple(key.split("."))
        for changed, _ in self.changes:
            if f"{key}.".startswith(f"{changed}.") or changed.startswith(f"{key}."):
                return key
        line = keys.line_of(path, self.text)
        return f"{self.source}{f', line {line}' if line else ''}{f': {key}' if key else ''}"


@dataclass(frozen=True, eq=False, repr=False)
class Scenario:
    """A game, its rules and two armies. Get one from `tactics.load`, and vary it with `replace`."""

    game: Game
    setup: Setup[Any, Any, Any, Any]
    tables: Tables
    origin: Origin

    @property
    def title(self) -> str:
        return str(self.tables.get("title", self.origin.source))

    @property
    def armies(self) -> dict[str, dict[str, int]]:
        """The count of each unit type on each side, as understood."""
        return self.game.armies(self.setup)

    def replace(self, changes: Mapping[str, Any]) -> "Scenario":
        """A copy with some keys changed, as by `--set`. A policy may be a name or a function."""
        return _build(self.tables, self.origin, changes, self.game)

    def to_toml(self) -> str:
        """The scenario as the text of a file."""
        import tomli_w

        return tomli_w.dumps(
            {"format": checking.FORMAT, "game": self.game.name} | keys.plain(self.tables)
        )

    def __repr__(self) -> str:
        sides = " against ".join(map(army_text, self.armies.values()))
        return f"<Scenario {self.game.name}: {sides}>"

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # Not the caches.

    # The rest is for the engines and studies.

    @cached_property
    def opening(self) -> Fight[Any]:
        """The position before any dice. Engines play on copies of it."""
        fight = self.game.deploy(self.setup)
        fight.last_round = min(fight.last_round, self.setup.rules.rounds)
        for side in SIDES:
            for policy in policies_of(getattr(self.setup, side)):
                if policy.numbers:
                    getattr(fight, side).numbers = policy.numbers
        return fight

    @cached_property
    def measures(self) -> list[Measure]:
        return self.game.measures(self.setup, self.opening)

    @cached_property
    def policies(self) -> list[Policy]:
        return list(
            dict.fromkeys(policies_of(self.setup.attacker) + policies_of(self.setup.defender))
        )

    @cached_property
    def obstacle(self) -> str:
        """What in a policy's code keeps it from being compiled, or nothing."""
        for policy in self.policies:
            for part in policy.parts:
                if found := read(part.function).obstacle:
                    return f"Policy {part.name!r} is not compiled: {found}"
        return ""

    def arguments(self) -> list[str]:
        """The command-line arguments that give this scenario."""
        words = [self.origin.source]
        for path in self.origin.plugins:
            words += ["--plugin", path]
        for key, value in self.origin.changes:
            words += ["--set", f"{key}={keys.as_typed(value)}"]
        return words

    def replay_command(self, seed: int, battle: int) -> str:
        return shlex.join(
            ["tactics", "replay", *self.arguments(), "--seed", str(seed), "--battle", str(battle)]
        )


def load(
    source: str | os.PathLike[str] = "skirmish",
    *,
    attacker: object = None,
    defender: object = None,
    changes: Mapping[str, Any] | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Scenario:
    """Read a scenario from a file, or a bundled one by its name.

    `attacker` and `defender` replace the armies, `changes` any keys, and `plugins` are Python files
    to load first.
    """
    _load_plugins(plugins)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a scenario is a name or a path, not {quoted(source)}.")
    shown = os.fspath(source)
    text = files.read_text(files.find(source), shown)
    origin = Origin(shown, text)
    try:
        tables = keys.tidied(files.parse_toml(text, shown))
    except InputError as error:
        raise _placed(error, origin) if error.key else error from None
    armies = {
        f"{side}.army": army
        for side, army in zip(SIDES, (attacker, defender), strict=True)
        if army is not None
    }
    return _build(tables, origin, {**armies, **(changes or {})})


def as_scenario(value: Scenario | str | os.PathLike[str]) -> Scenario:
    return value if isinstance(value, Scenario) else load(value)


def _load_plugins(paths: Iterable[str | os.PathLike[str]]) -> None:
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        plugins.load_plugin(path)


def _build(
    base: Tables, origin: Origin, changes: Mapping[str, Any], game: Game | None = None
) -> Scenario:
    edits = {keys.split_key(str(key)): value for key, value in changes.items()}
    made = {".".join(path): value for path, value in edits.items()}
    history = [(key, value) for key, value in origin.changes if key not in made]
    origin = replace(
        origin,
        changes=(*history, *made.items()),
        plugins=tuple(plugin.path for plugin in plugins.loaded.values()),
    )
    try:
        tables = base
        for path, value in edits.items():
            tables = keys.with_value(tables, path, keys.tidied(value, path))
        size = None
        if "size" in tables:
            tables = dict(tables)
            size = whole_number(tables.pop("size"), "size", 1, limits.ARMY)
        game = checking.game_of({**tables, "game": game} if game and "game" not in made else tables)
        tables = game.overriding(tables, made)
        setup, remarks = checking.checked(game, tables)
        if size is not None:
            armies = {
                f"{side}.army": scaled(army, size) for side, army in game.armies(setup).items()
            }
            for key, army in armies.items():
                tables = keys.with_value(tables, keys.split_key(key), army)
            tables = game.overriding(tables, armies)
            setup, _ = checking.checked(game, tables)
            # Kept as the armies that it gave, since a later change to one army must outlast it.
            others = [(key, value) for key, value in origin.changes if key not in ("size", *armies)]
            origin = replace(
                origin, changes=(*others, *((k, army_text(v)) for k, v in armies.items()))
            )
        _refuse_misspelt_units(base, edits, game, setup)
    except InputError as error:
        raise _placed(error, origin) if error.key else error from None
    for remark in remarks:
        if remark not in origin.remarks:
            notices.warning(remark)
    return Scenario(game, setup, tables, replace(origin, remarks=tuple(remarks)))


def _refuse_misspelt_units(
    base: Tables, edits: Iterable[keys.Path], game: Game, setup: Setup[Any, Any, Any, Any]
) -> None:
    """A change to a unit type that nothing uses is more likely a slip than a new type."""
    known = [*base.get("units", {}), *game.units(setup.rules)]
    used = {kind for army in game.armies(setup).values() for kind in army}
    for name in dict.fromkeys(path[1] for path in edits if path[0] == "units" and len(path) > 2):
        if name in setup.units and name not in used and name not in known:
            near = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
            if near and not name.startswith(f"{near[0]}-"):
                raise InputError(unknown("unit", name, known), f"units.{name}")
            notices.info(f"units.{name} is a new unit type, which neither army has.")


def _placed(error: InputError, origin: Origin) -> InputError:
    return InputError(f"{origin.place(error.key)}: {error}", error.key)
