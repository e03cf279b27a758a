"""Figures and plots of "Monte Carlo Simulation on Dice Battles (Risk): 80 attackers vs. 20
defenders", which played a million battles of SPQRisk, with the exact odds beside them.
"""

import tactics

BATTLES = 1_000_000


def compare(scenario, question, event, published):
    simulated = tactics.run(scenario, BATTLES)
    print(question)
    print(f"  the article {published:.4%}")
    print(f"  simulated   {simulated.chance(event):.4%}")
    print(f"  exact       {tactics.odds(scenario).chance(event):.4%}")
    return simulated


even = tactics.load("spqrisk", attacker=10, defender=10)
result = compare(even, "At ten a side, does the defender hold?", "defender", 0.809686)
result.plot("lead").savefig("risk-10-against-10.png")

siege = tactics.load("spqrisk", attacker=80, defender=20)
question = "Are 80 attackers left with five or fewer by 20 defenders?"
result = compare(siege, question, "attacker_survivors<=5", 0.002254)
result.plot("lead").savefig("risk-80-against-20.png")
result.plot("survivors_by_round").savefig("risk-round-by-round.png")
print("Wrote risk-10-against-10.png, risk-80-against-20.png and risk-round-by-round.png.")
