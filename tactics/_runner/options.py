"""The options of everything that simulates."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import unknown
from tactics._core.numbers import seed_number, whole_number

BATTLES = 10_000


class RunOptions(TypedDict, total=False):
    """The keyword arguments that every simulating function takes."""

    seed: int
    engine: str
    jobs: int | None
    progress: Callable[[int, int], None] | None


@dataclass(frozen=True)
class Options:
    """Those arguments, checked. `progress(done, total)` is called often, and may raise to stop."""

    seed: int = 0
    engine: str = "auto"
    jobs: int = 1
    progress: Callable[[int, int], None] | None = None

    @classmethod
    def of(cls, given: RunOptions) -> "Options":
        values: dict[str, Any] = dict(given)
        known = [each.name for each in fields(cls)]
        for name in values:
            if name not in known:
                raise InputError(unknown("option", name, [*known, "battles"]))
        jobs = values.get("jobs")
        values["jobs"] = cores() if jobs is None else whole_number(jobs, "jobs", 1, limits.JOBS)
        values["seed"] = seed_number(values.get("seed", 0))
        return cls(**values)


def battle_count(value: Any) -> int:
    return whole_number(value, "battles", 1, limits.BATTLES)


def cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(limits.JOBS, len(allowed(0)) if allowed else os.cpu_count() or 1)
