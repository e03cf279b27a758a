"""TOML text, with keys in any script and faults named by their line."""

import json
import re
import tomllib
from typing import Any

from tactics._core import limits
from tactics._core.errors import InputError
from tactics._core.names import quoted

# Closing quotes are optional, so that no text is scanned twice.
_TEXT = "|".join(
    (
        r'"""(?:\\.|"(?!"")|[^"\\])*+"{0,5}',
        r"'''(?:'(?!'')|[^'])*+'{0,5}",
        r'"(?:\\[^\n]|[^"\\\n])*+"?',
        r"'[^'\n]*+'?",
        r"#[^\n]*",
    )
)
_BARE = re.compile(rf"""{_TEXT}|(?P<bare>[^\n"'#.,=\[\]{{}}]+)(?=(?P<of_key>[.=\]])?)""", re.S)
_TOO_DEEP = f"nested deeper than the limit of {limits.NESTING}"
_HINTS = {
    r"[“”‘’„]": 'Use straight quotes: "like this".',
    r"=\s*-?\d+,\d+\s*$": "Write a number as 1.5 or 1500, with no comma.",
    r"""=\s*(?!true\b|false\b)[^"'\[{#]*[^\W\d]""": 'Put text in quotes: "like this".',
    r"\\": "Write a backslash twice, or use / in a path.",
}


def parse(text: str) -> dict[str, Any]:
    """The tables of a text. A key needs no quotes, though it has spaces or is not in Latin."""
    # The parser's time and memory grow with the square of a key's length.
    outline = re.sub(_TEXT, "", text, flags=re.S)
    if re.search(rf"(?:\.[^.,=\n\[\]{{}}]*+){{{limits.NESTING}}}", outline):
        raise InputError(_TOO_DEEP)
    try:
        return tomllib.loads(_BARE.sub(_mended, text))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None


def _mended(found: re.Match[str]) -> str:
    if not found["bare"]:
        return found[0]
    bare = re.sub(r"[\s\u200b\ufeff]", " ", found["bare"])
    name = bare.strip()
    if found["of_key"] and not re.fullmatch(r"[A-Za-z0-9_+-]*|[\d :-]*", name):
        return json.dumps(name, ensure_ascii=False)
    return bare


def parse_file(text: str, shown: str) -> dict[str, Any]:
    try:
        return parse(text)
    except InputError as error:
        raise InputError(f"{shown} is {error}.") from None
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).rpartition(" (at ")
    except ValueError:
        raise InputError(f"{shown} holds a number of thousands of digits.") from None
    lines = text.rstrip().split("\n")
    place = re.match(r"line (\d+)", where)
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line = lines[number - 1].strip()[:200]
    hint = next((f" {hint}" for sign, hint in _HINTS.items() if re.search(sign, line)), "")
    if re.match("Cannot (overwrite|declare)|Duplicate", cause):
        cause, hint = "This key is given twice", ""
    raise InputError(
        f"{shown}, line {number}: {quoted(line)} is not valid TOML. {cause[:200]}.{hint}"
    )
