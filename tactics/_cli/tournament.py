"""The `tournament` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tactics
from tactics._cli.flags import Changes, Simulation, command

if TYPE_CHECKING:
    from tactics._report.result import Result


@command
def tournament(
    changes: Changes,
    simulation: Simulation,
    scenarios: Annotated[
        list[str] | None,
        Argument(metavar="[SCENARIO]...", help="Files or bundled names.  [default: skirmish]"),
    ] = None,
    policies: Annotated[
        list[str] | None,
        Option(
            "--policy",
            metavar="NAME|FILE.py",
            help="An entrant, or a file of them. Repeatable."
            "  [default: weakest, sticky-random, random]",
        ),
    ] = None,
    challenger: Annotated[
        str | None,
        Option("--challenger", metavar="NAME|FILE.py", help="Play only this one against the rest."),
    ] = None,
) -> "Result":
    """Which policy is best, and by how much? -n counts the battles of each pairing.

    \b
    Examples:
      tactics tournament
      tactics tournament mixed --policy mine.py --policy threat --policy weakest
    """
    from tactics._studies.tournament.field import is_file

    changes.plugins = [
        *(changes.plugins or ()),
        *(each for each in (*(policies or ()), challenger) if each and is_file(each)),
    ]
    loaded = [changes.load(source) for source in scenarios or ["skirmish"]]
    with simulation.options() as options:
        return tactics.tournament(
            loaded, policies, simulation.count(), challenger=challenger, **options
        )
