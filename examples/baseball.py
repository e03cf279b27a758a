"""The scripted inning and the two histograms of Peter Norvig's "Dice Baseball" (2019)."""

import tactics

game = tactics.load("baseball")

script = "double, error, walk, walk, single, double play, walk, single, double, fly out"
print(tactics.replay(game.replace({"rules.script": script})), end="\n\n")

simulated, exact = tactics.run(game, 1_000_000), tactics.odds(game)
for method, result in (("Simulated", simulated), ("Exact", exact)):
    print(
        f"{method}: {result.measures['runs_per_inning'].mean:.4f} runs an inning,"
        f" none in {result.chance('runs_per_inning==0'):.2%} of innings,"
        f" and {result.measures['attacker_runs'].mean:.4f} a team in a game."
    )

simulated.plot("runs_per_inning").savefig("baseball-inning.png")
simulated.plot("attacker_runs").savefig("baseball-game.png")
print("Wrote baseball-inning.png and baseball-game.png.")
