"""Where a scenario came from: enough to name the place of an error, and to ask for it again."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tactics._core.errors import InputError
from tactics._core.names import quoted
from tactics._scenario import keys


@dataclass(frozen=True)
class Origin:
    source: str
    text: str
    changes: tuple[tuple[str, Any], ...] = ()
    plugins: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # Said once, and not again for each copy.
    cells: Mapping[str, str] = field(default_factory=dict)  # The place of each key from a CSV.

    def place(self, key: str) -> str:
        for changed, _ in self.changes:
            if f"{key}.".startswith(f"{changed}.") or changed.startswith(f"{key}."):
                return key
        path = tuple(key.split("."))
        line, shared = keys.line_of(path, self.text)
        for length in range(len(path), max(shared, 1), -1):
            if cell := self.cells.get(".".join(path[:length])):
                return f"{cell}: {key}"
        return f"{self.source}{f', line {line}' if line else ''}: {key}"

    @contextlib.contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Put its place before the message of any error that names a key."""
        try:
            yield
        except InputError as error:
            if not error.key:
                raise
            place = self.place(error.key)
            if len(error.key) > 200 or not error.key.isprintable():
                place = place.replace(error.key, quoted(error.key))
            raise InputError(f"{place}: {error}", error.key) from None
