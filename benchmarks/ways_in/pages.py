"""The pages that take a visitor's own code, from the key press until the answer is drawn."""

import time
from collections.abc import Iterator

from playwright.sync_api import Browser

from arrayscope.links import Link
from benchmarks import checks, screen
from benchmarks.effort import sized
from benchmarks.figure import Figure
from benchmarks.ways_in.subject import IN_NUMPY, Subject
from tests import live

_PICTURE = ".st-key-stage-picture [data-testid=stElementContainer]"


def measure(
    browser: Browser, server: live.Server, subject: Subject, first_call: float
) -> Iterator[Figure]:
    step = {"code": f"{subject.setup}step(blocks, x, target)\n"}
    pair = {"f": f"{subject.setup}loss(blocks, x, target)\n", "g": IN_NUMPY}
    fusion = {"program": "own", **step}
    for feature, link, answer in (
        ("inspect", Link("inspect", step), _PICTURE),
        ("audit", Link("precision", {"view": "own", **step}), "[class*=st-key-audit-digits]"),
        (
            "explain",
            Link("fusion", {"view": "memory", **fusion}),
            "[class*=st-key-fusion-memory]",
        ),
        ("profile", Link("fusion", {"view": "timing", **fusion}), ".timed-lines"),
        ("compare", Link("compare", pair), _PICTURE),
    ):
        page = screen.open_page(browser, server.url + link.path)
        page.locator(".cm-content").first.click()
        time.sleep(sized(checks.READING_SECONDS, 1))
        if page.locator(answer).count():
            raise RuntimeError(f"The {feature} page shows an answer before it is asked.")
        started = time.perf_counter()
        page.keyboard.press("Control+Enter")
        page.wait_for_selector(answer, state="attached", timeout=60_000)
        yield subject.figure(feature, "page", time.perf_counter() - started, first_call)
        page.close()
