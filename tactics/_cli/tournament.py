"""The `tournament` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tactics
from tactics._cli import completion
from tactics._cli.flags import Changes, Simulation, command
from tactics._cli.sweep import VaryFlags

if TYPE_CHECKING:
    from tactics._report.result import Result


@command
def tournament(
    changes: Changes,
    simulation: Simulation,
    scenarios: Annotated[
        list[str] | None,
        Argument(
            metavar="[SCENARIO]...",
            help="Files or bundled names.  [default: skirmish]",
            autocompletion=completion.scenarios,
        ),
    ] = None,
    policies: Annotated[
        list[str] | None,
        Option(
            "--policy",
            metavar="NAME|FILE.py",
            help="An entrant, or a file of them. Repeatable."
            "  [default: weakest, sticky-random, random]",
            autocompletion=completion.policies,
        ),
    ] = None,
    challenger: Annotated[
        str | None,
        Option(
            "--challenger",
            metavar="NAME|FILE.py",
            help="Play only this one against the rest.",
            autocompletion=completion.policies,
        ),
    ] = None,
    vary: VaryFlags = None,
    until_decided: Annotated[
        bool,
        Option(
            "--until-decided",
            help="Stop each pairing at its verdict. -n is then the most, by default 100000.",
        ),
    ] = False,
    why: Annotated[
        bool, Option("--why", help="Count how each policy spends its shots. --out does too.")
    ] = False,
    edge: Annotated[
        bool, Option("--edge", help="Find how many extra units each lead is worth.")
    ] = False,
) -> "Result":
    """Which policy is best, and by how much? -n counts the battles of each pairing.

    \b
    Examples:
      tactics tournament
      tactics tournament mixed --policy mine.py --policy threat --policy weakest
      tactics tournament --vary size=10..100:10 -n 1000 --out report
    """
    from tactics._studies.tournament.field import is_file
    from tactics._studies.vary import read_flags

    changes.plugins = [
        *(changes.plugins or ()),
        *(each for each in (*(policies or ()), challenger) if each and is_file(each)),
    ]
    loaded = [changes.load(source) for source in scenarios or ["skirmish"]]
    with simulation.options() as options:
        return tactics.tournament(
            loaded,
            policies,
            None if simulation.battles is None else simulation.count(),
            challenger=challenger,
            vary=read_flags(vary or ()),
            until_decided=until_decided,
            why=why,
            edge=edge,
            **options,
        )
