"""The time that the server takes for one frame of 200 units: ours, and Mesa's matplotlib one.

Both show the same battlefield through Solara, with no browser. Ours is the scene, the charts and
the log, with the copy of the round that they need; Mesa's is its space component alone.
"""

import statistics
import time

import solara
from mesa.visualization import make_space_component
from mesa.visualization.components import AgentPortrayalStyle
from mesa.visualization.utils import force_update

import tactics
from tactics.viz import BattleCharts, BattleLog, BattleScene

ROUNDS = 20


def _portrayal(unit):
    return AgentPortrayalStyle(color="tab:orange" if unit.side == "attacker" else "tab:blue")


def _frame(*components) -> float:
    """The median CPU time from the end of a round until these components have drawn it."""
    model = tactics.Battle(tactics.load("battlefield", changes={"size": 100}))
    played, drawn = [], []
    model._after_round.append(lambda: played.append(time.process_time()))
    page = solara.Column(children=[component(model) for component in components])
    _, shown = solara.render(page, handle_error=False)
    for _ in range(ROUNDS):
        model.step()
        force_update()
        drawn.append(time.process_time())
    shown.close()
    return statistics.median(end - start for start, end in zip(played, drawn, strict=True))


def measure() -> tuple[float, float]:
    """The seconds of our frame, and of Mesa's."""
    return _frame(BattleScene, BattleCharts, BattleLog), _frame(make_space_component(_portrayal))


if __name__ == "__main__":
    ours, mesas = measure()
    print(f"Ours {1000 * ours:.0f} ms, Mesa's {1000 * mesas:.0f} ms: {ours / mesas:.2f} of it.")
