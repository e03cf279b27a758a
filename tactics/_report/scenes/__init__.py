"""A moment of a battle as SVG, drawn in each game's own way. templates/battle.css colours it."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from tactics._report.markup import Content, tag
from tactics._report.scenes import axis_allies, baseball, battlefield, general, kdm, risk, skirmish
from tactics._report.scenes.moment import Moment
from tactics._report.scenes.shapes import HEIGHT, WIDTH

MOST_UNITS = 1_000
"""Larger battles are drawn by unit type."""


class Scene(NamedTuple):
    """`pace` is how many milliseconds a round is shown for in play."""

    draw: Callable[[Moment], Content]
    pace: int


_GENERAL = Scene(general.draw, 300)
_SCENES = {
    "skirmish": Scene(skirmish.draw, 200),
    "risk": Scene(risk.draw, 500),
    "battlefield": Scene(battlefield.draw, 80),
    "axis-allies": Scene(axis_allies.draw, 500),
    "kdm": Scene(kdm.draw, 500),
    "baseball": Scene(baseball.draw, 400),
}


def pace(game: str) -> int:
    return _SCENES.get(game, _GENERAL).pace


def draw(moment: Moment) -> Markup:
    game = moment.scenario.game.name
    small = len(moment.units) <= MOST_UNITS
    scene = _SCENES.get(game, _GENERAL).draw if small else general.by_type
    return tag(
        "svg.scene",
        scene(moment),
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        role="group",
        aria_label=f"The battle after round {moment.after.round}",
        data_scene=scene.__module__.rpartition(".")[2],
    )
