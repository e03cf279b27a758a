"""A spreadsheet's cells as values, whichever way its country writes numbers."""

import re
from collections.abc import Iterable
from typing import Any

from tactics._core.errors import InputError
from tactics._core.names import quoted
from tactics._scenario import keys


def _number(cell: str, mark: str) -> float | None:
    """The number in a cell if `mark` is the decimal mark, and any other sign groups thousands."""
    group = "[ '’,]" if mark == "." else "[ '’.]"
    found = re.fullmatch(
        rf"([-+]?(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d*))(?:[{mark}](\d+))?([eE][-+]?\d+)?",
        cell.strip("'$€£¥ ").replace("\N{MINUS SIGN}", "-")[:100],
    )
    if not found or len(cell) > 100 or not (found[1].strip("-+") or found[2]):
        return None
    number = float(f"{re.sub(group, '', found[1])}.{found[2] or 0}{found[3] or ''}")
    return int(number) if number.is_integer() else number


def _readings(cell: str) -> dict[str, float]:
    return {mark: number for mark in ".," if (number := _number(cell, mark)) is not None}


def is_number(cell: str) -> bool:
    return bool(_readings(cell))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The mark that a sheet's plain cases show, such as 2,5; or nothing, if they do not tell."""
    numbers = {cell: readings for cell in cells if (readings := _readings(cell))}
    if delimiter == "," and not any("," in cell for cell in numbers):
        return "."
    shown = {mark for readings in numbers.values() if len(readings) == 1 for mark in readings}
    return shown.pop() if len(shown) == 1 else ""


def cell_value(cell: str, mark: str) -> Any:
    readings = _readings(cell)
    if len(numbers := sorted(set(readings.values()))) == 1:
        return numbers[0]
    if numbers and mark:
        return readings[mark]
    if numbers:
        raise InputError(
            f"{quoted(cell)} could mean {numbers[0]} or {numbers[1]}."
            f" Write {cell}0 for the first, or {numbers[1]} for the second."
        )
    if re.fullmatch(r"\d* ?[dD] ?\d+ ?[-+] ?\d+,\d+", cell):
        return cell.replace(",", ".")
    return keys.read_value(cell) if cell[0] in "[{" else cell
