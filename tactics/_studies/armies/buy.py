"""Which army should each side buy?"""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Unpack

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import tidy, unknown
from tactics._runner.options import Options, RunOptions, battle_count
from tactics._scenario.scenario import SIDES, Scenario, as_scenario
from tactics._studies.armies.buy_result import Choice, Purchase, Shopping
from tactics._studies.armies.judge import Judge, goal_of, with_armies
from tactics._studies.armies.market import Market, Mix, blend
from tactics._studies.armies.shop import Army, Shop, price, read_budget, unit_named
from tactics._studies.odds import Source
from tactics._studies.statistics import Interval, wilson
from tactics._studies.study import study

BATTLES_A_PAIR = 2_000
_LEADING = 6


@study
def buy(
    scenario: Source,
    budget: float,
    battles: int = BATTLES_A_PAIR,
    *,
    side: str | None = None,
    defender_budget: float | None = None,
    only: str | Iterable[str] | None = None,
    pure: bool = False,
    goal: str | None = None,
    **options: Unpack[RunOptions],
) -> Purchase:
    """The best army for a budget; when both sides buy, each side's best mix of armies.

    `side` is who buys: "attacker", "defender" or "both". By default both do, except one whose army
    was changed after loading. `only` limits the shop, and `pure` allows one unit type an army.
    """
    scenario = as_scenario(scenario)
    goal_of(scenario, goal)  # A game without armies is refused before its shop is looked for.
    budgets = dict.fromkeys(SIDES, read_budget(budget, "budget"))
    if defender_budget is not None:
        budgets["defender"] = read_budget(defender_budget, "defender_budget")
    buyers, kinds = _buyers(scenario, side), _kinds(scenario, only)
    if only is not None and len(buyers) == 2:
        scenario = _fought_by(scenario, kinds)
    shops = {each: _shop(scenario, each, kinds, budgets[each], pure) for each in buyers}
    attackers = map(dict, shops["attacker"].starts() if "attacker" in shops else ())
    judge = Judge(goal_of(scenario, goal, attackers), battle_count(battles), Options.of(options))
    market = Market(scenario, shops, judge)
    mixes, running = market.settle()
    ranked = {each: market.ranked(each, mixes, running[each]) for each in shops}
    shopping = {
        each: Shopping(
            float(shop.budget),
            {kind: float(cost) for kind, cost in shop.prices.items()},
            not shop.listed,
            [(dict(army), found.value) for army, found in ranked[each]],
        )
        for each, shop in shops.items()
    }
    choices = {
        each: [Choice(dict(army), mix[army]) for army in sorted(mix, key=lambda a: -mix[a])]
        for each, mix in mixes.items()
    }
    chance, interval = _measured_afresh(market, mixes)
    rows, columns = (
        _leading(mixes[each], [army for army, _ in ranked.get(each, ())], running[each])
        for each in SIDES
    )
    table = [[each.value for each in market.chances((a, b) for b in columns)] for a in rows]
    simulated = any(each.battles for each in market.known.values())
    return Purchase(
        market.battle((rows[0], columns[0])),
        choices["attacker"],
        choices["defender"],
        chance,
        interval,
        judge.battles if simulated else None,
        judge.options.seed,
        _goal=judge.goal,
        _shopping=shopping,
        _armies=([*map(dict, rows)], [*map(dict, columns)]),
        _table=table,
    )


def _leading(mix: Mix, ranked: list[Army], running: list[Army]) -> list[Army]:
    """A side's armies for the table: those to buy, and then the next best."""
    best = [army for place, army in enumerate(ranked) if place < _LEADING or army in running]
    return list(dict.fromkeys([*sorted(mix, key=lambda army: -mix[army]), *best]))


def _buyers(scenario: Scenario, side: str | None) -> list[str]:
    if side is not None:
        if (name := tidy(str(side))) not in (*SIDES, "both"):
            raise InputError("side: " + unknown("side", name, (*SIDES, "both")))
        return list(SIDES) if name == "both" else [name]
    changed = [f"{key}." for key, _ in scenario.origin.changes]
    if buyers := [
        each
        for each in SIDES
        if not any(key.startswith((f"{each}.army.", f"{each}.territories.")) for key in changed)
    ]:
        return buyers
    raise InputError("both armies were given, so say who buys: --side attacker, defender or both.")


def _kinds(scenario: Scenario, only: str | Iterable[str] | None) -> list[str]:
    if only is None:
        return [kind for kind in scenario.setup.units if kind not in scenario.game.not_for_sale]
    names = [name for name in only.split(",") if name.strip()] if isinstance(only, str) else only
    if not (kinds := {unit_named(scenario, name) for name in names}):
        raise InputError("only: name at least one unit.")
    return [kind for kind in scenario.setup.units if kind in kinds]


def _fought_by(scenario: Scenario, kinds: list[str]) -> Scenario:
    """The scenario; or, if it is on land and the shop sells ships, one that is at sea."""
    for kind in kinds:
        if isinstance(with_armies(scenario, defender={kind: 2}), InputError):
            moved = with_armies(scenario, attacker={kind: 2}, defender={kind: 2})
            if isinstance(moved, Scenario):
                return moved
    return scenario


def _shop(scenario: Scenario, side: str, kinds: list[str], budget: Fraction, pure: bool) -> Shop:
    refusals: list[InputError] = []

    @cache
    def allowed(army: Army) -> bool:
        if isinstance(found := with_armies(scenario, **{side: dict(army)}), InputError):
            refusals.append(found)
        return isinstance(found, Scenario)

    prices = {kind: price(scenario, kind) for kind in kinds}
    if free := [kind for kind in kinds if not prices[kind]]:
        raise InputError(
            f"units.{free[0]}.cost: is 0, so there would be no end to buying it."
            " Give it a price, or leave it out with --only."
        )
    if budget < (cheapest := min(prices.values())):
        raise InputError(
            f"budget: {float(budget):g} buys nothing; the cheapest unit costs {float(cheapest):g}."
        )
    if budget // cheapest > limits.ARMY:
        raise InputError(f"budget: it buys more than the limit of {limits.ARMY:,} units a side.")
    own = scenario.armies[side]
    stock = {
        kind: cost
        for kind, cost in prices.items()
        if cost <= budget and (kind in own or allowed(tuple((own | {kind: 1}).items())))
    }
    shop = Shop(stock, budget, pure, allowed)
    if not stock or not (shop.starts() if shop.listed is None else shop.listed):
        reason = f" {refusals[-1]}" if refusals else ""
        raise InputError(f"the {side} can buy no army that may fight this battle.{reason}")
    return shop


def _measured_afresh(market: Market, mixes: dict[str, Mix]) -> tuple[float, Interval | None]:
    """The chance under the mixes. Armies chosen on a run of luck would flatter it on that run."""
    pairs = list(itertools.product(mixes["attacker"], mixes["defender"]))
    weights = [mixes["attacker"][ours] * mixes["defender"][theirs] for ours, theirs in pairs]
    chances, judge = market.chances(pairs), market.judge
    if simulated := any(each.battles for each in chances):
        options = replace(judge.options, seed=(judge.options.seed + 1) % (limits.SEED + 1))
        chances = replace(judge, options=options).chances([*map(market.battle, pairs)])
    chance = blend(list(zip(weights, chances, strict=True))).value
    # A blend of chances varies no more than one chance with the same mean does.
    return chance, wilson(chance * judge.battles, judge.battles) if simulated else None
