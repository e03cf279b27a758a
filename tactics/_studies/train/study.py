"""Trains a ranking, saves it as a plugin, and tests that very plugin on dice it has not seen."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from tactics._core import limits
from tactics._core.errors import InputError, TacticsError
from tactics._core.names import tidy
from tactics._core.numbers import whole_number
from tactics._policies.policy import Policy
from tactics._runner.options import BATTLES, Options, RunOptions, battle_count
from tactics._scenario.plugins import load_plugin, policy_name
from tactics._scenario.scenario import as_scenarios
from tactics._studies.odds import Source
from tactics._studies.rivals import built_in_rankings
from tactics._studies.study import study
from tactics._studies.tournament.field import seated
from tactics._studies.train.features import Feature, function_text
from tactics._studies.train.result import Training
from tactics._studies.train.tuning import Tuner, meet

GENERATIONS = 20
_TRIAL_SHARE = 25  # A candidate plays a rival this many times fewer battles than the test does.


@study
def train(
    scenario: Source | Iterable[Source] = "warband",
    battles: int = BATTLES,
    *,
    save: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    generations: int = GENERATIONS,
    **options: Unpack[RunOptions],
) -> Training:
    """Tune a ranking to beat the built-in ones, in one scenario or more.

    It is written to `save` as a plugin named after the file. That plugin then plays `battles`
    battles against each built-in ranking, on a seed that it was never trained on.
    """
    checked, battles = Options.of(options), battle_count(battles)
    generations = whole_number(generations, "generations", 1, limits.GENERATIONS)
    scenarios, rivals = as_scenarios(scenario), built_in_rankings()
    path = None if save is None else Path(save)
    name = "trained" if path is None else _name_for(path, overwrite, rivals)
    for each in scenarios:
        seated(each, rivals[0], rivals[0])  # Refuses a game that has no policies.
    reviews = Tuner(scenarios, rivals, max(2, battles // _TRIAL_SHARE), checked).tune(generations)
    best = max(reversed(reviews), key=lambda each: each.margin)
    source = _plugin_text(name, best.weights)
    policy = _from_text(name, source) if path is None else _from_file(path, source, overwrite)
    (matchups,) = meet([policy], rivals, scenarios, battles, checked)
    hardest_first = sorted(matchups, key=lambda each: each.margin)
    return Training(scenarios, policy, source, path, hardest_first, checked.seed, reviews, best)


def _name_for(path: Path, overwrite: bool, rivals: list[Policy]) -> str:
    """Whatever could stop the saving is found now, before minutes are spent."""
    if path.suffix != ".py":
        raise InputError(f"save: {path} must end in .py.")
    name = policy_name(path.stem)
    if tidy(name) in [rival.name for rival in rivals]:
        raise InputError(f"save: {path.stem!r} is the name of a built-in policy: choose another.")
    if path.is_dir():
        raise InputError(f"save: {path} is a folder.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"save: {path} exists. Choose another name, or give --overwrite.")
    if not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"save: cannot write {path}: its folder is missing, or it is read-only.")
    return name


def _plugin_text(name: str, weights: dict[Feature, float]) -> str:
    terms = [(repr(weight), feature) for feature, weight in weights.items() if weight]
    about = "Shoot the enemy with the highest score. `tactics train` found the weights."
    return f"import tactics\n\n\n@tactics.ranking\n{function_text(name, about, terms)}"


def _from_text(name: str, source: str) -> Policy:
    names: dict[str, Any] = {"__name__": name}
    exec(compile(source, f"{name}.py", "exec"), names)
    policy: Policy = names[name]
    return policy


def _from_file(path: Path, source: str, overwrite: bool) -> Policy:
    try:
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(source)
    except OSError as error:
        message = f"cannot write {path}: {error.strerror}. This is the policy:\n\n{source}"
        raise TacticsError(message) from None
    return load_plugin(path).policies[0]
