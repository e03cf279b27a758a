"""Shooting the weakest enemy wins at 10 a side and loses at 100. Where does it turn, and why?"""

import tactics

scenario = tactics.load("skirmish", changes={"title": "Archers with 50 health and 1 damage"})
result = tactics.tournament(scenario, vary={"size": range(10, 101, 5)}, battles=200, why=True)

for settings, tournament in result.cells:
    wasted = tournament.why["weakest"]["overkill"] / settings["size"]
    print(
        f"{settings['size']:3} a side: {tournament.ranking[0].policy:13} is first,"
        f" and each of weakest's archers wastes {wasted:4.1f} shots."
    )

result.plot("pairings").savefig("army-size.png")
