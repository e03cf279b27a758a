"""The commands about one scenario: `run`, `odds` and `replay`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import tactics
from tactics._cli.flags import Changes, ScenarioArgument, Seed, Simulation, command

if TYPE_CHECKING:
    from tactics._report.result import Result

Saw = Annotated[
    list[str] | None,
    Option("--saw", metavar="EVENT", help='How unlucky was it? Such as "attacker_survivors<=5".'),
]


@command
def run(
    scenario: ScenarioArgument, changes: Changes, simulation: Simulation, saw: Saw = None
) -> "Result":
    """How does this battle go, over many tries?

    \b
    Example:
      tactics run skirmish -a 7 --set defender.policy=sticky-random -n 100000
    """
    from tactics._studies.events import read_event

    loaded = changes.load(scenario)
    events = [read_event(text, loaded) for text in saw or ()]
    with simulation.options() as options:
        return tactics.run(loaded, simulation.count(), **options)._seeing(events)


@command
def odds(scenario: ScenarioArgument, changes: Changes, saw: Saw = None) -> "Result":
    """What are this battle's exact odds?

    \b
    Examples:
      tactics odds risk -a 10 -d 7
      tactics odds spqrisk -a 80 -d 20 --saw "attacker_survivors<=5"
    """
    from tactics._studies.events import read_event

    loaded = changes.load(scenario)
    events = [read_event(text, loaded) for text in saw or ()]
    return tactics.odds(loaded)._seeing(events)


@command
def replay(
    scenario: ScenarioArgument,
    changes: Changes,
    seed: Seed = 0,
    battle: Annotated[
        int, Option("--battle", metavar="K", help="Its number in the run, from 0.")
    ] = 0,
) -> "Result":
    """What happened in one battle, round by round? --out also writes replay.html, which plays it.

    \b
    Example:
      tactics replay skirmish --seed 1 --battle 7
    """
    return tactics.replay(changes.load(scenario), seed, battle)
