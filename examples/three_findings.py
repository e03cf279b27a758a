"""The three findings of Mike Stall's "RTS Battle simulation with IronPython" (2008), run at length.

The articles fought 20 battles of each kind, with five archers a side.
"""

import tactics

archers = tactics.load("skirmish")

print("1. Sticking to a target leaves more to luck. (The articles: 4.7 and 16.8.)")
for policy in ("random", "sticky-random"):
    mirror = archers.replace({"attacker.policy": policy, "defender.policy": policy})
    spread = tactics.run(mirror, battles=20_000).measures["margin"].sd
    print(f"   With {policy} on both sides, the margin's standard deviation is {spread:.1f}.")

print("2. Focused fire is best. (The articles: weakest, sticky-random, random.)")
for place, standing in enumerate(tactics.tournament(archers).ranking, 1):
    print(f"   {place}. {standing.policy}, with a mean margin of {standing.margin:+.1f}%")

print("3. Numbers beat skill. (The articles: weakest by 40%, weakest by 15%, random.)")
for settings, odds in tactics.sweep(archers, {"attacker.army": [5, 6, 7]}).cells:
    margin = odds.measures["margin"].mean
    winner = "weakest" if margin > 0 else "random"
    print(
        f"   {settings['attacker.army']} random against 5 weakest: {winner} by {abs(margin):.0f}%."
    )
