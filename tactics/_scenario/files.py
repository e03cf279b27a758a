"""Finding a scenario file and reading its text."""

import codecs
import contextlib
import os
import re
from pathlib import Path

from tactics._core import limits
from tactics._core.errors import InputError, notices
from tactics._core.names import tidy, unknown

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def bundled() -> dict[str, Path]:
    """The scenarios that ship with the project, by name."""
    package = Path(__file__).parent.parent
    folder = (
        package / "_bundled" if (package / "_bundled").is_dir() else package.parent / "scenarios"
    )
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find(text: str) -> Path:
    """A file by its path, or else a bundled scenario by its name."""
    if os.path.isfile(text):  # Unlike Path.is_file, this never raises, whatever the name.
        return Path(text)
    if found := bundled().get(tidy(text.removesuffix(".toml"))):
        return found
    if os.path.exists(text):
        what = "a folder" if os.path.isdir(text) else "a pipe or a device"
        raise InputError(f"{text} is {what}, not a scenario file.")
    if text.lower().endswith(".toml") or os.sep in text:
        raise InputError(f"{text}: there is no such file.")
    raise InputError(unknown("scenario", text, bundled()))


def read_text(path: Path, shown: str) -> str:
    """A file's text, however it was saved, with each line ending in one line feed."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{shown}: {error.strerror}.") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{shown} is larger than the limit of {limits.FILE_BYTES:,} bytes.")
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{shown} is a workbook or a document: save it as CSV or plain text.")
    text = _decoded(data, shown).lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise InputError(f"{shown}, line {line}: a zero byte, which text never holds.")
    return re.sub(r"\r{1,2}\n|\r", "\n", text)


def _decoded(data: bytes, shown: str) -> str:
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    start = data[:200].rstrip(b"\x00")
    if not encoding and start.count(0) > len(start) / 5:
        encoding = "utf-16-be" if start[::2].count(0) > start[1::2].count(0) else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding or "utf-8", "ignore").count("\n") + 1
    # Some sound UTF-8 means a mix of encodings, in which no one guess would be right.
    if not encoding and data.decode("utf-8", "ignore").isascii():
        with contextlib.suppress(UnicodeDecodeError):
            text = data.decode("windows-1252")
            notices.info(f"{shown} is not UTF-8, so it was read as Windows-1252.")
            return text
    raise InputError(f"{shown}, line {line}: these bytes are not text. Save the file as UTF-8.")
