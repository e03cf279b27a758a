"""Checks that the tests of several games share."""

import math
from itertools import accumulate

import pytest

import tactics
from tactics._core.dice import ScriptedDice

BATTLES = 20_000
SIGMAS = 5


def scripted(scenario, *faces):
    """A Mesa model after one round on these dice, all of which must have been used."""
    model = tactics.Battle(scenario, collect=False)
    dice = model.fight.dice = ScriptedDice(faces)
    model.step()
    assert len(dice.sides) == len(faces)
    return model


def assert_simulation_matches(exact):
    """Simulated figures lie within a few standard errors of the exact ones."""
    n = BATTLES
    simulated = tactics.run(exact.scenario, n, engine="compiled", jobs=1)
    for name, p in exact.outcomes.items():
        slack = SIGMAS * math.sqrt(p * (1 - p) / n) + 1 / n
        assert simulated.outcomes[name] == pytest.approx(p, abs=slack), name
    assert list(exact.measures) == list(simulated.measures)
    for name, truth in exact.measures.items():
        seen = simulated.measures[name]
        slack = SIGMAS * max(truth.sd or 0, seen.sd) / math.sqrt(n) + 1e-6
        assert seen.mean == pytest.approx(truth.mean, abs=slack), name
        if truth.distribution and not seen.bin_width:
            chances, shares = dict(truth.distribution), dict(seen.distribution)
            assert shares.keys() <= chances.keys(), name
            gaps = accumulate(p - shares.get(value, 0) for value, p in truth.distribution)
            # Dvoretzky, Kiefer and Wolfowitz: chance alone passes this less than once in a million.
            assert max(map(abs, gaps)) < math.sqrt(math.log(2e6) / (2 * n)), name
