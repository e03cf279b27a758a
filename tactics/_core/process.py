"""Whether this process is the `tactics` command, rather than a program that imports Tactics."""

from collections.abc import Callable

from tactics._core.errors import TacticsError

abort: Callable[[TacticsError], None] | None = None
"""Set by the command: reports an error and ends the process, from any thread."""
