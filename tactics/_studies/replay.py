"""What happened in one battle, round by round?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tactics._core.dice import DICE_VERSION
from tactics._core.state import clone
from tactics._report import words
from tactics._report.document import Aside, Document, Table
from tactics._report.result import Plots, Records, Result
from tactics._scenario.scenario import SIDES, Scenario
from tactics._studies.odds import Source
from tactics._studies.odds_text import figure, label, understood

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_UNIT_ROWS = 1_000_000  # Units times rounds. Past it, rounds no longer list each unit.


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Result):
    """One battle. `opening` is what happened before the first of its `rounds`, in words."""

    scenario: Scenario
    seed: int
    battle: int
    outcome: str
    measures: dict[str, float]
    opening: list[str]
    rounds: list[dict[str, Any]]

    _question = "What happened in this battle?"

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "game": self.scenario.game.name,
            "seed": self.seed,
            "battle": self.battle,
            "dice_version": DICE_VERSION,
            "armies": self.scenario.armies,
            "outcome": self.outcome,
            "measures": self.measures,
            "opening": self.opening,
            "rounds": self.rounds,
        }

    def _document(self) -> Document:
        scenario = self.scenario
        counted = SIDES if "attacker_survivors" in self.measures else ()
        rows = [
            [
                str(each["round"]),
                *(str(each[f"{side}_survivors"]) for side in counted),
                "\n".join(each["log"]),
            ]
            for each in self.rounds
        ]
        columns = ["Round", *(f"{side.capitalize()}s" for side in counted), "What happened"]
        verdict, figures = ending(scenario, self.outcome, len(self.rounds), self.measures)
        return Document(
            self._title(),
            [
                *understood(scenario),
                *self.opening,
                Table(columns, rows, numbers=range(len(columns) - 1)),
                verdict,
                Aside(figures),
            ],
        )

    def _title(self) -> str:
        return f"{self.scenario.title}: battle {self.battle} of seed {self.seed}"

    def _files(self) -> dict[str, str]:
        from tactics._report.film import film

        scenario, rounds = self.scenario, len(self.rounds)
        about = Document(self._title(), understood(scenario))
        last_words = ending(scenario, self.outcome, rounds, self.measures)
        return {"replay.html": film(scenario, self.seed, self.battle, rounds, about, last_words)}

    def _tables(self) -> dict[str, Records]:
        return {
            "rounds": [
                {k: " ".join(v) if k == "log" else v for k, v in each.items() if k != "units"}
                for each in self.rounds
            ],
            "units": [
                {"round": each["round"], **unit}
                for each in self.rounds
                for unit in each.get("units", ())
            ],
        }

    def _plots(self) -> Plots:
        return {"course": self._course}

    def _course(self) -> "Figure":
        from tactics._report import charts

        figure, (axes,) = charts.panels(self._title())
        played = [each["round"] for each in self.rounds]
        if "attacker_survivors" in self.measures:
            for side, colour in zip(SIDES, (charts.ATTACKER, charts.DEFENDER), strict=True):
                start = getattr(self.scenario.opening, side).health()
                healths = [start, *(each[f"{side}_health"] for each in self.rounds)]
                axes.plot([0, *played], healths, color=colour, label=side.capitalize())
            axes.set(ylabel="Health left", ylim=(0, None))
            axes.legend(frameon=False)
        else:
            axes.step(
                played,
                [each.get("lead", 0) for each in self.rounds],
                color=charts.DEFENDER,
                where="post",
            )
            axes.set(ylabel="Defender's lead")
        axes.set(xlabel="Round")
        return figure

    def _scenarios(self) -> Sequence[Scenario]:
        return [self.scenario]


def ending(
    scenario: Scenario, outcome: str, rounds: int, measures: Mapping[str, float]
) -> tuple[str, str]:
    """How a battle ended, and its measures, each as a sentence."""
    figures = "; ".join(
        f"{label(each).lower()}: "
        + (("no", "yes")[int(value)] if each.yes_or_no else figure(each, value))
        for each, value in zip(scenario.measures, measures.values(), strict=True)
        if each.name != "rounds"
    )
    verdict = scenario.game.outcome_labels(scenario.setup)[outcome]
    return (
        f"{verdict} after {words.counted(rounds, 'round')}.",
        f"{figures[:1].upper()}{figures[1:]}.",
    )


def replay(scenario: Source = "skirmish", seed: int = 0, battle: int = 0) -> Replay:
    """Play one battle on Mesa, and tell it round by round."""
    from tactics._engines.model import Battle

    model = Battle(scenario, seed, battle, collect=False)
    scenario = model.battle_scenario
    before = clone(model.fight)
    opening = scenario.game.narrate_opening(scenario.opening, before)
    reporters = model.datacollector.model_reporters
    rounds: list[dict[str, Any]] = []
    while model.running:
        model.step()
        after = clone(model.fight)
        record: dict[str, Any] = {
            name: _rounded(report(model)) for name, report in reporters.items()
        }
        record["log"] = scenario.game.narrate(before, after)
        if model.round * len(model.agents) <= _MOST_UNIT_ROWS:
            record["units"] = [
                {
                    "id": unit.id,
                    "side": unit.side,
                    "kind": unit.kind,
                    "health": unit.health,
                    "target": getattr(unit, "target", -1),
                }
                for unit in model.agents
            ]
        rounds.append(record)
        before = after
    measures = {name: _rounded(value) for name, value in model.measures.items()}
    return Replay(
        scenario,
        model.battle_seed,
        model.battle_number,
        str(model.outcome),
        measures,
        opening,
        rounds,
    )


def _rounded(value: float) -> float:
    return round(value, 6)  # As tallies count it.
