"""Finding a scenario file and reading its text."""

import os
import tomllib
from pathlib import Path
from typing import Any

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import tidy, unknown


def bundled() -> dict[str, Path]:
    """The scenarios that ship with the project, by name."""
    package = Path(__file__).parent.parent
    folder = (
        package / "_bundled" if (package / "_bundled").is_dir() else package.parent / "scenarios"
    )
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find(source: str | os.PathLike[str]) -> Path:
    """A file by its path, or else a bundled scenario by its name."""
    text = os.fspath(source)
    if os.path.isfile(text):  # Unlike Path.is_file, this never raises, whatever the name.
        return Path(text)
    if found := bundled().get(tidy(text.removesuffix(".toml"))):
        return found
    if os.path.isdir(text):
        raise InputError(f"{text} is a folder, not a scenario file.")
    if text.lower().endswith(".toml") or os.sep in text:
        raise InputError(f"{text}: there is no such file.")
    raise InputError(unknown("scenario", text, bundled()))


def read_text(path: Path, shown: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{shown}: {error.strerror}.") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{shown} is larger than the limit of {limits.FILE_BYTES:,} bytes.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{shown} is not UTF-8 text.") from None


def parse_toml(text: str, shown: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{shown} is not valid TOML: {error}.") from None
