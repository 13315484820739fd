import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arrayscope.exercises.loading import load_catalog
from arrayscope.links import PAGES
from explorers.start.teasers import TEASERS, result
from pages.common import shared_controls
from pages.common.control import Choice
from tests.app_driver import open_page, text_of
from tests.live import ROOT
from tests.tiers import sampled

EXTREME = st.sampled_from(
    [
        *("", " ", "-1", "0", "1e400", "-0.0", "nan", "2**8000", "9" * 5000, "1j", "True", "[]"),
        *("[[1, 2], [3]]", "::0", "~z", "\x00", "💥", "<img src=x>", "**x**", "../..", "1e-400"),
    ]
)


@pytest.mark.parametrize("page", sampled(PAGES, every=3))
@settings(max_examples=6)
@given(data=st.data())
def test_no_query_parameter_breaks_a_page(page, data):
    params = {}
    for control in (*shared_controls.of_page(page), *shared_controls.SHARED):
        valid = st.sampled_from(list(control.options)) if isinstance(control, Choice) else EXTREME
        if (text := data.draw(st.none() | valid | EXTREME, label=control.name)) is not None:
            params[control.name] = text
    app = open_page(page, **params)
    assert f"{PAGES[page] if page != 'start' else 'Arrayscope'}" in text_of(app)
    assert not any("<img src=x>" in element.proto.body for element in app.get("html"))


def test_the_start_page_shows_what_jax_does():
    shown = text_of(open_page("start"))
    assert [result(topic) for topic in ("promotion", "precision", "immutability", "devices")] == [
        "False",
        "16777216.0",
        "30",
        "False",
    ]
    assert all(teaser.code in shown and result(topic) in shown for topic, teaser in TEASERS.items())


def test_every_practice_link_names_an_exercise():
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "pages").rglob("*.py"))
    linked = set(re.findall(r'practice\(\s*"(\w+)"', sources))
    assert linked
    assert linked <= set(load_catalog().exercises)


def test_every_query_parameter_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    names = {
        one.name
        for page in PAGES
        for one in (*shared_controls.of_page(page), *shared_controls.SHARED)
    }
    assert {name for name in names if f"`{name}`" not in manual} == set()
