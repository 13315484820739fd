"""One action makes one history entry, and Back restores exactly the state before it."""

import random
import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from arrayscope.links import PAGES
from tests import live
from tests.browser.learner import CHAIN, editor

# The page's title, and what each of its controls shows.
SHOWN = """() => {
    const all = (selector) => [...document.querySelectorAll(`[data-testid=stMain] ${selector}`)];
    return JSON.stringify([
        all("h1").map((title) => title.textContent),
        all("input:not([type=file])").map((input) => [input.value, input.checked]),
        all("[data-testid=stButtonGroup] button").map((one) => one.ariaChecked ?? one.ariaPressed),
    ]);
}"""
UNCHOSEN = "[data-testid=stButtonGroup] button:is([aria-checked=false], [aria-pressed=false])"
CLICKED = [UNCHOSEN, "[data-testid=stCheckbox] label:not(.st-key-toolbar *)", ".catalog button"]
TYPED = "[data-testid=stTextInput] input:enabled"


class Walker:
    """Keeps its own record of the history, and holds the browser's against it."""

    def __init__(self, page):
        self.page = page
        self.first = self.index()
        self.entries = [self.look()]

    def index(self):
        return self.page.evaluate("navigation.currentEntry.index")

    def look(self):
        live.settle(self.page)
        return self.page.evaluate("location.href"), self.page.evaluate(SHOWN)

    def do(self, action):
        with live.running(self.page):
            action()
        self.page.wait_for_function("old => location.href !== old", arg=self.entries[-1][0])
        self.entries.append(self.look())
        assert self.index() - self.first == len(self.entries) - 1, self.entries

    def back(self):
        with live.running(self.page):
            self.page.evaluate("history.back()")
        self.entries.pop()
        address, shown = self.entries[-1]
        self.page.wait_for_function(f"shown => ({SHOWN})() === shown", arg=shown)
        assert self.look() == (address, shown)
        expect(self.page.get_by_test_id("stToast")).to_have_count(0)

    def type(self, field, text):
        field.fill(text)
        self.do(lambda: field.press("Enter"))

    def choose_in_menu(self, name):
        self.do(lambda: live.choose_in_menu(self.page, PAGES[name]))


def act_at_random(walker, chance):
    """Uses one of the page's controls, if it has any."""
    main = walker.page.get_by_test_id("stMain")
    found = {kind: main.locator(kind).locator("visible=true").all() for kind in [*CLICKED, TYPED]}
    if kinds := [kind for kind, controls in found.items() if controls]:
        kind = chance.choice(kinds)
        control = chance.choice(found[kind])
        if kind == TYPED:
            walker.type(control, chance.choice(["{}", "{}.5", "{} +"]).format(len(walker.entries)))
        else:
            walker.do(control.click)


@pytest.mark.long
def test_a_random_walk_over_all_pages_can_be_retraced(visit):
    chance, walker = random.Random(10), Walker(visit("/"))
    pages = [name for name in PAGES if name != "start"]
    # Two pages come twice, to be found as they were left.
    for name in [*chance.sample(pages, len(pages)), "start", "promotion", "precision"]:
        walker.choose_in_menu(name)
        actions_from = len(walker.entries)
        for _ in range(2):
            act_at_random(walker, chance)
        for _ in range(chance.randint(0, len(walker.entries) - actions_from + 1)):
            walker.back()
    for _ in range(4):
        walker.back()


def test_actions_that_change_the_address_more_than_once(visit):
    page = visit("/promotion?right_kind=python&right=int&right_values=7")
    walker = Walker(page)
    walker.type(page.locator(".st-key-promotion-right_values input"), "1.5")
    expect(page).to_have_url(re.compile("right=float"))
    walker.back()
    walker.choose_in_menu("start")
    walker.do(page.locator(".st-key-card-promotion a").click)
    walker.choose_in_menu("start")
    walker.choose_in_menu("promotion")
    while len(walker.entries) > 1:
        walker.back()


def test_a_link_within_a_page_can_be_followed_again(visit):
    page = visit("/gradients?present=true")
    walker = Walker(page)
    link = page.get_by_role("link", name="Follow this gradient back")
    walker.do(link.click)
    expect(page).to_have_url(re.compile("view=graph.*present=true"))
    followed = walker.entries[-1]
    walker.back()
    walker.do(link.click)
    assert walker.entries[-1] == followed
    walker.do(page.get_by_test_id("stButtonGroup").get_by_role("radio").first.click)
    walker.do(link.click)
    assert walker.entries[-1] == followed


def test_leaving_a_page_and_returning_before_the_answer_keeps_its_address(visit, server):
    page, held = visit("about://blank", wait=False), None

    def relay(socket):
        def on_message(message):
            if held is None:
                socket.send(message)
            else:
                held.append((socket, message))

        socket.connect_to_server().on_message(on_message)

    def wait_for_held_answers(count):
        for _ in range(3000):
            kinds = [ForwardMsg.FromString(message).WhichOneof("type") for _, message in held]
            if kinds.count("script_finished") >= count:
                return
            page.wait_for_timeout(20)
        raise TimeoutError(kinds)

    page.route_web_socket("**/stream", relay)
    page.goto(server.url + CHAIN)
    expect(editor(page)).to_be_visible()
    live.settle(page)
    held = []
    for count, title in enumerate(["Tour", "Exercises"], 1):
        live.choose_in_menu(page, title)
        wait_for_held_answers(count)
    with live.running(page):
        while held:
            socket, message = held.pop(0)
            socket.send(message)
        held = None
    expect(editor(page)).to_be_visible()
    expect(page).to_have_url(server.url + CHAIN)


def test_a_field_that_the_app_changes_is_never_blank_or_doubled(visit):
    page = visit("/precision")
    page.evaluate("""() => {
        window.seen = new Set();
        const fields = () => [...document.querySelectorAll("[data-testid=stTextInput] input")];
        new MutationObserver(() => seen.add(fields().map((field) => field.value).join("|")))
            .observe(document.body, { subtree: true, childList: true, attributes: true });
    }""")
    field = page.locator("[data-testid=stTextInput] input")
    before = field.input_value()
    for value in ("16777218", "16777219"):
        page.get_by_role("slider", name="Value").press("ArrowRight")
        expect(field).to_have_value(value)
    assert set(page.evaluate("[...seen]")) - {before} == {"16777218", "16777219"}

    field.fill("0.7")
    page.get_by_role("radio", name="Overflow").click()
    expect(page).to_have_url(re.compile(r"\?view=overflow$"))
    page.get_by_role("radio", name="One number").click()
    expect(field).to_have_value("0.7")
