"""A varied tournament's plots: which policy is best where, and how each pairing goes."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tactics._report import charts
from tactics._studies.statistics import first_zero
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.standings import CLOSE, Standing
from tactics._studies.tournament.varied import VariedTournament
from tactics._studies.tournament.varied_text import title
from tactics._studies.vary_plots import lay_along, lay_map, mark_borders

_MOST_PANELS = 12
_MOST_MARKS = 150
_UNCLEAR = "Pale: the best has no clear win over the runner-up"


def best(result: VariedTournament) -> Figure:
    return _best_map(result) if result._grid.others else _best_curves(result)


def pairings(result: VariedTournament) -> Figure:
    return _pairing_maps(result) if result._grid.others else _pairing_curves(result)


def _shade(result: VariedTournament, policy: str) -> str:
    """Those that are ever first have the first choice of colours, which are few."""
    firsts = [each.ranking[0].policy for each in result._results]
    return charts.colour(list(dict.fromkeys([*firsts, *result._policies])).index(policy))


def _has_clear_first(result: Tournament) -> bool:
    met = result._matchup(result.ranking[0].policy, result.ranking[1].policy)
    return met is not None and met.verdict == "better"


def _legend(
    result: VariedTournament, axes: Axes, marks: Sequence[object], names: list[str], name: str = ""
) -> None:
    if not all(map(_has_clear_first, result._results)):
        marks, names = [*marks, Patch(color="black", alpha=0.15)], [*names, _UNCLEAR]
    charts.legend(axes, marks, names, name)


def _points(standings: Sequence[Standing]) -> charts.Points:
    return charts.points([(each.margin, each.margin_interval) for each in standings])


def _under_strip(result: VariedTournament, label: str) -> tuple[Figure, Axes, charts.Points]:
    """Axes along the varied key, under a strip that shows the best policy."""
    figure, (strip, axes) = charts.panels(
        title(result), 2, 1, (9, 4.8), sharex=True, height_ratios=[1, 11]
    )
    places = lay_along(axes, result._grid)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_ylabel(f"{label} (% of health)\nwith 95% interval")
    _draw_strip(result, strip, places)
    return figure, axes, places


def _draw_strip(result: VariedTournament, strip: Axes, places: charts.Points) -> None:
    results = [result._results[number] for number in result._grid.lines[0]]
    numeric = result._grid.is_numeric(result._grid.across)
    borders = [
        _border(strip, before, after, ends if numeric else [sum(ends) / 2] * 2)
        for (before, after), ends in zip(
            itertools.pairwise(results), itertools.pairwise(places), strict=True
        )
    ]
    strip.plot(places, np.zeros_like(places), alpha=0)
    left, right = strip.get_xlim()
    edges, start = [left, *borders, right], 0
    for policy, group in itertools.groupby(results, lambda each: each.ranking[0].policy):
        run, shade = list(group), _shade(result, policy)
        for place, each in enumerate(run, start):
            alpha = 0.6 if _has_clear_first(each) else 0.2
            strip.axvspan(edges[place], edges[place + 1], facecolor=shade, alpha=alpha, aa=False)
        _name_run(strip, policy, edges[start], edges[start + len(run)], (left, right))
        if start:
            strip.axvline(edges[start], color="black", linewidth=1)
        start += len(run)
    strip.set(xlim=(left, right), yticks=[])
    strip.set_ylabel("Best", rotation=0, ha="right", va="center")
    strip.spines[:].set_visible(False)
    strip.tick_params(which="both", bottom=False)


def _border(axes: Axes, before: Tournament, after: Tournament, ends: Sequence[float]) -> float:
    """Where one cell gives way to the next: where the lead changes hands, or else halfway."""
    old, new = before.ranking[0].policy, after.ranking[0].policy
    margins = [{each.policy: each.margin for each in cell.ranking} for cell in (before, after)]
    leads = [1.0, -1.0] if old == new else [each[old] - each[new] for each in margins]
    return _drawn_zero(axes, ends, leads)


def _drawn_zero(axes: Axes, places: Sequence[float], heights: Sequence[float]) -> float:
    """Where a curve is seen to reach 0, which depends on the scale of its axis."""
    scale = axes.xaxis.get_transform()
    zero = first_zero(list(scale.transform(np.array(places))), heights)
    return float(scale.inverted().transform(np.array([zero]))[0])


def _name_run(strip: Axes, policy: str, start: float, end: float, whole: Sequence[float]) -> None:
    """Name a stretch of the strip, if there is room."""
    left, right, first, last = strip.xaxis.get_transform().transform([start, end, *whole])
    if (right - left) / (last - first) > 0.014 * len(policy):
        middle = ((left + right) / 2 - first) / (last - first)
        name, style = charts.literal(policy), {"ha": "center", "va": "center"}
        strip.text(middle, 0.5, name, style, transform=strip.transAxes, fontsize="small")


def _best_curves(result: VariedTournament) -> Figure:
    figure, axes, places = _under_strip(result, "Mean margin")
    grid, curves = result._grid, []
    for number, policy in enumerate(result._policies):
        own = [
            each
            for cell in grid.lines[0]
            for each in result._results[cell].ranking
            if each.policy == policy
        ]
        shade, dash = _shade(result, policy), number // len(charts.COLOURS)
        joined = grid.is_numeric(grid.across)
        curves.append(charts.curve(axes, places, _points(own), shade, joined, dash))
    _legend(result, axes, curves, result._policies)
    return figure


def _pairing_curves(result: VariedTournament) -> Figure:
    """A line has the colour of its first policy (or a challenger's opponent), and dashes."""
    figure, axes, places = _under_strip(result, "Margin of the first named")
    grid, pairs, marks, nears = result._grid, result._pairs[:_MOST_PANELS], [], []
    for number, pair in enumerate(pairs):
        rows = _points(result._matchups(pair, grid.lines[0]))
        dash = [policy for policy, _ in pairs[:number]].count(pair[0])
        shade = _shade(result, pair[1] if result._terms.challenger else pair[0])
        marks.append(charts.curve(axes, places, rows, shade, grid.is_numeric(grid.across), dash))
        for each in result.crossovers:
            if {each.policy, each.opponent} == set(pair):
                within = (each.between[0] <= places) & (places <= each.between[1])
                nears.append(_drawn_zero(axes, list(places[within]), list(rows[within, 0])))
    names = [f"{policy} against {opponent}" for policy, opponent in pairs]
    if nears:
        marks += axes.plot(nears, [0] * len(nears), "o", color="black", markerfacecolor="white")
        names.append("Crossover")
    _legend(result, axes, marks, names)
    return figure


def _best_map(result: VariedTournament) -> Figure:
    figure, (axes,) = charts.panels(title(result), size=(8.5, 5))
    firsts = [each.ranking[0].policy for each in result._results]
    shades = {policy: _shade(result, policy) for policy in dict.fromkeys(firsts)}
    clear = list(map(_has_clear_first, result._results))
    colours = [
        to_rgba(shades[policy], 0.85 if sure else 0.3)
        for policy, sure in zip(firsts, clear, strict=True)
    ]
    lay_map(axes, result._grid, colours)
    mark_borders(axes, result._grid, firsts)
    marks = [Patch(color=shade, alpha=0.85) for shade in shades.values()]
    _legend(result, axes, marks, list(shades), "Best policy")
    return figure


def _pairing_maps(result: VariedTournament) -> Figure:
    grid, pairs = result._grid, result._pairs[:_MOST_PANELS]
    figure, panels = charts.gallery(title(result), len(pairs), (4.2, 3.4))
    cells = range(len(grid.cells))
    most = max(1.0, *(abs(each.margin) for cell in result._results for each in cell.matchups))
    for pair, axes in zip(pairs, panels, strict=True):
        matchups = result._matchups(pair, cells)
        margins = [each.margin for each in matchups]
        image = lay_map(axes, grid, margins, cmap="RdBu", vmin=-most, vmax=most)
        mark_borders(axes, grid, [each.verdict for each in matchups])
        axes.set_title(charts.literal(" against ".join(pair)), fontsize="medium")
        for row, line in enumerate(grid.lines if len(cells) <= _MOST_MARKS else ()):
            for column, number in enumerate(line):
                if matchups[number].verdict == CLOSE:
                    axes.text(column, row, "≈", ha="center", va="center")
    text = "Margin of the first named (% of health)\n≈ is too close to call"
    figure.colorbar(image, ax=panels, label=text)
    return figure
