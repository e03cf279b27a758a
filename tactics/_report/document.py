"""A result's words and tables, apart from how they are shown. All of it is plain text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import IO, TYPE_CHECKING

from tactics._core.names import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

_GUTTER = 3  # Between two columns.
_PIPE_WIDTH = 1_000


@dataclass(frozen=True)
class Table:
    """`numbers` are the columns, counted from 0, that line up on the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    numbers: Sequence[int] = ()


@dataclass(frozen=True)
class Aside:
    """A paragraph of small print: a method, a rule or a caveat."""

    text: str


Block = str | Table | Aside


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]

    def __str__(self) -> str:
        return _rendered(self, width=100).rstrip()


def show(document: Document, file: IO[str]) -> None:
    """Print to a terminal, fitting its width, or to a pipe, which gets whole lines."""
    from rich.console import Console

    terminal = Console(file=file, force_jupyter=False)
    if not file.isatty():
        file.write(_rendered(document, _PIPE_WIDTH, terminal.encoding))
        return
    for part in _parts(document, terminal.width, terminal.options.ascii_only):
        terminal.print(part)


def _rendered(document: Document, width: int, encoding: str = "utf-8") -> str:
    from rich.console import Console
    from rich.text import Text

    page = io.StringIO()
    console = Console(file=page, width=width, color_system=None, force_jupyter=False)
    for part in _parts(document, width, not encoding.startswith("utf")):
        console.print(part, soft_wrap=isinstance(part, Text))
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


def _parts(document: Document, width: int, ascii_only: bool) -> "Iterator[RenderableType]":
    from rich.text import Text

    yield Text(printable(document.title), style="bold")
    apart = False
    for block in document.blocks:
        if apart or isinstance(block, Table):
            yield Text()
        apart = isinstance(block, Table)
        if isinstance(block, Table):
            if block.title:
                yield Text(printable(block.title), style="bold")
            yield from _table(block, width, ascii_only)
        elif isinstance(block, Aside):
            yield Text(printable(block.text), style="dim")
        else:
            yield Text(printable(block))


def _table(table: Table, width: int, ascii_only: bool) -> "Iterator[RenderableType]":
    """A grid; or, where that would cut words in two, each row as a short list."""
    from rich import box
    from rich.table import Table as Grid
    from rich.text import Text

    widths = _widths(table, width)
    if widths is None:
        for row in table.rows:
            lead = 1 if table.columns[0] else 2  # A first column with no heading is a rank.
            rest = zip(table.columns[lead:], row[lead:], strict=False)
            lines = [f"  {name}: {cell}" if name else f"  {cell}" for name, cell in rest if cell]
            yield Text(printable("\n".join([" ".join(row[:lead]), *lines])))
        return
    rule = (
        box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True) if ascii_only else box.SIMPLE_HEAD
    )
    grid = Grid(box=rule, show_edge=False, pad_edge=False)
    for place, column in enumerate(table.columns):
        grid.add_column(
            Text(printable(column)),
            justify="right" if place in table.numbers else "left",
            overflow="fold",
            max_width=widths[place],
        )
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    yield grid


def _widths(table: Table, width: int) -> list[int] | None:
    """Each column's share of a line. Headings wrap first, then the cells with most to spare."""
    from rich.cells import cell_len

    def widest(texts: Iterable[str]) -> int:
        return max(map(cell_len, texts), default=0)

    columns = [
        list(map(printable, each)) for each in zip_longest(table.columns, *table.rows, fillvalue="")
    ]
    widths = list(map(widest, columns))
    words = [widest(" ".join(column).split()) for column in columns]
    cells = [max(word, widest(column[1:])) for word, column in zip(words, columns, strict=True)]
    room = width - _GUTTER * (len(columns) - 1)
    if sum(words) > room:
        return None
    for least in (cells, words):
        while sum(widths) > room and widths != least:
            spare = [has - needs for has, needs in zip(widths, least, strict=True)]
            widths[spare.index(max(spare))] -= 1
    return widths
