"""The few browser components that the page is made of."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec

import solara
from markupsafe import Markup

from tactics._report.markup import tag
from tactics._report.pages import render
from tactics._report.result import Result

_HERE = Path(__file__).parent

P = ParamSpec("P")


def component(render: Callable[P, None]) -> Callable[P, Any]:
    """`solara.component`, with its types."""
    made: Callable[P, Any] = solara.component(render)
    return made


def _vue(name: str) -> Callable[[Callable[P, None]], Callable[P, Any]]:
    declare: Callable[[Callable[P, None]], Callable[P, Any]]
    declare = solara.component_vue(f"vue/{name}.vue")
    return declare


@_vue("html")
def _Html(html: str, classes: str, event_pick: Callable[[str], None]) -> None: ...


@_vue("form")
def FormFields(groups: list[dict[str, Any]], event_edit: Callable[[dict[str, str]], None]) -> None:
    """Each group has a `title`, a `style`, `fields`, and `more` fields that start folded away."""


@_vue("timeline")
def Timeline(
    round: int,
    last: int,
    over: bool,
    event_go: Callable[[int], None],
    event_finish: Callable[[Any], None],
) -> None: ...


@_vue("share")
def Share(query: str, filename: str, toml: str) -> None:
    """Keeps the address up to date, and offers the link and the scenario's file."""


@_vue("theme")
def ThemeSwitch() -> None:
    """Follows the system until it is clicked. Solara's own setting for that gives a blank page."""


def Html(html: Markup, classes: str = "", on_pick: Callable[[str], None] | None = None) -> Any:
    """`on_pick` gets the `data-pick` of what is clicked. It comes from the browser: check it."""

    def pick(picked: object) -> None:
        if on_pick:
            on_pick(str(picked))

    return _Html(html=str(Markup.escape(html)), classes=classes, event_pick=pick)


def chip(label: str, pick: str, on: bool) -> Markup:
    return tag("button.chip", label, data_pick=pick, aria_pressed=str(on).lower())


def tables(result: Result) -> Markup:
    """A result's words and tables, as its report has them."""
    return Markup(render("blocks.html", document=result._document()))


def battle_styles() -> str:
    return render("battle.css")


def page_styles() -> str:
    return battle_styles() + (_HERE / "page.css").read_text("utf-8")
