"""The same battles as one would write them in ordinary Python, and as a bare Mesa model."""

import random

import mesa


class Archer:
    def __init__(self):
        self.health, self.target = 50, None


def pick(me, enemies, policy):
    if policy == "weakest":
        return min(enemies, key=lambda enemy: enemy.health)
    if policy == "sticky-random" and me.target and me.target.health > 0:
        return me.target
    return random.choice(enemies)


def skirmish(size, policies):
    armies = [[Archer() for _ in range(size)] for _ in policies]
    while all(armies):
        for army, enemies, policy in zip(armies, armies[::-1], policies, strict=True):
            for unit in army:
                unit.target = pick(unit, enemies, policy)
        for army in armies:
            for unit in army:
                unit.target.health -= 1
        armies = [[unit for unit in army if unit.health > 0] for army in armies]
    return sum(unit.health for unit in armies[1]) - sum(unit.health for unit in armies[0])


def spqrisk(attackers, defenders):
    while attackers and defenders:
        attack, defence = (
            sorted((random.randint(1, 6) for _ in range(min(3, troops))), reverse=True)
            for troops in (attackers, defenders)
        )
        for ours, theirs in zip(attack, defence, strict=False):
            if ours > theirs:
                defenders -= 1
            else:
                attackers -= 1
    return defenders - attackers


def inning():
    outs = runs = strikes = 0
    bases = []
    while outs < 3:
        roll = tuple(sorted((random.randint(1, 6), random.randint(1, 6))))
        if roll in ((2, 2), (2, 3), (2, 4), (2, 5)) and (strikes := strikes + 1) < 3:
            continue
        strikes = 0
        if roll in ((1, 2), (1, 3), (1, 4)):
            bases = [4 if base == 2 else base + 1 for base in [0, *bases]]
        elif gain := {(1, 5): 1, (1, 1): 2, (5, 6): 3, (6, 6): 4}.get(roll):
            bases = [base + gain for base in [0, *bases]]
        elif roll == (1, 6):
            bases = [*bases, next(base for base in (1, 2, 3, 4) if base not in bases)]
        else:
            outs += 1
            if roll[0] == 3:
                bases = [base + 1 for base in bases]
            elif roll[0] == 4:
                bases = [base + (base == 3) for base in bases]
            elif roll == (5, 5) and 1 in bases:
                outs, bases = outs + 1, [base + 1 for base in bases if base > 1]
        runs += sum(base > 3 for base in bases) * (outs < 3)
        bases = [base for base in bases if base <= 3]
    return runs


class BareArcher(mesa.Agent):
    def __init__(self, model, side, policy):
        super().__init__(model)
        self.side, self.policy, self.health, self.target = side, policy, 50, None

    def aim(self):
        self.target = pick(self, self.model.armies[1 - self.side], self.policy)

    def fire(self):
        self.target.health = max(0, self.target.health - 1)


class BareSkirmish(mesa.Model):
    """No data collector, no armour, no checks."""

    def __init__(self, size, policies):
        super().__init__()
        self.armies = [
            [BareArcher(self, side, policies[side]) for _ in range(size)] for side in (0, 1)
        ]

    def step(self):
        self.agents.do("aim")
        self.agents.do("fire")
        for army in self.armies:
            for unit in [unit for unit in army if not unit.health]:
                army.remove(unit)
                unit.remove()
        self.running = all(self.armies)
