"""Risk's exact odds: the chance of every position, carried forward a round at a time."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tactics._core import limits
from tactics._core.chances import grouped
from tactics._core.errors import InputError
from tactics._core.game import Solution
from tactics._games.risk.rules import Force, Invasion, beats, with_die

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_NEGLIGIBLE = 1e-290  # Just above where floats lose their precision.
_MOST_HANDS = 5_000


def _hands(force: Force) -> list[tuple[Ints, Floats]]:
    """For each number of dice from 1, every hand and its chance."""
    found, chances = [], {0: 1.0}
    for held in range(min(force.most_dice, len(force.roster))):
        grown: dict[int, float] = defaultdict(float)
        for hand, chance in chances.items():
            for die in range(1, force.sides + 1):
                grown[with_die(hand, held, die)] += chance / force.sides
        if len(chances := grown) > _MOST_HANDS:
            raise InputError(
                f"{held + 1} dice of {force.sides} sides pass the limit of {_MOST_HANDS:,}"
                " different rolls for exact odds. Use `tactics run` to simulate them."
            )
        found.append((np.array(list(chances)), np.array(list(chances.values()))))
    return found


def roll_odds(fight: Invasion) -> Floats:
    """`odds[attack dice, defence dice, pairs]` is the attacker's chance of winning that many."""
    ours, theirs = _hands(fight.attacker), _hands(fight.defender)
    odds = np.zeros((len(ours) + 1, len(theirs) + 1, min(len(ours), len(theirs)) + 1))
    edge = fight.attacker.bonus - fight.defender.bonus
    for attack, (hands, chances) in enumerate(ours, 1):
        for defence, (answers, others) in enumerate(theirs, 1):
            pairs = range(min(attack, defence))
            won = np.sum(
                [beats(hands[:, None], answers, pair, edge, fight.wins_ties) for pair in pairs], 0
            )
            weights = np.outer(chances, others).ravel()
            found = np.bincount(won.ravel(), weights, odds.shape[2])
            odds[attack, defence] = found / found.sum()  # Or rounding would grow with each round.
    return odds


def solve(fight: Invasion) -> Solution:
    attackers, defenders = len(fight.attacker.roster), len(fight.defender.roster)
    if attackers * defenders > limits.EXACT_STATES:
        raise InputError(
            f"{attackers:,} against {defenders:,} is past the limit of {limits.EXACT_STATES:,}"
            " positions for exact odds. Use `tactics run` to simulate it."
        )
    odds = roll_odds(fight)
    won = np.arange(odds.shape[2])
    # By the defenders left in all: their dice, and whether a territory has just fallen.
    left, behind = np.arange(defenders + 1), np.array(fight.behind[::-1])
    facing = left - behind[np.maximum(np.searchsorted(behind, left) - 1, 0)]
    defence_dice = np.minimum(facing, fight.defender.most_dice)
    falls = np.isin(left, behind) & (left > 0)

    a, d = np.array([attackers]), np.array([defenders])
    p: NDArray[Any] = np.ones(1)
    ends: list[tuple[Ints, Ints, Floats]] = []
    pruned, width = 0.0, defenders + 1
    while len(p):
        attack, defence = np.minimum(a, fight.attacker.most_dice), defence_dice[d]
        over = (a <= (fight.retreat_at if ends else 0)) | (d == 0)
        if fight.equal_dice:
            over |= attack < defence
        if len(ends) == fight.last_round:
            over[:] = True
        ends.append((a[over], d[over], p[over]))
        going = ~over
        attack, defence = attack[going], defence[going]
        chances = odds[attack, defence] * p[going, None]
        places = (a[going] - np.minimum(attack, defence)) * width + d[going]
        kept = chances > _NEGLIGIBLE
        places = (places[:, None] + won * (width - 1))[kept]
        if len(behind) > 1:
            places -= width * (falls[places % width] & (np.broadcast_to(won, kept.shape)[kept] > 0))
        pruned += chances[~kept].sum()
        places, merged = np.unique(places, return_inverse=True)
        p = np.bincount(merged, chances[kept])
        a, d = np.divmod(places, width)
    return _solution(ends, attackers, defenders, float(pruned))


def _solution(
    ends: list[tuple[Ints, Ints, Floats]], attackers: int, defenders: int, pruned: float
) -> Solution:
    a, d, p = (np.concatenate(column) for column in zip(*ends, strict=True))
    rounds = np.repeat(np.arange(len(ends)), [len(chances) for *_, chances in ends])
    left = {"attacker": grouped(a, p), "defender": grouped(d, p)}
    return Solution(
        outcomes={
            "attacker": float(p[d == 0].sum()),
            "defender": float(p[a == 0].sum()),
            "undecided": float(p[(a > 0) & (d > 0)].sum()),
        },
        distributions={
            "margin": grouped(100 * d / defenders - 100 * a / attackers, p),
            "lead": grouped(d - a, p),
            "attacker_survivors": left["attacker"],
            "defender_survivors": left["defender"],
            "rounds": grouped(rounds, p),
        },
        survivors={
            side: [({"troop": int(n)} if n else {}, chance) for n, chance in counts.items()]
            for side, counts in left.items()
        },
        pruned=pruned,
    )
