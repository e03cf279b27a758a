"""A varied tournament in words and tables."""

import itertools

from tactics._report import words
from tactics._report.document import Aside, Block, Document, Table
from tactics._studies.dropped import dropped_text
from tactics._studies.tournament import text, why
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.varied import Crossover, VariedTournament
from tactics._studies.vary import cell_text, shown, understood_in_all

_MOST_LINES = 8
_MOST_COLUMNS = 3


def title(result: VariedTournament) -> str:
    titles = "; ".join(each.title for each in result.scenarios)
    return f"{titles}, varying {words.listed(list(result._grid.values))}"


def document(result: VariedTournament) -> Document:
    results = result._results
    blocks = understood_in_all([each for cell in results for each in cell.scenarios], False)
    cycles = [
        f"At {cell_text(cell)}, a cycle: {text.ring_text(ring)}."
        for cell, each in result.cells
        for ring in each.cycles
    ]
    blocks += [
        *_leaders(result),
        *_few(list(map(_crossover, result.crossovers)), "crossovers"),
        *_few(cycles, "cycles"),
        *_reasons(result),
        *dropped_text(result.dropped),
        _rankings(result),
        _pairings(result),
    ]
    if results[0]._terms.why and results[0].why:
        blocks.append(_stacked(result, [text.why_table(each) for each in results]))
    blocks.append(Aside("In a ranking, > is a verdict of better, ≈ too close to call, < worse."))
    return Document(f"Tournament: {title(result)}", blocks + text.method(results[0]))


def _few(lines: list[str], what: str) -> list[Block]:
    more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *[f"And {more:,} more {what}, in the JSON."] * (more > 0)]


def _leaders(result: VariedTournament) -> list[Block]:
    grid, firsts = result._grid, [each.ranking[0].policy for each in result._results]
    if len(set(firsts)) == 1:
        return [f"Ranked first throughout: {firsts[0]}."]
    parts = []
    if grid.others:
        for policy in sorted(dict.fromkeys(firsts), key=firsts.count, reverse=True):
            parts.append(f"{policy} in {firsts.count(policy):,}")
        return [f"Ranked first: {words.listed(parts)} of the {len(firsts):,} settings."]
    for policy, run in itertools.groupby(grid.lines[0], firsts.__getitem__):
        values = list(map(shown, grid.along(list(run))))
        ranged = grid.is_numeric(grid.across) and len(values) > 1
        where = f"{values[0]} to {values[-1]}" if ranged else words.listed(values)
        parts.append(f"{policy} at {where}")
    return [f"Ranked first, by {grid.across}: {'; '.join(parts)}."]


def _crossover(each: Crossover) -> str:
    held = f" with {cell_text(each.held)}" if each.held else ""
    start, end = map(shown, each.between)
    return (
        f"Crossover{held}: {each.policy} beats {each.opponent} at {each.key}={start}"
        f" and loses to it at {end}."
    )


def _reasons(result: VariedTournament) -> list[Block]:
    """Each policy that is ever first, where it most beats another such, or else its runner-up."""
    if not result._results[0].why:
        return list(text.reason(result._results[0]))
    leaders = dict.fromkeys(each.ranking[0].policy for each in result._results)
    wins = [
        (pair, cell, each)
        for cell, each in result.cells
        for pair in (each.matchups if len(leaders) > 1 else [text.top_pairing(each)])
        if pair.verdict == "better" and (len(leaders) == 1 or pair.opponent in leaders)
    ]
    widest = {win[0].policy: win for win in sorted(wins, key=lambda win: win[0].margin)}
    return [
        why.sentence(pair, each._meetings_of(pair), f" at {cell_text(cell)}")
        for pair, cell, each in (widest[policy] for policy in leaders if policy in widest)
    ]


def _order(result: Tournament) -> str:
    signs, order = {"better": " > ", "worse": " < "}, result.ranking[0].policy
    for above, below in itertools.pairwise(result.ranking):
        met = result._matchup(above.policy, below.policy)
        order += (signs.get(met.verdict, " ≈ ") if met else ", ") + below.policy
    return order


def _stacked(result: VariedTournament, tables: list[Table]) -> Table:
    """A table for each cell, as one with the settings in front."""
    grid = result._grid
    rows = [
        [*map(shown, cell.values()), *row]
        for cell, table in zip(grid.cells, tables, strict=True)
        for row in table.rows
    ]
    numbers = [place for place, key in enumerate(grid.values) if grid.is_numeric(key)]
    numbers += [len(grid.values) + place for place in tables[0].numbers]
    return Table([*grid.values, *tables[0].columns], rows, tables[0].title, numbers)


def _rankings(result: VariedTournament) -> Table:
    columns = ["Ranking", "Mean margin of the first"]
    return _stacked(
        result,
        [
            Table(columns, [[_order(each), text.margin(each.ranking[0])]])
            for each in result._results
        ],
    )


def _pairings(result: VariedTournament) -> Table:
    """A column for each pairing, where they are few and there is only a margin to show."""
    first = result._results[0]
    if len(result._pairs) > _MOST_COLUMNS or first._terms.edge or first._until_decided:
        return _stacked(result, [text.pairings_table(each) for each in result._results])
    columns = [f"{policy}\nagainst {opponent}" for policy, opponent in result._pairs]
    rows = [
        [text.margin(each) for pair in result._pairs for each in result._matchups(pair, [number])]
        for number in range(len(result.cells))
    ]
    return _stacked(result, [Table(columns, [row]) for row in rows])
