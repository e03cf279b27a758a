"""A sweep's plots: curves along one key, or a map of two."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tactics._core.measures import Measure
from tactics._report import charts
from tactics._studies.odds import Odds
from tactics._studies.odds_text import label
from tactics._studies.statistics import Interval, wilson
from tactics._studies.sweep.result import Sweep
from tactics._studies.sweep.text import heading, title
from tactics._studies.vary_plots import axis_label, lay_along, lay_map, line_name, mark_borders

Reading = Callable[[Odds], tuple[float, Interval | None]]

_MOST_CURVES = 6
_SHADES = {
    "attacker": charts.ATTACKER,
    "defender": charts.DEFENDER,
    "draw": charts.COLOURS[2],
    "undecided": charts.COLOURS[6],
}


def outcomes(result: Sweep) -> Figure:
    if result._grid.others:
        return _by_line(result, _chance("attacker"), "Attacker's chance (%)", 50, "RdBu_r")
    figure, (axes,) = charts.panels(title(result))
    places, names = lay_along(axes, result._grid), result._outcomes()
    curves = [
        _curve(axes, result, places, result._grid.lines[0], _chance(name), _SHADES[name])
        for name in names
    ]
    charts.legend(axes, curves, list(map(heading, names)))
    axes.set(ylabel=_with_interval(result, "Chance (%)"), ylim=(-3, 103))
    return figure


def measure(result: Sweep, which: Measure) -> Figure:
    def mean(odds: Odds) -> tuple[float, Interval | None]:
        return odds.measures[which.name].mean, odds.measures[which.name].interval

    def chance(odds: Odds) -> tuple[float, Interval | None]:
        share, n = odds.measures[which.name].mean, odds.battles
        return _in_percent(share, wilson(round(share * n), n) if n else None)

    if which.yes_or_no:
        return _by_line(result, chance, f"{label(which)}, chance (%)", 50, "RdBu_r")
    text = f"{label(which)}, mean" + (f" ({which.unit.strip()})" if which.unit else "")
    if which.signed:
        return _by_line(result, mean, f"{text}\nabove 0, the defender is ahead", 0, "RdBu")
    return _by_line(result, mean, text, None, "viridis")


def _chance(name: str) -> Reading:
    return lambda odds: _in_percent(odds.outcomes[name], (odds.outcome_intervals or {}).get(name))


def _in_percent(chance: float, ends: Interval | None) -> tuple[float, Interval | None]:
    return 100 * chance, ends and (100 * ends[0], 100 * ends[1])


def _with_interval(result: Sweep, text: str) -> str:
    return text + "\n(with 95% interval)" * any(odds.battles for _, odds in result.cells)


def _by_line(result: Sweep, read: Reading, text: str, level: float | None, shades: str) -> Figure:
    """One figure in every cell. `level` is where it favours neither side."""
    grid = result._grid
    if len(grid.lines) > _MOST_CURVES:
        return _map(result, read, text, level, shades)
    figure, (axes,) = charts.panels(title(result))
    places = lay_along(axes, grid)
    curves = [
        _curve(axes, result, places, line, read, charts.colour(number))
        for number, line in enumerate(grid.lines)
    ]
    if grid.others:
        names = [line_name(grid, line) for line in grid.lines]
        charts.legend(axes, curves, names, axis_label(grid.others))
    if level is not None:
        axes.axhline(level, color="black", linewidth=0.8)
    axes.set_ylabel(charts.literal(_with_interval(result, text)))
    return figure


def _map(result: Sweep, read: Reading, text: str, level: float | None, shades: str) -> Figure:
    figure, (axes,) = charts.panels(title(result), size=(7.5, 5.5))
    means = _points(result, range(len(result._grid.cells)), read)[:, 0]
    ends = {}
    if level is not None:
        reach = level or float(np.nanmax(np.abs(means))) or 1.0
        ends = {"vmin": level - reach, "vmax": level + reach}
        mark_borders(axes, result._grid, list(means > level))
        text += f"\n(the black line is at {level:g})"
    image = lay_map(axes, result._grid, means, cmap=shades, **ends)
    figure.colorbar(image, label=charts.literal(text))
    return figure


def _points(result: Sweep, cells: Sequence[int], read: Reading) -> charts.Points:
    found = result._found
    return charts.points([read(found[n]) if n in found else (np.nan, None) for n in cells])


def _curve(
    axes: Axes, result: Sweep, places: charts.Points, line: list[int], read: Reading, shade: str
) -> object:
    joined = result._grid.is_numeric(result._grid.across)
    return charts.curve(axes, places, _points(result, line, read), shade, joined)
