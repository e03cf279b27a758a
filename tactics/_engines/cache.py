"""Where compiled code is kept between runs: never beside the install, which may be read-only."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from tactics._core.code import fingerprint


def folder() -> Path | None:
    """The cache folder, or None if it cannot be written. TACTICS_CACHE moves it."""
    path = Path(os.environ.get("TACTICS_CACHE") or platformdirs.user_cache_dir("tactics"))
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return path if os.access(path, os.W_OK) else None


@cache
def compiler_key() -> str:
    """A hash of the compiler itself: our side of it, and Numba's version."""
    sources = sorted((Path(__file__).parent / "compiled").glob("*.py"))
    numba = find_spec("numba")
    if numba and numba.origin:
        sources.append(Path(numba.origin).with_name("_version.py"))
    return fingerprint([path.read_bytes() for path in sources if path.exists()])
