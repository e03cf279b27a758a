"""Two Kingdom Death weapons against a monster, as Marcello's weapon simulator compares them.

His article has a roll succeed when it is higher than its number, where the game has it succeed on
reaching it. Both readings are shown.
"""

import tactics

MONSTER, WEAPONS = "white-lion-2", ["zanbato", "greater gaxe"]

for reading, threshold in (("The article's reading", "above"), ("The game's rule", "meets")):
    changes = {"rules.threshold": threshold, "attacker.affinity": True}
    result = tactics.weapons(MONSTER, WEAPONS, changes=changes)
    print(f"== {reading} ==\n{result}\n")
    result.plot().savefig(f"kdm-{threshold}.png")

# What the choice is worth in a whole showdown, for four survivors who all hold the one weapon.
for weapon in WEAPONS:
    showdown = tactics.load("kdm", attacker={weapon: 4}, defender=MONSTER, changes=changes)
    print(f"Four with the {weapon} win {tactics.odds(showdown).outcomes['attacker']:.1%}.")
print("Wrote kdm-above.png and kdm-meets.png.")
