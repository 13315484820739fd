"""An audit as HTML. The markup is in `templates/`, which escape every text that they are given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from arrayscope.auditing.display import pictures, text, words
from arrayscope.auditing.results import Curve, Summary
from arrayscope.inspector.display import html

Part = Literal["heat_map", "findings", "sources", "ranges", "absorbed", "notes"]
_TEMPLATES = Path(__file__).with_name("templates")
CSS = html.CSS + (_TEMPLATES / "audit.css").read_text("utf-8")
"""Styles what `part` and `plots` return."""

_ENVIRONMENT = html.environment(_TEMPLATES)
_ENVIRONMENT.globals.update(say=words, pictures=pictures, shown=text.shown, css=Markup(CSS))


def fragment(summary: Summary) -> str:
    """The whole audit with its styles, to stand inside another page such as a notebook."""
    return _ENVIRONMENT.get_template("audit.html").render(summary=summary)


def part(name: Part, summary: Summary) -> str:
    """One picture, for a page that has its own headings."""
    return _framed(_ENVIRONMENT.get_template(f"{name}.html").render(summary=summary))


def plots(curves: Sequence[Curve]) -> str:
    """A panel for each curve. Spellings stand side by side."""
    return _framed(_ENVIRONMENT.get_template("plots.html").render(curves=curves))


def plots_fragment(curves: Sequence[Curve]) -> str:
    """The same with their styles."""
    return _ENVIRONMENT.get_template("styles.html").render() + plots(curves)


def _framed(markup: str) -> str:
    return f'<div class="arrayscope audit">{markup}</div>'
