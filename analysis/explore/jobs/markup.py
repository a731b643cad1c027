"""Answers as HTML. The templates escape all text."""

from base64 import b64encode
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from analysis import charts
from analysis.tables import to_html
from sims.errors import OddsmithError

NARROW = charts.Style("88mm")

Charted = tuple[pd.DataFrame, charts.Chart]


@cache
def _macros() -> Any:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.filters["table"] = lambda table: Markup(to_html(table))
    return environment.get_template("answer.html").module


def html(macro: str, *arguments: Any, **named: Any) -> Markup:
    """One of the macros in answer.html."""
    return Markup(getattr(_macros(), macro)(*arguments, **named))


def picture(charted: Charted, narrow: bool) -> Markup:
    """The chart, or why there is none. As an image, it can run nothing."""
    try:
        data, words = charts.with_alt_text(*charted, NARROW if narrow else None)
        return html("picture", b64encode(data).decode(), words)
    except OddsmithError as error:
        return html("notes", [f"There is no chart. {error}"])
