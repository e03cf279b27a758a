"""The plain views: of a game that has no scene of its own, and of a very large battle."""

from collections import Counter

from tactics._report.markup import Content, Parts, tag
from tactics._report.scenes.moment import Moment
from tactics._report.scenes.shapes import (
    EDGE,
    HEIGHT,
    Box,
    arrow,
    emphasis,
    grid,
    headings,
    ranks,
    rect,
    shortened,
    text,
)

CAMP = Box(EDGE, 54, 196, HEIGHT - 54 - EDGE)
_MOST_TYPES = 7


def draw(moment: Moment, shots: list[tuple[int, int]] | None = None) -> Content:
    """Both armies in ranks, with an arrow for each pair of a shooter's id and its target's."""
    if shots is None:
        shots = [(unit.id, target.id) for unit, target in moment.aims()]
    camps = [grid(len(army.roster), CAMP.on(army.side), 56) for army in moment.armies]
    cells = camps[0] + camps[1]
    arrows = (
        arrow(
            emphasis(moment, moment.units[shooter]),
            cells[shooter].centre,
            cells[target].centre,
            cells[target].width * 0.45,
        )
        for shooter, target in shots
    )
    return (
        headings(moment),
        tag("g.thin" if len(shots) > 30 else "g", arrows),
        ranks(moment, moment.units, cells),
    )


def by_type(moment: Moment) -> Parts:
    """A bar for each unit type."""
    yield headings(moment)
    for army in moment.armies:
        left, camp = Counter(unit.kind for unit in army.units), CAMP.on(army.side)
        kinds = Counter(unit.kind for unit in army.roster).most_common(_MOST_TYPES)
        for place, (kind, count) in enumerate(kinds):
            bar = Box(camp.x, camp.y + 28 + 44 * place, camp.width, 12)
            yield tag(
                f"g.{army.side}",
                text("", bar.x, bar.y - 12, f"{left[kind]:,} {shortened(kind, 18)}"),
                rect("track", bar, 6),
                rect("bar", bar._replace(width=bar.width * left[kind] / count), 6),
            )
