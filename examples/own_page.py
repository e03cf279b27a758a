"""Your own Mesa page, with the viewer's components beside one of Mesa's.

It needs the viz extra. Start it with: solara run --production examples/own_page.py
"""

import solara
from mesa.visualization import Slider, SolaraViz, make_plot_component

import tactics
from tactics.viz import BattleCharts, BattleLog, BattleScene

# Reset makes a new tactics.Battle of these.
PARAMETERS = {
    "scenario": {
        "type": "Select",
        "label": "Scenario",
        "value": "mixed",
        "values": ["mixed", "battlefield", "risk"],
    },
    "seed": 0,
    "battle": Slider("Battle number", value=0, min=0, max=20, step=1),
}


@solara.component
def Page():
    # A model made at the top of the file would be shared by every tab.
    model = solara.use_memo(lambda: tactics.Battle("mixed"), [])
    health = make_plot_component(["attacker_health", "defender_health"])
    SolaraViz(
        model,
        components=[BattleScene, BattleCharts, BattleLog, health],
        model_params=PARAMETERS,
        name="My battles",
    )
