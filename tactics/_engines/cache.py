"""What cached code depends on besides the rules."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tactics._core.code import fingerprint


@cache
def compiler_key() -> str:
    """A hash of the compiler itself: our side of it, and Numba's version."""
    sources = sorted((Path(__file__).parent / "compiled").glob("*.py"))
    numba = find_spec("numba")
    if numba and numba.origin:
        sources.append(Path(numba.origin).with_name("_version.py"))
    return fingerprint([path.read_bytes() for path in sources if path.exists()])
