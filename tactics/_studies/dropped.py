"""Policies that failed in a run that kept going."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tactics._report.document import Block

if TYPE_CHECKING:
    from tactics._runner.runner import Done

Dropped = Mapping[str, str]
"""The message of each policy that was dropped, by its name."""


def dropped_from(played: Iterable["Done"]) -> Dropped:
    """Raises the first failure if nothing else is left."""
    results = list(played)
    errors = [done.dropped for done in results if done.dropped]
    if errors and len(errors) == len(results):
        raise errors[0]
    return {error.policy: str(error) for error in errors}


def all_of(played: Iterable["Done"]) -> "Iterator[Done]":
    """For a study that can do without none of its jobs."""
    for done in played:
        if done.dropped:
            raise done.dropped
        yield done


def dropped_json(dropped: Dropped) -> dict[str, Any]:
    rows = [{"policy": policy, "error": message} for policy, message in dropped.items()]
    return {"dropped": rows} if rows else {}


def dropped_text(dropped: Dropped) -> list[Block]:
    return [f"Dropped: {policy}. {message}" for policy, message in dropped.items()]
