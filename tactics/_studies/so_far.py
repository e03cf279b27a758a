"""What is known of a run that has not ended."""

from collections.abc import Sequence
from typing import Any

from tactics._core.fight import OUTCOMES
from tactics._report import words
from tactics._report.document import Aside, Block, Document, Table
from tactics._report.result import Plots, Records, Result
from tactics._runner.tally import TICKS, battles_in
from tactics._scenario.scenario import Scenario
from tactics._stored.journal import Entry
from tactics._studies.statistics import Estimate, wilson

_MOST_SHOWN = 40
_SEATS = ("attacker.policy", "defender.policy")


class SoFar(Result):
    """It needs nothing but the tallies, so it serves every study."""

    _question = "What is known so far?"

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = [each for each in entries if each.tally]
        self._rows = list(map(_row, self._entries))

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "finished": False, "so_far": self._rows}

    def _document(self) -> Document:
        played = words.counted(sum(row["battles"] for row in self._rows), "battle")
        named = list(zip(self._names(), self._rows[:_MOST_SHOWN], strict=False))
        single = [
            [name, _played(row), *_chance(row, "attacker"), *_chance(row, "defender")]
            for name, row in named
            if "outcomes" in row
        ]
        paired = [
            [name, _played(row), words.percent(row["score"]), _span(row["score_interval"])]
            for name, row in named
            if "score" in row
        ]
        blocks: list[Block] = []
        if single:
            wins = ["Attacker wins", "95% interval", "Defender wins", "95% interval"]
            blocks.append(Table(["Scenario", "Battles", *wins], single, numbers=(1, 2, 4)))
        if paired:
            columns = ["Pairing", "Battles", "First one's score", "95% interval"]
            blocks.append(Table(columns, paired, numbers=(1, 2)))
        if len(self._rows) > _MOST_SHOWN:
            blocks.append(Aside(f"And {len(self._rows) - _MOST_SHOWN:,} more, which --json shows."))
        return Document(f"Unfinished: what is known after {played}", blocks)

    def _names(self) -> list[str]:
        """Each job by what sets it apart from the others, or if alone, from its scenario."""
        sources, alone = {each.source for each in self._entries}, len(self._entries) == 1
        names = []
        for entry in self._entries[:_MOST_SHOWN]:
            changes = dict(entry.changes)
            seats = [changes.pop(key, "") for key in _SEATS] if "score" in entry.tally else []
            apart = [
                f"{key}={value}"
                for key, value in changes.items()
                if any(other.changes.get(key) != value for other in self._entries)
                or (alone and key != "rules.explain")
            ]
            if len(sources) > 1 or (not seats and (alone or not apart)):
                apart.insert(0, entry.source)
            names.append(", ".join([*([" v ".join(seats)] if seats else []), *apart]))
        return names

    def _tables(self) -> dict[str, Records]:
        return {
            "so_far": [
                {"scenario": row["scenario"], **row["changes"], "battles": row["battles"]}
                | (row["outcomes"] if "outcomes" in row else {"score": row["score"]})
                for row in self._rows
            ]
        }

    def _plots(self) -> Plots:
        return {}

    def _scenarios(self) -> Sequence[Scenario]:
        return []


def _row(entry: Entry) -> dict[str, Any]:
    played, seats = battles_in(entry.tally), 1 + ("score" in entry.tally)
    row = {
        "scenario": entry.source,
        "changes": entry.changes,
        "battles": seats * played,
        "wanted": seats * entry.wanted,
    }
    if seats == 2:
        score = Estimate.of(entry.tally["score"])
        return row | {"score": score.mean, "score_interval": list(score.share_interval())}
    seen = entry.tally["0.outcome"].seen
    counts = {name: seen[number * TICKS] for number, name in enumerate(OUTCOMES)}
    return row | {
        "outcomes": {name: count / played for name, count in counts.items()},
        "outcome_intervals": {name: list(wilson(count, played)) for name, count in counts.items()},
    }


def _played(row: dict[str, Any]) -> str:
    return f"{row['battles']:,} of {row['wanted']:,}"


def _chance(row: dict[str, Any], side: str) -> list[str]:
    return [words.percent(row["outcomes"][side]), _span(row["outcome_intervals"][side])]


def _span(interval: list[float]) -> str:
    return words.percent_span((interval[0], interval[1]))
