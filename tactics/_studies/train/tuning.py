"""Tunes a ranking's weights with CMA-ES, against the rivals that it finds hardest."""

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tactics._core import limits
from tactics._core.code import fingerprint
from tactics._policies.policy import Policy
from tactics._runner.job import Job
from tactics._runner.options import Options
from tactics._runner.runner import run_jobs
from tactics._scenario.scenario import Scenario
from tactics._studies.dropped import all_of
from tactics._studies.tournament.field import seated
from tactics._studies.tournament.standings import Matchup, Meeting, confidence, matchup
from tactics._studies.train.features import FEATURES, Feature, tunable

_CANDIDATES = 10  # In each generation.
_SPARRING = 3  # The rivals that each candidate meets.
_REVIEW_EVERY = 4  # Generations between meetings with all of the rivals.
_FIRST_STEP = 0.4
_NEGLIGIBLE = 0.04  # A term that sways the score less than this is left out.
_TRAINING_SEEDS = 2**62  # Far from the user's seed, which is kept for the test.


@dataclass(frozen=True)
class Review:
    """The weights after some generations, and their margin against the hardest rival."""

    generation: int
    weights: dict[Feature, float]
    margin: float
    hardest: str


def meet(
    policies: Sequence[Policy],
    rivals: Sequence[Policy],
    scenarios: Sequence[Scenario],
    battles: int,
    options: Options,
) -> list[list[Matchup]]:
    """Each policy's matchup with each rival, from both seats and over all of the scenarios."""
    jobs = [
        Job((seated(scenario, ours, theirs), seated(scenario, theirs, ours)), -(-battles // 2))
        for ours, theirs, scenario in itertools.product(policies, rivals, scenarios)
    ]
    played = all_of(run_jobs(jobs, options))
    return [
        [
            matchup(
                [Meeting(ours.name, theirs.name, at, next(played)) for at in range(len(scenarios))],
                confidence(len(rivals)),
            )
            for theirs in rivals
        ]
        for ours in policies
    ]


class Tuner:
    def __init__(
        self,
        scenarios: Sequence[Scenario],
        rivals: Sequence[Policy],
        battles: int,
        options: Options,
    ) -> None:
        self._scenarios, self._rivals = scenarios, list(rivals)
        self._battles, self._options = battles, options
        armies = [army for s in scenarios for army in (s.opening.attacker, s.opening.defender)]
        units = [unit for army in armies for unit in {u.kind: u for u in army.roster}.values()]
        self._spreads = {each: spread for each in FEATURES if (spread := each.spread(units))}
        self._ranking = tunable(list(self._spreads))

    def tune(self, generations: int) -> list[Review]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import cma

        chance = np.random.default_rng(self._options.seed)
        settings = {
            "popsize": _CANDIDATES,
            "randn": lambda *shape: chance.standard_normal(shape),
            "seed": np.nan,  # Or it would seed NumPy's global generator, which is the user's.
            "verbose": -9,
            "signals_filename": "",
        }
        start = [each.start for each in self._spreads]
        optimiser = cma.CMAEvolutionStrategy(start, _FIRST_STEP, settings)
        reviews = [self._review(start, 0)]
        for generation in range(1, generations + 1):
            if self._options.progress:
                self._options.progress(generation - 1, generations)
            points = optimiser.ask()
            results = self._play(points, self._rivals[:_SPARRING], 2 * generation - 1)
            optimiser.tell(points, [-min(each.margin for each in row) for row in results])
            if generation % _REVIEW_EVERY == 0 or generation == generations:
                reviews.append(self._review(optimiser.mean, generation))
        return reviews

    def _review(self, point: Sequence[float], generation: int) -> Review:
        """Meet every rival, and put the hardest first for the generations to come."""
        (row,) = self._play([point], self._rivals, 2 * generation, longer=4)
        margins = {each.opponent: each.margin for each in row}
        self._rivals.sort(key=lambda rival: margins[rival.name])
        hardest = self._rivals[0].name
        return Review(generation, self._weights(point), margins[hardest], hardest)

    def _weights(self, point: Sequence[float]) -> dict[Feature, float]:
        """Rounded from the first, so that what is judged is what will be saved."""
        largest = max(map(abs, point)) or 1.0
        return {
            feature: float(f"{x / largest / spread:.2g}") if abs(x) > _NEGLIGIBLE * largest else 0.0
            for (feature, spread), x in zip(self._spreads.items(), point, strict=True)
        }

    def _play(
        self,
        points: Sequence[Sequence[float]],
        rivals: Sequence[Policy],
        turn: int,
        longer: int = 1,
    ) -> list[list[Matchup]]:
        """Every turn has dice of its own, so that no run of luck is learnt."""
        seed = (self._options.seed + _TRAINING_SEEDS + turn) % (limits.SEED + 1)
        weights = [tuple(self._weights(point).values()) for point in points]
        candidates = [
            replace(self._ranking, name=f"candidate-{fingerprint(each)}", numbers=each)
            for each in weights
        ]
        options = replace(self._options, seed=seed, progress=None)
        return meet(candidates, rivals, self._scenarios, longer * self._battles, options)
