"""The `report` command."""

from typing import Annotated

from typer import Argument

import tactics
from tactics._cli.flags import AsJson, Output, emit
from tactics._core.errors import notices


def report(
    folder: Annotated[str, Argument(metavar="DIR", help="A folder that --out wrote.")],
    as_json: AsJson = False,
) -> None:
    """Show a stored result again. It needs no plugin, and runs none.

    \b
    Example:
      tactics tournament --out results && tactics report results
    """
    stored = tactics.report(folder)
    emit(stored, Output(as_json))
    if not stored.about["finished"]:
        notices.info(f"To finish it, run this again: {stored._found.described}")
