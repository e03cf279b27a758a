"""Shooting the weakest enemy wins at 10 a side and loses at 100, where most shots are overkill."""

import tactics

archers = tactics.load("skirmish", changes={"title": "Archers with 50 health and 1 damage"})
result = tactics.tournament(archers, vary={"size": range(10, 101, 5)}, battles=200)

for turn in result.crossovers:
    print(f"At about {turn.near:.0f} a side, {turn.opponent} overtakes {turn.policy}.")

result.plot("pairings").savefig("army-size.png")
