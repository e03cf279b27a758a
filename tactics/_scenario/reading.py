"""From a scenario's files to its plain tables."""

import os
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from tactics._core.errors import InputError
from tactics._core.names import quoted
from tactics._scenario import checking, files, keys, toml
from tactics._scenario.keys import Tables
from tactics._scenario.origin import Origin
from tactics._scenario.sheet import read_units


def read_tables(source: object) -> tuple[Tables, Origin]:
    """A scenario's tables, with the units of its CSV file among them like any others."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a scenario is a name or a path, not {quoted(source)}.")
    shown = os.fsdecode(source)
    path = files.find(shown)
    origin = Origin(shown, files.read_text(path, shown))
    with origin.placing_errors():
        tables: Tables = keys.tidied(toml.parse_file(origin.text, shown))
        if "units_file" not in tables:
            return tables, origin
        sheet = _beside(path, tables.pop("units_file"))
        stats = checking.stats_of(tables).model_fields
        units, cells = read_units(files.read_text(sheet, str(sheet)), str(sheet), stats)
    with Origin(shown, "", cells=cells).placing_errors():
        from_sheet = keys.tidied({"units": units})
    return keys.merged(from_sheet, tables), replace(origin, cells=cells)


def _beside(scenario: Path, name: object) -> Path:
    """A scenario from a stranger must not be able to name just any file."""
    written = PureWindowsPath(name if isinstance(name, str) else "")  # Takes either slash.
    if not written.parts or written.anchor or ".." in written.parts:
        raise InputError(
            f"needs the name of a CSV file in the scenario's folder, not {quoted(name)}.",
            "units_file",
        )
    path = scenario.parent.joinpath(*written.parts)
    if not os.path.isfile(path):
        raise InputError(f"there is no file {quoted(name)} beside the scenario.", "units_file")
    return path
