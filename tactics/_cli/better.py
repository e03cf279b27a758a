"""The commands that look for better play: `best-reply` and `train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tactics
from tactics._cli.flags import Changes, ScenarioArgument, Simulation, command

if TYPE_CHECKING:
    from tactics._report.result import Result


@command
def best_reply(
    scenario: ScenarioArgument,
    changes: Changes,
    simulation: Simulation,
    policies: Annotated[
        list[str] | None,
        Option(
            "--policy",
            metavar="NAME|FILE.py",
            help="One to measure. Repeatable.  [default: the attacker's, and the built-in ones]",
        ),
    ] = None,
) -> "Result":
    """How far from perfect is each policy? For small skirmishes with no dice.

    \b
    Examples:
      tactics best-reply patrol
      tactics best-reply skirmish --set size=3 --set units.archer.health=10
    """
    from tactics._studies.tournament.field import is_file

    changes.plugins = [*(changes.plugins or ()), *filter(is_file, policies or ())]
    loaded = changes.load(scenario)
    with simulation.options() as options:
        return tactics.best_reply(loaded, policies, simulation.count(), **options)


@command
def train(
    scenarios: Annotated[
        list[str], Argument(metavar="SCENARIO...", help="Files or bundled names.")
    ],
    changes: Changes,
    simulation: Simulation,
    save: Annotated[
        Path, Option("--save", metavar="FILE.py", help="The plugin to write; it names the policy.")
    ],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    generations: Annotated[
        int, Option("--generations", metavar="N", help="More take longer, and may find more.")
    ] = 20,
) -> "Result":
    """Can a better policy be found? -n counts the battles of the test against each rival.

    \b
    Example:
      tactics train warband --save champion.py
    """
    loaded = [changes.load(source) for source in scenarios]
    with simulation.options() as options:
        return tactics.train(
            loaded,
            simulation.count(),
            save=save,
            overwrite=overwrite,
            generations=generations,
            **options,
        )
