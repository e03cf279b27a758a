"""Plays a sweep."""

import contextlib
from collections.abc import Sequence
from typing import Unpack

from tactics._core.errors import InputError
from tactics._runner.options import BATTLES, Options, RunOptions, battle_count
from tactics._scenario.scenario import Scenario, as_scenario
from tactics._studies.dropped import Dropped, dropped_from
from tactics._studies.odds import Odds, Source, odds, simulated
from tactics._studies.study import study
from tactics._studies.sweep.result import Sweep
from tactics._studies.vary import Grid, Vary


@study
def sweep(
    scenario: Source, vary: Vary, battles: int | None = None, **options: Unpack[RunOptions]
) -> Sweep:
    """The odds of a scenario under every combination of some keys' values.

    `vary` gives each key's values, as a list or as text such as "10..100:10". A cell is exact where
    the game has an exact method, unless `battles` or an engine is given; the rest are simulated.
    """
    checked, base, grid = Options.of(options), as_scenario(scenario), Grid.of(vary)
    count = BATTLES if battles is None else battle_count(battles)
    if not grid.given:
        raise InputError("a sweep needs a key to vary, as in --vary size=5,10,20.")
    scenarios = grid.scenarios(base)
    wants_battles = battles is not None or checked.engine != "auto" or checked.per_battle
    found = {} if wants_battles else _solved(scenarios, checked)
    left = [number for number in range(len(scenarios)) if number not in found]
    dropped: Dropped = {}
    if left:
        from tactics._runner.job import Job
        from tactics._runner.runner import run_jobs

        played = run_jobs([Job((scenarios[number],), count) for number in left], checked)
        dropped = dropped_from(played)
        for number, done in zip(left, played, strict=True):
            if not done.dropped:
                found[number] = simulated(done, checked.seed)
    return Sweep(base, grid, dict(sorted(found.items())), dropped)


def _solved(scenarios: Sequence[Scenario], options: Options) -> dict[int, Odds]:
    found = {}
    for number, scenario in enumerate(scenarios):
        with contextlib.suppress(InputError):  # It has no exact method, or is too large for it.
            found[number] = odds(scenario)
        if options.progress and found:
            options.progress(number + 1, len(scenarios))
    return found
