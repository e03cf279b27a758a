"""A tournament played at every combination of some settings, and where its results turn over."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tactics._report.document import Document
from tactics._report.result import Plots, Records, Result, flat
from tactics._scenario.scenario import Scenario
from tactics._studies.statistics import first_zero
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.standings import CLOSE, Matchup
from tactics._studies.vary import Cell, Grid


@dataclass(frozen=True)
class Crossover:
    """`policy` beats `opponent` where `key` is `between[0]`, and loses to it at `between[1]`.

    Between those, the margin drawn as straight lines is 0 at `near`. `held` has the other keys.
    """

    policy: str
    opponent: str
    key: str
    between: tuple[float, float]
    near: float
    held: Cell


class VariedTournament(Result):
    """`cells` pairs each combination of settings with its tournament."""

    _question = "Which policy is best, and where?"

    def __init__(
        self, scenarios: Sequence[Scenario], grid: Grid, results: Sequence[Tournament]
    ) -> None:
        self.scenarios, self._grid, self._results = list(scenarios), grid, list(results)
        self.cells = list(zip(grid.cells, results, strict=True))
        self.dropped, self._terms = results[0].dropped, results[0]._terms
        self._pairs = [(each.policy, each.opponent) for each in results[0]._each_pair_once()]
        self._policies = [each.policy for each in results[0].ranking]
        self.crossovers = [
            crossover
            for line in (grid.lines if grid.is_numeric(grid.across) else ())
            for pair in self._pairs
            for crossover in self._crossovers(line, pair)
        ]

    def _matchups(self, pair: tuple[str, str], cells: Sequence[int]) -> list[Matchup]:
        return [found for number in cells if (found := self._results[number]._matchup(*pair))]

    def _crossovers(self, line: list[int], pair: tuple[str, str]) -> Iterator[Crossover]:
        """Only verdicts count, so that chance about a level margin makes none."""
        values, matchups = self._grid.along(line), self._matchups(pair, line)
        decided = [place for place, each in enumerate(matchups) if each.verdict != CLOSE]
        for start, end in itertools.pairwise(decided):
            if matchups[start].verdict != matchups[end].verdict:
                before, after = pair if matchups[start].verdict == "better" else pair[::-1]
                margins = [each.margin for each in matchups[start : end + 1]]
                near = first_zero(values[start : end + 1], margins)
                between, held = (values[start], values[end]), self._grid.held(line[0])
                yield Crossover(before, after, self._grid.across, between, near, held)

    def _rows(self, why: bool) -> dict[str, Records]:
        tables: dict[str, Records] = {}
        for cell, result in self.cells:
            for name, rows in result._rows(why).items():
                tables.setdefault(name, []).extend(cell | row for row in rows)
        tables["crossovers"] = [
            each.held
            | {"policy": each.policy, "opponent": each.opponent, "key": each.key}
            | {"from": each.between[0], "to": each.between[1], "near": each.near}
            for each in self.crossovers
        ]
        return tables

    def to_dict(self) -> dict[str, Any]:
        first = self._results[0]
        cycles = [cell | {"cycle": ring} for cell, result in self.cells for ring in result.cycles]
        return (
            first._preamble()
            | {"vary": self._grid.values}
            | self._rows(self._terms.why)
            | {"cycles": cycles}
        )

    def _document(self) -> Document:
        from tactics._studies.tournament.varied_text import document

        return document(self)

    def _tables(self) -> dict[str, Records]:
        return {name: list(map(flat, rows)) for name, rows in self._rows(why=True).items() if rows}

    def _plots(self) -> Plots:
        from tactics._studies.tournament import varied_plots

        return {
            draw.__name__: partial(draw, self)
            for draw in (varied_plots.best, varied_plots.pairings)
        }

    def _scenarios(self) -> Sequence[Scenario]:
        return self.scenarios
