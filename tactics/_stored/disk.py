"""Writing files so that a kill or a full disk leaves the old one or the new one."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tactics._core.errors import TacticsError

SCRATCH = ".tactics-writing"
LOCK = ".tactics-lock"


def replace(path: Path, parts: Iterable[bytes]) -> None:
    scratch = path.with_name(SCRATCH)
    try:
        with scratch.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TacticsError(
            f"cannot write to {folder}: {error.strerror or error}. What it holds is safe:"
            " put that right, and run the same command again to carry on."
        ) from error
