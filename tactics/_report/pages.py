"""HTML from templates. Everything put into one is escaped."""

from functools import cache
from typing import Any

import jinja2


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("tactics._report")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
