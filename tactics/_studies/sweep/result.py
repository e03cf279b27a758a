"""A sweep's result."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from tactics._core.fight import OUTCOMES
from tactics._core.measures import Measure
from tactics._report.document import Document
from tactics._report.result import Plots, Records, Result, flat
from tactics._scenario.scenario import Scenario
from tactics._studies.dropped import Dropped, dropped_json
from tactics._studies.odds import Odds
from tactics._studies.vary import Cell, Grid


class Sweep(Result):
    """`cells` pairs each combination of settings with what `run` or `odds` gives for it."""

    _question = "How does the result move with a setting?"

    def __init__(
        self, scenario: Scenario, grid: Grid, found: Mapping[int, Odds], dropped: Dropped
    ) -> None:
        self.dropped = dict(dropped)
        self.scenario, self._grid, self._found = scenario, grid, found
        self.cells = [(grid.cells[number], odds) for number, odds in found.items()]

    def to_dict(self) -> dict[str, Any]:
        rows = [
            cell | {key: value for key, value in odds.to_dict().items() if key != "format"}
            for cell, odds in self.cells
        ]
        return {"format": 1, "vary": self._grid.values, "rows": rows} | dropped_json(self.dropped)

    def _measures(self) -> list[Measure]:
        """Those that every cell has."""
        return [
            measure
            for measure in self.cells[0][1].scenario.measures
            if all(measure.name in odds.measures for _, odds in self.cells)
        ]

    def _outcomes(self) -> list[str]:
        """The two wins, and any other end that was met."""
        return [
            name
            for name in OUTCOMES
            if name in ("attacker", "defender") or any(o.outcomes[name] for _, o in self.cells)
        ]

    def _document(self) -> Document:
        from tactics._studies.sweep.text import document

        return document(self)

    def _tables(self) -> dict[str, Records]:
        return {"sweep": [_record(cell, odds) for cell, odds in self.cells]}

    def _plots(self) -> Plots:
        from tactics._studies.sweep import plots

        return {"outcomes": partial(plots.outcomes, self)} | {
            each.name: partial(plots.measure, self, each) for each in self._measures()
        }

    def _scenarios(self) -> Sequence[Scenario]:
        return [self.scenario]


def _record(cell: Cell, odds: Odds) -> dict[str, Any]:
    record: dict[str, Any] = {"method": odds.method}
    for name, chance in odds.outcomes.items():
        record[f"{name}_chance"] = chance
        if odds.outcome_intervals:
            record[f"{name}_chance_interval"] = odds.outcome_intervals[name]
    for name, summary in odds.measures.items():
        record |= {name: summary.mean, f"{name}_sd": summary.sd}
        if odds.battles:
            record[f"{name}_interval"] = summary.interval
    return cell | flat(record)
