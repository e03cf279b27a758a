"""Kingdom Death: the monster's wounds, and each attack's dice to hit and to wound."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from tactics._games.kdm.rules import D10, HIT, PERFECT_HIT
from tactics._report import words
from tactics._report.markup import Content, Parts, tag
from tactics._report.scenes import general
from tactics._report.scenes.moment import Moment
from tactics._report.scenes.shapes import (
    EDGE,
    HEIGHT,
    WIDTH,
    Box,
    die,
    health_bar,
    piece,
    rect,
    shortened,
    text,
    token,
    unit_card,
)

_MOST_ROWS = 10
_MOST_PIPS = 40
_PANEL = 64
_HIT_DICE, _WOUND_DICE, _DICE_WIDTH = 204, 326, 112


def draw(moment: Moment) -> Content:
    survivors, monsters = (party.roster for party in moment.armies)
    if len(survivors) + 3 * len(monsters) > _MOST_ROWS + 1:
        return general.draw(moment)
    top = EDGE + len(monsters) * (_PANEL + 4) + 26
    pitch = min(52, (HEIGHT - 24 - top) / len(moment.units))
    rows = [Box(EDGE, top + pitch * n, 180, pitch * 0.88) for n in range(len(moment.units))]
    return (
        [
            _monster(moment, monster, Box(EDGE, EDGE + n * (_PANEL + 4), WIDTH - 2 * EDGE, _PANEL))
            for n, monster in enumerate(monsters)
        ],
        text("faint", EDGE, top - 12, "Survivors"),
        text("faint", _HIT_DICE, top - 12, "To hit"),
        text("faint", _WOUND_DICE, top - 12, "To wound"),
        [unit_card(moment, unit, rows[unit.id]) for unit in survivors],
        [text("defender", EDGE, rows[m.id].centre[1], _attacks(m)) for m in monsters],
        [_attack(unit, rows[unit.id]) for unit in moment.units if unit.hit_dice],
        text(
            "faint.middle", WIDTH / 2, HEIGHT - 12, "Filled dice succeed; ringed ones are 10s.", 12
        ),
    )


def _attacks(monster: Any) -> str:
    if not monster.hit_dice:
        return ""
    return f"Attacks {shortened(monster.aim.kind, 14)} {monster.aim.id}"


def _monster(moment: Moment, monster: Any, panel: Box) -> Markup:
    track = Box(panel.x + 60, panel.y + 38, panel.width - 72, 14)
    most, left = int(monster.max_health), int(monster.health)
    wounds: Content = health_bar(moment, monster, track)
    if most <= _MOST_PIPS:
        width, was = track.width / most, moment.earlier[monster.id].health
        wounds = [
            rect(
                "bar" if n < left else "lost" if n < was else "track",
                Box(track.x + n * width, track.y, width - 2, track.height),
                3,
            )
            for n in range(most)
        ]
    tally = f"toughness {monster.toughness} · {left} of {most} wounds left"
    return piece(
        moment,
        monster,
        rect("card", panel, 8),
        token(monster, panel.x + 30, panel.centre[1], 20),
        text("heading.defender", track.x, panel.y + 20, shortened(monster.kind, 21)),
        text("faint.end", track.x + track.width, panel.y + 20, tally),
        wounds,
    )


def _attack(figure: Any, row: Box) -> Markup:
    lands = [figure.hit_roll(face, figure.aim) in (HIT, PERFECT_HIT) for face in figure.hit_dice]
    if figure.cancelled:
        total = "cancelled"
    elif figure.side == "defender":
        total = f"{figure.wounds} damage"
    else:
        total = words.counted(figure.wounds, "wound") if figure.wounds else "no wound"
    critical = figure.critical_wounds > 0
    y = row.centre[1]
    return tag(
        "g",
        _dice(figure, _HIT_DICE, row, figure.hit_dice, lands),
        _dice(figure, _WOUND_DICE, row, figure.wound_dice, figure.dealt, figure.sharp_dice),
        text("end.strong" if figure.wounds else "end.faint", WIDTH - EDGE, y - 7 * critical, total),
        text("end.attacker", WIDTH - EDGE, y + 8, "critical", 12) if critical else None,
    )


def _dice(
    figure: Any,
    left: float,
    row: Box,
    faces: Sequence[int],
    succeed: Sequence[int],
    sharp: Sequence[int] = (),
) -> Parts:
    pitch = min(38, row.height * 0.9, _DICE_WIDTH / max(1, len(faces)))
    for place, (face, succeeds) in enumerate(zip(faces, succeed, strict=True)):
        x, y, size = left + pitch * (place + 0.5), row.centre[1], pitch * 0.8
        style = "miss" if not succeeds else "perfect" if face == D10 else ""
        yield die(f"{figure.side}.{style}", x, y, size, face, D10)
        if sharp and sharp[place]:
            yield text("middle", x, y + size * 0.72, f"+{sharp[place]}", size * 0.38)
