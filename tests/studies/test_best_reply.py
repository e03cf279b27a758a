"""The exact best reply, against brute force and against a known theorem."""

import itertools
import random
from pathlib import Path

import pytest

import tactics
from tactics._core import limits
from tactics._core.dice import ScriptedDice
from tactics._core.measures import margin
from tactics._core.state import clone


def skirmish(units, attacker, defender, policy, **rules):
    changes = {
        f"units.{kind}": dict(zip(("health", "damage", "armour"), stats, strict=True))
        for kind, stats in units.items()
    }
    changes |= {"attacker.army": attacker, "defender.army": defender, "defender.policy": policy}
    return tactics.load("skirmish", changes=changes | {f"rules.{k}": v for k, v in rules.items()})


def brute_force(fight):
    """The attacker plays `random` on scripted dice: every pick, with nothing merged or cut."""
    if not fight.running():
        return -margin(fight)
    faces, best = range(1, len(fight.defender.units) + 1), -100
    for picks in itertools.product(faces, repeat=len(fight.attacker.units)):
        after = clone(fight)
        after.attacker.dice = ScriptedDice(picks)
        after.advance()
        best = max(best, brute_force(after))
    return best


def spiteful(me, enemy, battle):
    return enemy.target != me.id, (enemy.id + me.id + battle.round) % 3


def envious(me, enemy):
    return enemy.doomed, abs(enemy.health - me.health)


def idiomatic(me, enemies, dice):
    return min(enemies, key=lambda enemy: (enemy.life, -enemy.id))


DEFENDERS = [
    "weakest",
    "sticky-strongest",
    "no-overkill-threat",
    "spiteful",
    "envious",
    "idiomatic",
]


@pytest.mark.parametrize("activation", ["simultaneous", "attacker-first", "defender-first"])
@pytest.mark.parametrize("policy", DEFENDERS)
def test_against_brute_force(policy, activation):
    tactics.ranking(spiteful), tactics.ranking(envious), tactics.policy(idiomatic)
    dice = random.Random(policy + activation)
    for ours, theirs in [("2 a", "2 a, 1 b"), ("2 a, 1 b", "2 b"), ("1 a, 1 b", "1 a, 1 b")]:
        units = {k: (dice.randint(5, 8), dice.randint(3, 5), dice.randint(0, 1)) for k in "ab"}
        rounds = dice.choice([2, limits.ROUNDS, limits.ROUNDS])
        scenario = skirmish(units, ours, theirs, policy, activation=activation, rounds=rounds)
        result = tactics.best_reply(scenario, ["weakest"])
        assert result.margin == pytest.approx(brute_force(scenario.opening)), scenario.to_toml()
        assert result.plan[-1].attacker_health - result.plan[-1].defender_health == pytest.approx(
            result.margin
        )


@pytest.mark.parametrize("seed", range(8))
def test_threat_is_perfect_for_one_against_many(seed):
    """Proved by Furtak and Buro (2010)."""
    dice = random.Random(seed)
    units = {kind: (dice.randint(1, 12), dice.randint(2, 9), dice.randint(0, 1)) for kind in "abcd"}
    scenario = skirmish(units | {"hero": (1000, 5, 1)}, "1 hero", "a, b, c, d", "weakest")
    result = tactics.best_reply(scenario, "threat")
    assert result.outcome == "attacker"
    assert result.policies[0].distance == pytest.approx(0, abs=1e-9)


def test_a_distance_worked_by_hand():
    # The ogre first: 2 rounds under both, then 1 under the rat, costs 23. The rat first costs 31.
    units = {"hero": (100, 5, 0), "ogre": (10, 10, 0), "rat": (5, 1, 0)}
    result = tactics.best_reply(skirmish(units, "hero", "ogre, rat", "weakest"), ["weakest"])
    assert (result.margin, result.policies[0].margin, result.policies[0].distance) == (77, 69, 8)
    assert [each.targets for each in result.plan] == [{0: 1}, {0: 1}, {0: 2}]


def test_a_stalemate_ends():
    units = {"a": (5, 2, 9), "soft": (4, 1, 0), "hard": (4, 1, 9)}
    result = tactics.best_reply(skirmish(units, "a", "soft, hard", "weakest"), ["weakest"])
    assert (result.margin, result.outcome) == (50, "undecided")


def test_the_command_and_its_report(cli):
    answer = cli("best-reply", "patrol", "-n", 200, "--out", "o", "--json").json
    rows = {each["policy"]: each for each in answer["policies"]}
    for name in ("threat", "no-overkill-weakest", "random"):
        played = tactics.run(tactics.load("patrol", changes={"attacker.policy": name}), 200)
        assert rows[name]["margin"] == pytest.approx(-played.measures["margin"].mean, abs=1e-5)
        assert rows[name]["distance"] == pytest.approx(answer["margin"] - rows[name]["margin"])
    low, high = rows["random"]["distance_interval"]
    assert low < rows["random"]["distance"] < high
    assert "With perfect play" in Path("o/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("skirmish", "too large"),
        ("skirmish --set size=5000", "too large"),
        ("mixed", "units.archer.damage: this rolls dice"),
        ("skirmish-risk", "rules.dice: this rolls dice"),
        ("patrol --set rules.activation=random", "rules.activation: this rolls dice"),
        ("patrol --set defender.policy=sticky-random", "leaves its choice to chance"),
        ("patrol --set rules.ties=random", "leaves its choice to chance"),
        ("risk", "is for a skirmish"),
    ],
)
def test_what_it_refuses(cli, words, message):
    answer = cli("best-reply", *words.split())
    assert answer.code == 2
    assert message in answer.err


def test_a_search_that_outgrows_its_guess_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "REPLY_ROUNDS", 500)
    with pytest.raises(tactics.InputError, match="limit of 500 rounds"):
        tactics.best_reply("patrol")


def test_a_defender_with_memory_is_refused():
    @tactics.policy
    class Grudge:
        def __call__(self, me, enemies, dice):
            return enemies[0]

    with pytest.raises(tactics.InputError, match="remembers"):
        tactics.best_reply(tactics.load("patrol", changes={"defender.policy": Grudge}))


def test_a_defender_that_fails_in_the_search_is_named():
    @tactics.ranking
    def brittle(me, enemy):
        return enemy.life / (me.health - 15)

    changes = {"defender.policy": brittle, "attacker.policy": "weakest"}
    with pytest.raises(tactics.PluginError, match=r"brittle.*line \d+.*ZeroDivisionError"):
        tactics.best_reply(tactics.load("patrol", changes=changes), ["weakest"])
