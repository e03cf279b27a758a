"""The `sweep` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import tactics
from tactics._cli.flags import Changes, ScenarioArgument, Simulation, command

if TYPE_CHECKING:
    from tactics._report.result import Result

VaryFlags = Annotated[
    list[str] | None,
    Option(
        "--vary",
        metavar="KEY=VALUES",
        help="Try each value of a key: a,b,c or 1..20 or 10..100:10 or a TOML array. Repeatable.",
    ),
]


@command
def sweep(
    scenario: ScenarioArgument, changes: Changes, simulation: Simulation, vary: VaryFlags = None
) -> "Result":
    """How does the result move with a setting? Exact where it can be, unless -n is given.

    \b
    Examples:
      tactics sweep skirmish --vary size=10..100:10
      tactics sweep risk --vary attacker.army=1..20 --vary defender.army=1..20
    """
    from tactics._studies.vary import read_flags

    loaded, varied = changes.load(scenario), read_flags(vary or ())
    battles = None if simulation.battles is None else simulation.count()
    with simulation.options() as options:
        return tactics.sweep(loaded, varied, battles, **options)
