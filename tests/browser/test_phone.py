"""The app on a phone, by touch."""

import pytest
from playwright.sync_api import expect

from arrayscope.links import TOPICS
from pages.common import glossary
from tests import live
from tests.browser.learner import CHAIN, WRONG, check

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


@pytest.mark.long
def test_every_topic_opens_with_its_answer_in_view_and_the_menu_closed(visit):
    page = visit("/", **PHONE)
    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_test_id("stSidebar").get_by_role("link", name="Promotion").tap()
    expect(page.get_by_role("heading", level=1)).to_have_text("Promotion")
    expect(page.get_by_test_id("stSidebar")).not_to_be_in_viewport()
    for topic in TOPICS:
        live.go(page, f"/{topic}")
        expect(live.answer_of(page)).to_be_in_viewport(ratio=1)
        if (telling := page.locator("[data-telling]:visible")).count():
            expect(telling.last).to_be_in_viewport()
        tabs = page.locator(f'[class*="st-key-{topic}-view"] button')
        assert all(
            tab.bounding_box()["x"] + tab.bounding_box()["width"] <= 390 for tab in tabs.all()
        )

    live.go(page, CHAIN)
    check(page, WRONG, "Not yet")
    expect(page.get_by_test_id("headline")).to_be_in_viewport(ratio=1)


def test_a_term_is_explained_by_touch_and_by_keyboard(visit):
    page = visit("/?tour=intro&step=2", **PHONE)
    term = page.get_by_test_id("question").get_by_role("link", name="bfloat16")
    tip = page.locator(".term-tip")
    term.tap()
    expect(tip).to_contain_text(glossary.ENTRIES["bfloat16"].means)
    expect(tip).to_be_in_viewport(ratio=1)
    assert "#" not in page.url
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    expect(tip).to_be_visible()

    page.locator(".st-key-promotion-x64").get_by_role("button").tap()
    expect(page.get_by_role("tooltip").filter(has_text="64")).to_be_visible()
    expect(page.get_by_role("switch", name="x64")).not_to_be_checked()
