"""Components for your own Mesa page: `SolaraViz(tactics.Battle(...), components=[BattleScene])`.

They need the viz extra.
"""

from tactics._viewer.server import require_viz as _require_viz

_require_viz()

from tactics._viewer.components import BattleCharts, BattleLog, BattleScene  # noqa: E402

__all__ = ["BattleCharts", "BattleLog", "BattleScene"]
