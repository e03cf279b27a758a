"""The flags that several commands share, each declared once."""

import contextlib
import functools
import inspect
import shlex
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from tactics._cli import completion, streams
from tactics._core.errors import InputError, TacticsError, notices

if TYPE_CHECKING:
    from tactics._report.result import Result
    from tactics._runner.options import RunOptions
    from tactics._scenario.scenario import Scenario

ScenarioArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO",
        help="A TOML file, or a name from `tactics list`.",
        autocompletion=completion.scenarios,
    ),
]
Seed = Annotated[int, Option("--seed", metavar="S", help="Another seed gives other battles.")]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE.py", help="Load policies, dice rules or games. Repeatable."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


@dataclass
class Changes:
    """The flags of every command that takes a scenario."""

    attacker: Annotated[
        str | None,
        Option("--attacker", "-a", metavar="ARMY", help='Such as "3 inf, 2 tanks", or a number.'),
    ] = None
    defender: Annotated[
        str | None, Option("--defender", "-d", metavar="ARMY", help="The same for the defender.")
    ] = None
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a scenario key, or size=N. Repeatable."),
    ] = None
    plugins: Plugins = None

    def keys(self) -> dict[str, Any]:
        from tactics._scenario.keys import read_value

        changes = {}
        for setting in self.settings or ():
            key, equals, value = setting.partition("=")
            if not equals or not key.strip():
                raise InputError(
                    f"--set {setting}: write KEY=VALUE, as in --set attacker.policy=weakest."
                )
            changes[key] = read_value(value)
        return changes

    def load(self, source: str) -> "Scenario":
        from tactics._scenario.scenario import load

        return load(
            source,
            attacker=self.attacker,
            defender=self.defender,
            changes=self.keys(),
            plugins=self.plugins or (),
        )


@dataclass
class Simulation:
    """The flags of every command that simulates."""

    battles: Annotated[
        str | None,
        Option("--battles", "-n", metavar="N", help="How many battles to play.  [default: 10000]"),
    ] = None
    seed: Seed = 0
    engine: Annotated[
        str,
        Option(
            "--engine",
            metavar="auto|compiled|mesa",
            help="Both play the same battles.",
            autocompletion=completion.engines,
        ),
    ] = "auto"
    jobs: Annotated[
        int | None, Option("--jobs", metavar="N", help="Cores to use.  [default: all]")
    ] = None

    def count(self, default: int | None = None) -> int:
        from tactics._runner.options import BATTLES, battle_count

        if self.battles is None:
            return default or BATTLES
        return battle_count(self.battles.replace("_", "").replace(",", ""))

    @contextlib.contextmanager
    def options(self) -> "Iterator[RunOptions]":
        """The keyword arguments for a study, with a progress bar for as long as it runs."""
        from tactics._cli.progress import progress_bar

        with progress_bar() as progress:
            yield {
                "seed": self.seed,
                "engine": self.engine,
                "jobs": self.jobs,
                "progress": progress,
            }


@dataclass
class Output:
    """The flags that say where a result goes."""

    as_json: AsJson = False
    out: Annotated[
        Path | None,
        Option("--out", metavar="DIR", help="Also write tables, plots and a report there."),
    ] = None


def command(answer: "Callable[..., Result | None]") -> Callable[..., None]:
    """Make a command of a function that returns a result, or is annotated to return None.

    Each parameter that is one of the dataclasses above stands for all of its flags.
    """
    own = inspect.signature(answer).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    if inspect.signature(answer).return_annotation is not None:
        groups.setdefault("output", Output)
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(answer)
    def run(context: typer.Context, **given: Any) -> None:
        made = {
            name: groups[name](**{flag: given.pop(flag) for flag in flags[name]}) for name in groups
        }
        with contextlib.redirect_stdout(
            sys.stderr
        ):  # A plugin's print must not land in the results.
            result = answer(**given, **{name: group for name, group in made.items() if name in own})
        if result is not None:
            emit(result, made["output"], shlex.join(["tactics", *(context.obj or ())]))

    parameters = [
        inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context),
        *(each for name, each in own.items() if name not in groups),
        *(each for group in flags.values() for each in group.values()),
    ]
    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    vars(run)["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {each.name: each.annotation for each in keywords}
    return run


def emit(result: "Result", output: Output, typed: str = "") -> None:
    import json

    from tactics._report.document import show

    with streams.printing():
        if output.as_json:
            print(json.dumps(result.to_dict(), allow_nan=False))
        else:
            show(result._document(), sys.stdout)
    if output.out:
        from tactics._report.saving import save

        try:
            save(result, output.out, typed)
        except OSError as error:
            raise TacticsError(f"cannot write to {output.out}: {error.strerror}.") from error
        notices.info(f"Wrote {output.out / 'report.html'}, with its tables and plots beside it.")
