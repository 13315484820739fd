import os
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests import live

expect.set_options(timeout=30_000)
# Without a GPU, Streamlit's loading animations take a third of a visit's processor time.
USUAL_BROWSER = {"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce"}


# Playwright keeps an event loop running, beside which later tests could not start their own.
@pytest.fixture(scope="package")
def browser():
    if live.find_chromium() is None:
        notice = "Chromium is not installed: put it on PATH, or name it in CHROMIUM."
        if os.environ.get("CI"):
            pytest.fail(notice)
        pytest.skip(f"BROWSER TESTS SKIPPED. {notice}")
    with live.chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(browser):
    command = [sys.executable, "-m", "tests.browser.without_look_ahead", "--no-browser", "--port"]
    with live.serving(command) as server:
        yield server


@pytest.fixture
def visit(browser, server):
    """Opens a path (or a full URL) as a new visitor; options are those of a browser context.

    The test fails if a page shows a traceback, throws, or sends a request off this machine.
    """
    pages, problems = [], []

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.hostname != "127.0.0.1":
            problems.append(f"request to {request.url}")

    def visit(path, *, wait=True, **options):
        context = browser.new_context(**USUAL_BROWSER | options)
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.on("request", note_request)
        page.on("pageerror", lambda error: problems.append(str(error)))
        pages.append(page)
        page.goto(path if "://" in path else server.url + path)
        if wait:
            live.settle(page)
        return page

    yield visit
    for page in pages:
        if not page.is_closed():
            problems += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not problems
