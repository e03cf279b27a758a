"""From a scenario's plain tables to its game's checked settings."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.game import GAMES, Game, Setup
from tactics._core.names import quoted, tidy, unknown
from tactics._core.settings import Settings
from tactics._scenario.army import Roster
from tactics._scenario.keys import Tables

FORMAT = 1
TOP_KEYS = ("format", "game", "title", "rules", "units", "attacker", "defender")

M = TypeVar("M", bound=Settings)


def game_of(tables: Tables) -> Game:
    if str(version := tables.get("format", FORMAT)) != str(FORMAT):
        raise InputError(f"this release reads format {FORMAT}, not {quoted(version)}.", "format")
    for key in tables:
        if key not in TOP_KEYS:
            raise InputError(unknown("key", key, (*TOP_KEYS, "size")), key)
    if isinstance(game := tables.get("game", "skirmish"), Game):
        return game
    try:
        return GAMES[str(game)]
    except InputError as error:
        raise InputError(f"{error} A plugin's game needs --plugin.", "game") from None


def checked(game: Game, tables: Tables) -> tuple[Setup[Any, Any, Any, Any], list[str]]:
    """The settings, and notices of whatever was passed over in reading them."""
    rules = _validated(game.rules, tables.get("rules", {}), "rules")
    stats = game.stats_under(rules)
    units = {
        name: _validated(stats, table, f"units.{name}")
        for name, table in _unit_tables(game, rules, tables.get("units", {})).items()
    }
    sides, remarks = [], []
    for side, model in (("attacker", game.attacker), ("defender", game.defender)):
        roster = Roster(game, rules, units)
        context = {"army": roster.army, "unit": roster.unit}
        sides.append(_validated(model, tables.get(side, {}), side, context))
        if roster.passed:
            passed = ", ".join(map(quoted, dict.fromkeys(roster.passed)))
            remarks.append(f"Passed over in the {side}'s army, as no part of a battle: {passed}.")
    setup = Setup(rules, sides[0], sides[1], units)
    game.check(setup)
    return setup, remarks


def _unit_tables(game: Game, rules: Any, given: Any) -> dict[str, Any]:
    """The scenario's new unit types, then the game's own with the scenario's changes."""
    if not isinstance(given, dict):
        raise InputError("needs a table for each unit type, as in [units.archer].", "units")
    own = {tidy(name): dict(table) for name, table in game.units(rules).items()}
    new = {}
    for typed, table in given.items():
        alias = game.aliases.get(typed)
        name = alias if typed not in own and isinstance(alias, str) else typed
        if not name:
            raise InputError("a unit type needs a name.", "units")
        if len(name) > limits.NAME:
            raise InputError(
                f"{quoted(name)} is longer than the limit of {limits.NAME} characters.", "units"
            )
        if not isinstance(table, dict):
            raise InputError(f"needs a table of stats, not {quoted(table)}.", f"units.{typed}")
        if name in own:
            own[name].update(table)
        else:
            new[name] = table
    if len(own) + len(new) > limits.UNIT_TYPES:
        raise InputError(f"more unit types than the limit of {limits.UNIT_TYPES}.", "units")
    if not own and not new:
        raise InputError("there are no unit types: add one, as in [units.archer].", "units")
    return {**new, **own}


def _validated(model: type[M], table: Any, key: str, context: Mapping[str, Any] | None = None) -> M:
    if not isinstance(table, dict):
        raise InputError(f"needs a table of keys, not {quoted(table)}.", key)
    try:
        return model.model_validate(table, context=context)
    except ValidationError as failure:
        problem = failure.errors()[0]
    path = [key, *(part for part in problem["loc"] if isinstance(part, str) and part != "[key]")]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        raise InputError(str(cause), ".".join([*path, cause.key] if cause.key else path))
    if problem["type"] == "missing":
        raise InputError("is missing.", ".".join(path))
    message = re.sub(r", unable to .*| or instance of \w+|^Value error, ", "", problem["msg"])
    for theirs, ours in _PLAINER.items():
        message = message.replace(theirs, ours)
    raise InputError(f"{message}, not {quoted(problem['input'])}.", ".".join(path))


_PLAINER = {
    "Input should be": "must be",
    "greater than or equal to": "at least",
    "less than or equal to": "within the limit of",
    "a valid integer, got a number with a fractional part": "a whole number",
    "a valid integer": "a whole number",
    "a valid boolean": "true or false",
    "a valid dictionary": "a table",
    "a valid tuple": "a list",
    "a valid ": "a ",
}
