"""From pairings' tallies to matchups, verdicts and a ranking."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tactics._runner.runner import Done
from tactics._runner.tally import TICKS
from tactics._studies.statistics import Estimate, Interval

CLOSE = "too close to call"
_ALLOWED_FOR = 50
"""Verdicts allow for at least this many comparisons, so that a new entrant changes no other."""


@dataclass(frozen=True)
class Meeting:
    """A pairing in one scenario, from `policy`'s side. `sign` is 1 if it attacked first."""

    policy: str
    opponent: str
    scenario: int
    done: Done
    sign: int = 1

    def turned(self) -> "Meeting":
        return replace(self, policy=self.opponent, opponent=self.policy, sign=-self.sign)


@dataclass(frozen=True)
class Standing:
    """A policy's score and margin, each with its 95% interval."""

    policy: str
    score: float
    score_interval: Interval
    margin: float
    margin_interval: Interval | None
    engine: str


@dataclass(frozen=True)
class Matchup(Standing):
    """The same against one opponent."""

    opponent: str
    verdict: str
    battles: int


def confidence(comparisons: int) -> float:
    """How sure a verdict must be for a 5% chance of any false one (Bonferroni)."""
    return 1 - 0.05 / max(_ALLOWED_FOR, comparisons)


def _estimate(meetings: Sequence[Meeting], figure: str) -> Estimate:
    estimate = Estimate.average([(each.sign, each.done.tally[figure]) for each in meetings])
    if figure == "score":  # From the other side, a score is 1 less the first side's.
        turned = sum(each.sign < 0 for each in meetings) / len(meetings)
        return replace(estimate, mean=min(1.0, max(0.0, estimate.mean + turned)))
    return replace(estimate, mean=estimate.mean + 0.0)


def standing(meetings: Sequence[Meeting], engine: str) -> Standing:
    score, margin = _estimate(meetings, "score"), _estimate(meetings, "margin")
    return Standing(
        meetings[0].policy,
        score.mean,
        score.share_interval(),
        margin.mean,
        margin.interval(),
        engine,
    )


def matchup(meetings: Sequence[Meeting], comparisons: int) -> Matchup:
    low, high = _estimate(meetings, "margin").interval(confidence(comparisons)) or (0, 0)
    engine = "mesa" if any(each.done.engine == "mesa" for each in meetings) else "compiled"
    return Matchup(
        **vars(standing(meetings, engine)),
        opponent=meetings[0].opponent,
        verdict="better" if low > 0 else "worse" if high < 0 else CLOSE,
        battles=sum(2 * each.done.tally["score"].battles for each in meetings),
    )


def margins(meetings: Sequence[Meeting]) -> list[tuple[float, float]]:
    """The distribution of single battles' margins, from the policy's side."""
    seen: Counter[int] = Counter()
    for each in meetings:
        for seating, sign in ((0, -each.sign), (1, each.sign)):
            seen.update(
                {sign * ticks: n for ticks, n in each.done.tally[f"{seating}.margin"].seen.items()}
            )
    return [(ticks / TICKS, seen[ticks] / seen.total()) for ticks in sorted(seen)]


def cycles(matchups: Sequence[Matchup]) -> list[list[str]]:
    """The shortest ring through each policy in which every one beats the next."""
    beats: dict[str, list[str]] = {}
    for each in matchups:
        beats.setdefault(each.policy, []).extend([each.opponent] * (each.verdict == "better"))
    rings: dict[frozenset[str], list[str]] = {}
    for start in beats:
        paths, reached = [[start]], {start}
        for path in paths:
            if start in beats[path[-1]]:
                rings.setdefault(frozenset(path), path)
                break
            onward = [name for name in beats[path[-1]] if name not in reached]
            paths += [[*path, name] for name in onward]
            reached.update(onward)
    return list(rings.values())
