"""The axes of plots over a grid of settings."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import NDArray

from tactics._report import charts
from tactics._studies.vary import Grid, shown

_MOST_TICKS = 16


def axis_label(keys: Sequence[str]) -> str:
    return charts.literal(", ".join("Units a side" if key == "size" else key for key in keys))


def line_name(grid: Grid, line: Sequence[int]) -> str:
    return ", ".join(map(shown, grid.held(line[0]).values()))


def lay_along(axes: Axes, grid: Grid) -> NDArray[np.float64]:
    """Put the key that goes across on the x axis, and give the place of each of its values."""
    values = grid.along(grid.lines[0])
    axes.set_xlabel(axis_label([grid.across]))
    if not grid.is_numeric(grid.across):
        _name_places(axes.xaxis, list(map(shown, values)))
        axes.set_xlim(-0.5, len(values) - 0.5)
        return np.arange(len(values), dtype=float)
    places = np.array(values, dtype=float)
    if places[0] > 0 and np.median(places) < places[-1] / 5:  # Else most would crowd at the left.
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        every = -(-len(values) // _MOST_TICKS)
        axes.set_xticks(places[::every], list(map(shown, values[::every])))
    elif all(isinstance(value, int) for value in values):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return places


def lay_map(axes: Axes, grid: Grid, colours: Any, **style: Any) -> Any:
    """Draw a square for each cell. `colours` has a value, or a colour, by the cell's number."""
    image = axes.imshow(
        np.asarray(colours)[np.array(grid.lines)],
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        **style,
    )
    _name_places(axes.xaxis, list(map(shown, grid.along(grid.lines[0]))))
    _name_places(axes.yaxis, [line_name(grid, line) for line in grid.lines])
    axes.set(xlabel=axis_label([grid.across]), ylabel=axis_label(grid.others))
    return image


def mark_borders(axes: Axes, grid: Grid, regions: Sequence[Any]) -> None:
    """Draw a line on a map wherever two neighbouring cells are in different regions."""
    laid = np.asarray(regions)[np.array(grid.lines)]
    rows, columns = np.nonzero(laid[:, 1:] != laid[:, :-1])
    axes.vlines(columns + 0.5, rows - 0.5, rows + 0.5, color="black", capstyle="projecting")
    rows, columns = np.nonzero(laid[1:] != laid[:-1])
    axes.hlines(rows + 0.5, columns - 0.5, columns + 0.5, color="black", capstyle="projecting")


def _name_places(axis: Any, names: Sequence[str]) -> None:
    every = -(-len(names) // _MOST_TICKS)
    labels = [textwrap.fill(name, 18, max_lines=3) for name in names[::every]]
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 60
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(range(0, len(names), every), list(map(charts.literal, labels)), **slant)
