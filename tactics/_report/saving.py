"""Writes a result to a folder: its JSON, its tables as CSV, its plots, and a page with them all."""

import base64
import csv
import io
import json
from pathlib import Path
from typing import Any

from tactics import __version__
from tactics._report.pages import render
from tactics._report.result import Records, Result


def files_of(result: Result, command: str = "") -> dict[str, bytes]:
    files = {"result.json": json.dumps(result.to_dict(), ensure_ascii=False, indent=1).encode()}
    for name, records in result._tables().items():
        # The mark at the start tells a spreadsheet that this is UTF-8.
        files[f"{name}.csv"] = as_csv(records).encode("utf-8-sig")
    images = {}
    for name, draw in result._plots().items():
        picture = io.BytesIO()
        draw().savefig(picture, format="png")
        files[f"{name}.png"] = picture.getvalue()
        images[name] = base64.b64encode(picture.getvalue()).decode()
    files["report.html"] = render(
        "report.html",
        document=result._document(),
        question=result._question,
        images=images,
        scenarios=[scenario.to_toml() for scenario in result._scenarios()],
        command=command,
        version=__version__,
    ).encode()
    return files | {name: text.encode() for name, text in result._files().items()}


def save(result: Result, folder: Path, command: str = "") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files_of(result, command).items():
        (folder / name).write_bytes(data)


def as_csv(records: Records) -> str:
    columns = list(dict.fromkeys(key for record in records for key in record))
    text = io.StringIO()
    rows: list[list[Any]] = [
        columns,
        *([record.get(column) for column in columns] for record in records),
    ]
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts as a formula does."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r", "\n")
    )
    return f"'{cell}" if risky else cell
