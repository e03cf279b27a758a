"""A sweep in words and a table."""

from tactics._core.measures import Measure
from tactics._report import words
from tactics._report.document import Aside, Block, Document, Table
from tactics._studies.dropped import dropped_text
from tactics._studies.odds import Odds
from tactics._studies.odds_text import figure, label
from tactics._studies.sweep.result import Sweep
from tactics._studies.vary import cell_text, shown, understood_in_all

_HEADINGS = {
    "attacker": "Attacker wins",
    "defender": "Defender wins",
    "draw": "Draw",
    "undecided": "Undecided",
}


def title(result: Sweep) -> str:
    return f"{result.scenario.title}, varying {words.listed(list(result._grid.values))}"


def heading(outcome: str) -> str:
    return _HEADINGS[outcome]


def document(result: Sweep) -> Document:
    blocks = understood_in_all([odds.scenario for _, odds in result.cells])
    blocks += [_headline(result), *dropped_text(result.dropped), _table(result), *_method(result)]
    return Document(f"Sweep: {title(result)}", blocks)


def _headline(result: Sweep) -> str:
    ordered = sorted(result.cells, key=lambda each: each[1].outcomes["attacker"])
    chances = [words.percent(odds.outcomes["attacker"]) for _, odds in (ordered[0], ordered[-1])]
    if chances[0] == chances[1]:
        return f"The attacker's chance is {chances[0]} throughout."
    return (
        f"The attacker's chance runs from {chances[0]}, at {cell_text(ordered[0][0])},"
        f" to {chances[1]}, at {cell_text(ordered[-1][0])}."
    )


def _table(result: Sweep) -> Table:
    keys, outcomes, measures = list(result._grid.values), result._outcomes(), result._measures()
    leads = [each for each in measures if each.signed]
    measures = [*leads[:1], *(each for each in measures if each.yes_or_no)]
    rows = [
        [
            *map(shown, cell.values()),
            *(words.percent(odds.outcomes[name]) for name in outcomes),
            *(_mean(measure, odds) for measure in measures),
        ]
        for cell, odds in result.cells
    ]
    numbers = [place for place, key in enumerate(keys) if result._grid.is_numeric(key)]
    return Table(
        [*keys, *map(heading, outcomes), *map(label, measures)],
        rows,
        numbers=[*numbers, *range(len(keys), len(keys) + len(outcomes))],
    )


def _mean(measure: Measure, odds: Odds) -> str:
    summary = odds.measures[measure.name]
    if measure.yes_or_no:
        return words.percent(summary.mean)
    return figure(measure, summary.mean) + words.give_or_take(summary.mean, summary.interval)


def _method(result: Sweep) -> list[Block]:
    played = [odds for _, odds in result.cells if odds.battles]
    if not played:
        return [Aside("Exact odds. Give a number of battles (-n) to simulate instead.")]
    widest = max(
        abs(end - odds.outcomes[name])
        for odds in played
        for name, interval in (odds.outcome_intervals or {}).items()
        for end in interval
    )
    exact = len(result.cells) - len(played)
    text = f"Exact odds in {words.counted(exact, 'row')}, and " if exact else ""
    text += (
        f"{words.counted(played[0].battles or 0, 'battle')} a row{' in the rest' * bool(exact)},"
        f" on the same dice; seed {played[0].seed}. ± is a 95% interval; those of the chances"
        f" reach at most {words.number(100 * widest)} points either way."
    )
    return [Aside(text)]
