"""Standard output and error, whatever they lead to: an old terminal, a closed pipe, a full disk."""

import codecs
import contextlib
import io
import os
import sys
import unicodedata
from collections.abc import Iterator

from tactics._core.errors import TacticsError

_SIGNS = {"±": "+/-", "≈": "~", "×": "x", "–": "-", "−": "-", "≤": "<=", "≥": ">=", "’": "'"}


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """The nearest plain spelling of a character that the terminal lacks."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start]
    plain = unicodedata.normalize("NFKD", lacking).encode("ascii", "ignore").decode()
    return _SIGNS.get(lacking) or plain or ascii(lacking)[1:-1], error.start + 1


def prepare() -> None:
    codecs.register_error("tactics.plain", _in_ascii)
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="tactics.plain")


@contextlib.contextmanager
def printing() -> Iterator[None]:
    """Around a result's printing. A reader that has seen enough, as `head` has, is no failure."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        with open(os.devnull, "wb") as nowhere:  # Or Python would try to flush again as it exits.
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise TacticsError(f"cannot print the result: {error.strerror}.") from None
