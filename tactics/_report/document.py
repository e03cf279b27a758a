"""A result's words and tables, apart from how they are shown. All of it is plain text."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO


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
        page = io.StringIO()
        show(self, page, width=100)
        return page.getvalue().rstrip()


def show(document: Document, file: IO[str], width: int | None = None) -> None:
    """Print to a terminal or a pipe. A pipe gets whole lines, however long."""
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    console = Console(
        file=file, width=width or (None if file.isatty() else 200), force_jupyter=False
    )
    wrap = not file.isatty()
    console.print(Text(_printable(document.title), style="bold"), soft_wrap=wrap)
    apart = False
    for block in document.blocks:
        if apart or isinstance(block, Table):
            console.print()
        if apart := isinstance(block, Table):
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for place, column in enumerate(block.columns):
                grid.add_column(
                    Text(_printable(column)),
                    justify="right" if place in block.numbers else "left",
                    overflow="fold",
                )
            for row in block.rows:
                grid.add_row(*(Text(_printable(cell)) for cell in row))
            if block.title:
                console.print(Text(_printable(block.title), style="bold"))
            console.print(grid)
        elif isinstance(block, Aside):
            console.print(Text(_printable(block.text), style="dim"), soft_wrap=wrap)
        else:
            console.print(Text(_printable(str(block))), soft_wrap=wrap)


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(" " if c != "\n" and (c < " " or "\x7f" <= c <= "\x9f") else c for c in text)
