"""Do 30 points buy more in infantry or in tanks?

PirateGrunt's "24 Days of R: Day 14" asked this of classic Axis & Allies. In its program each unit
falls with the enemy's chance to hit, so a side's losses follow its own head count. In the game they
follow the number of dice rolled against it. This prints both beside the article's figures, and
plots them in thirty_points.png.
"""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import tactics

INFANTRY, TANKS = "10 infantry", "6 tanks"
ARTICLE = {  # How often the attacker won, in 500 runs. The last is approximate.
    (INFANTRY, INFANTRY): 0.066,
    (INFANTRY, TANKS): 0.162,
    (TANKS, INFANTRY): 0.636,
    (TANKS, TANKS): 0.75,
}
MODELS = {"own-count": ("The article's model", "#E69F00"), "standard": ("The game", "#0072B2")}


def odds(attacker, defender, dice):
    changes = {"rules.edition": "classic", "rules.dice": dice}
    return tactics.odds(
        tactics.load("axis-allies", attacker=attacker, defender=defender, changes=changes)
    )


figure = Figure((10, 6.5), dpi=110, layout="constrained")
figure.suptitle("Thirty points a side: who is left?", fontweight="bold")
figure.supxlabel("Units left: attackers to the left of 0, defenders to the right")
panels = figure.subplots(2, 2, sharex=True, sharey=True).flat

print(f"{'Attacker wins':<28}{'Article':>8}{'Its model':>11}{'The game':>10}")
for axes, ((attacker, defender), published) in zip(panels, ARTICLE.items(), strict=True):
    wins = []
    for shift, (dice, (name, colour)) in zip((-0.2, 0.2), MODELS.items(), strict=True):
        result = odds(attacker, defender, dice)
        wins.append(result.outcomes["attacker"])
        leads, chances = zip(*result.measures["lead"].distribution, strict=True)
        label = f"{name}: attacker wins {wins[-1]:.1%}"
        axes.bar([lead + shift for lead in leads], chances, 0.4, color=colour, label=label)
    battle = f"{attacker} on {defender}"
    print(f"{battle:<28}{published:>8.1%}{wins[0]:>11.1%}{wins[1]:>10.1%}")
    axes.set(title=battle, xticks=range(-10, 11, 2), ylim=(0, 0.42))
    axes.xaxis.set_major_formatter(lambda lead, _: f"{abs(lead):g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")

figure.savefig("thirty_points.png")
print("\nIn both, tanks are the better attack on average and infantry the better defence. But in")
print("the game 6 tanks seldom beat 10 infantry, which roll ten dice to their six.")
