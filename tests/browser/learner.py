"""What a learner does on the Exercises page."""

import json

from playwright.sync_api import expect

from tests import live

CHAIN = "/exercises?exercise=fused_chain"
RIGHT = "def fused_chain(x):\n    return (x * 2.0 + 1.0) ** 2"
WRONG = "def fused_chain(x):\n    return x * 2.0 + 1.0**2"


def editor(page):
    return page.get_by_role("textbox", name="Your answer")


def button(page, name):
    return page.get_by_role("button", name=name)


def write(page, code):
    editor(page).click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)


def expect_code(page, code):
    expect(editor(page).locator(".cm-line")).to_have_text(code.split("\n"))


def check(page, code, verdict):
    write(page, code)
    button(page, "Check").click()
    expect(page.get_by_test_id("headline")).to_have_text(verdict, timeout=90_000)
    live.settle(page)


def exported(page):
    with page.expect_download() as download:
        button(page, "Export").click()
    return download.value.path().read_bytes()


def import_file(page, content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    with page.expect_file_chooser() as chooser:
        button(page, "Import").click()
    chooser.value.set_files({"name": "mine.json", "mimeType": "application/json", "buffer": data})
