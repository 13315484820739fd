"""Drives the app without a browser."""

import html
import re

from streamlit.testing.v1 import AppTest

from pages.common import SHELL


def open_page(page, **params):
    """The page, run through the shell. Find its controls with `widget`."""
    app = AppTest.from_file(str(SHELL), default_timeout=120)
    app.query_params.update(params)
    if page != "start":
        app.run().switch_page(f"../{page}/page.py")
        app.query_params.update(params)
    return checked(app.run())


def checked(app):
    assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
    # download.js would take a download's own run for the answer to what was typed next.
    assert all(button.proto.ignore_rerun for button in app.get("download_button"))
    return app


def widget(app, kind, stem):
    """The widget for "<page>-<parameter>", whose key changes when the app sets its value."""
    (found,) = (one for one in getattr(app, kind) if one.key and one.key.split("--")[0] == stem)
    return found


def headline(app):
    """The text of the page's answer in large type."""
    found = re.search(r'data-testid="headline">(.*?)</div>', _html(app), re.DOTALL)
    return _plain(found[1]) if found else None


def tone(app):
    """The colour of the page's answer: good, neutral, surprise or bad."""
    return re.search(r'class="headline tone-(\w+)', _html(app))[1]


def text_of(app):
    """All the text on the page, apart from what browser components draw."""
    kinds = (app.markdown, app.caption, app.code, app.info, app.warning, app.error, app.success)
    text = "\n".join([_plain(_html(app)), *(element.value for kind in kinds for element in kind)])
    return re.sub(r"\[([^][]+)\]\(#term-[^)]+\)", r"\1", text)


def _html(app):
    return "\n".join(element.proto.body for element in app.main.get("html"))


def _plain(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", re.sub(r"</(div|td|th)>", " ", markup)))
