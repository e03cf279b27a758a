"""Plays a tournament."""

import os
from collections.abc import Iterable
from typing import Unpack

from tactics._core.errors import InputError
from tactics._engines.choice import why_not_compiled
from tactics._policies.policy import Policy
from tactics._runner.job import Job
from tactics._runner.options import BATTLES, Options, RunOptions, battle_count
from tactics._runner.runner import run_jobs
from tactics._scenario.scenario import Scenario, as_scenario
from tactics._studies.odds import Source
from tactics._studies.tournament.field import Entrant, pairs, seated
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.standings import Meeting


def tournament(
    scenario: Source | Iterable[Source] = "skirmish",
    policies: Iterable[Entrant] | None = None,
    battles: int = BATTLES,
    *,
    challenger: Entrant | None = None,
    **options: Unpack[RunOptions],
) -> Tournament:
    """Play every policy against every other, or against `challenger`, in one scenario or more.

    A policy is a name, a decorated function, or a file, which enters all that it defines. `battles`
    counts a pairing's battles in each scenario, half from each seat; an odd count is rounded up.
    """
    checked, each_seat = Options.of(options), -(-battle_count(battles) // 2)
    pairings = pairs(policies, challenger)
    sources = [scenario] if isinstance(scenario, Scenario | str | os.PathLike) else list(scenario)
    if not (scenarios := [as_scenario(source) for source in sources]):
        raise InputError("a tournament needs at least one scenario.")
    planned = [
        (number, first, second) for number in range(len(scenarios)) for first, second in pairings
    ]
    jobs = [
        Job(
            (seated(scenarios[number], first, second), seated(scenarios[number], second, first)),
            each_seat,
        )
        for number, first, second in planned
    ]
    meetings = [
        Meeting(first.name, second.name, number, done)
        for (number, first, second), done in zip(planned, run_jobs(jobs, checked), strict=True)
    ]
    field = dict.fromkeys(policy for pairing in pairings for policy in pairing)
    engines = {policy.name: _fastest(policy, meetings, scenarios, checked) for policy in field}
    return Tournament(
        scenarios, meetings, engines, checked.seed, pairings[0][0].name if challenger else None
    )


def _fastest(
    policy: Policy, meetings: list[Meeting], scenarios: list[Scenario], options: Options
) -> str:
    if any(
        each.done.engine == "compiled"
        for each in meetings
        if policy.name in (each.policy, each.opponent)
    ):
        return "compiled"
    if options.engine == "mesa" or why_not_compiled(seated(scenarios[0], policy, policy)):
        return "mesa"
    return "compiled"
