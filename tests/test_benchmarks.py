"""A benchmark means nothing unless its yardsticks play the same game."""

import random
import runpy
from pathlib import Path
from statistics import mean

import pytest

plain = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "plain.py"))


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


def test_the_plain_loops_give_the_known_results():
    assert plain["skirmish"](5, ("random", "weakest")) == 0.4 * 250
    assert mean(plain["spqrisk"](10, 10) > 0 for _ in range(4000)) == pytest.approx(
        0.8098, abs=0.02
    )
    assert mean(plain["inning"]() for _ in range(20_000)) == pytest.approx(1.6091, abs=0.05)


def test_the_bare_model_gives_the_known_result():
    model = plain["BareSkirmish"](5, ("random", "weakest"))
    model.run_model()
    assert sum(unit.health for unit in model.armies[1]) == 0.4 * 250
