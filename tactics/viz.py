"""Components for your own Mesa page: `SolaraViz(tactics.Battle(...), components=[BattleScene])`.

They need the viz extra.
"""

from tactics._viewer import extra as _extra

try:
    from tactics._viewer.components import BattleCharts, BattleLog, BattleScene
except ModuleNotFoundError as error:
    raise ImportError(f"tactics.viz needs {error.name}. {_extra.how_to_install()}") from error

__all__ = ["BattleCharts", "BattleLog", "BattleScene"]
