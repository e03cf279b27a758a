"""A tournament's result."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from tactics._core.dice import DICE_VERSION
from tactics._report.document import Document
from tactics._report.result import Plots, Records, Result, flat
from tactics._scenario.scenario import Scenario
from tactics._studies.tournament.standings import Meeting, Standing, cycles, matchup, standing


class Tournament(Result):
    """`ranking` is best first; `matchups` has each pair both ways; `cycles` are rings of wins."""

    _question = "Which policy is best, and by how much?"

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        meetings: Sequence[Meeting],
        engines: dict[str, str],
        seed: int,
        challenger: str | None,
    ) -> None:
        self.scenarios, self.seed, self.challenger = list(scenarios), seed, challenger
        self.battles = 2 * max(each.done.job.battles for each in meetings)
        self._meetings = [*meetings, *(each.turned() for each in meetings)]
        standings = [
            standing(own, engines[own[0].policy]) for own in self._grouped(lambda m: m.policy)
        ]
        self.ranking = sorted(standings, key=lambda each: (-each.margin, -each.score, each.policy))
        place = {each.policy: number for number, each in enumerate(self.ranking)}
        self._meetings.sort(
            key=lambda each: (each.scenario, place[each.policy], place[each.opponent])
        )
        pairs = self._grouped(lambda each: (each.policy, each.opponent))
        self.matchups = [matchup(own, len(pairs) // 2) for own in pairs]
        self.cycles = cycles(self.matchups)

    def _grouped(self, key: Callable[[Meeting], Hashable]) -> list[list[Meeting]]:
        groups: dict[Hashable, list[Meeting]] = {}
        for each in self._meetings:
            groups.setdefault(key(each), []).append(each)
        return list(groups.values())

    def to_dict(self) -> dict[str, Any]:
        data = {
            "format": 1,
            "scenarios": [each.origin.source for each in self.scenarios],
            "battles": self.battles,
            "seed": self.seed,
            "dice_version": DICE_VERSION,
            "ranking": [_row(each) for each in self.ranking],
            "matchups": [_row(each) for each in self.matchups],
            "cycles": self.cycles,
        }
        if len(self.scenarios) > 1:
            data["by_scenario"] = [
                {"scenario": self.scenarios[each.scenario].origin.source}
                | _row(matchup([each], len(self._meetings) // 2))
                for each in self._meetings
            ]
        return data

    def _document(self) -> Document:
        from tactics._studies.tournament.text import document

        return document(self)

    def _tables(self) -> dict[str, Records]:
        data = self.to_dict()
        return {
            name: list(map(flat, data[name]))
            for name in ("ranking", "matchups", "by_scenario")
            if name in data
        }

    def _plots(self) -> Plots:
        from tactics._studies.tournament import plots

        return {
            draw.__name__: partial(draw, self)
            for draw in (plots.ranking, plots.head_to_head, plots.margins)
        }

    def _scenarios(self) -> Sequence[Scenario]:
        return self.scenarios


def _row(each: Standing) -> dict[str, Any]:
    row = {"policy": each.policy} | ({"opponent": None} if hasattr(each, "opponent") else {})
    return row | {
        key: list(value) if isinstance(value, tuple) else value for key, value in vars(each).items()
    }
