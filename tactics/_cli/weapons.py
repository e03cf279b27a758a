"""The command that ranks Kingdom Death's weapons."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tactics
from tactics._cli.flags import Changes, Plugins, command

if TYPE_CHECKING:
    from tactics._report.result import Result


@command
def weapons(
    monster: Annotated[
        str, Argument(metavar="MONSTER", help="With its level, such as white-lion-1.")
    ],
    names: Annotated[
        list[str] | None, Argument(metavar="WEAPON", help="Those to compare.  [default: all]")
    ] = None,
    scenario: Annotated[
        str,
        Option("--scenario", metavar="SCENARIO", help="A file with your own weapons and bonuses."),
    ] = "kdm",
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a rule, weapon or bonus. Repeatable."),
    ] = None,
    plugins: Plugins = None,
) -> "Result":
    """Which Kingdom Death weapon is best against this monster?

    \b
    Examples:
      tactics weapons white-lion-1
      tactics weapons phoenix-2 zanbato "bone axe" --set units.zanbato.affinity=true
      tactics weapons white-lion-2 --set attacker.bonus.strength=2 --set attacker.affinity=true
    """
    from tactics._scenario.plugins import load_plugin

    for path in plugins or ():
        load_plugin(path)
    changes = Changes(settings=settings).keys()
    return tactics.weapons(monster, names, scenario=scenario, changes=changes)
