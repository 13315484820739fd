"""How soon the picture follows a control, against a bare slider and chart."""

import itertools
import random
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import Browser, Page

from arrayscope.promotion.lattice import STANDARD
from benchmarks import baseline, screen
from benchmarks.checks import READING_SECONDS
from benchmarks.effort import sized
from benchmarks.figure import Figure
from explorers.immutability.purity import EFFECTS
from tests import live

# Every view whose answer is not itself a timing.
_VIEWS = (
    "/promotion",
    *(f"/precision?view={view}" for view in ("number", "formats", "order", "overflow")),
    *(f"/precision?view={view}" for view in ("late-x64", "sum", "jit")),
    "/immutability",
    "/fusion",
    "/devices",
    "/devices?view=sharding",
    *(f"/gradients?view={view}" for view in ("slope", "graph", "kinks", "zero", "differences")),
    *(f"/tracing?view={view}" for view in ("cache", "tracer", "capture")),
    *(f"/random?view={view}" for view in ("reuse", "tree", "loop")),
    *(f"/shapes?view={view}" for view in ("broadcast", "loss", "vmap")),
    "/training",
    "/compare",
)
_WARMING_MOVES = 3
_WATCH_DRAG = """(slider) => {
  window.frames_taken = [];
  const picture = () => slider.getRootNode().querySelector('svg').outerHTML;
  let drawn = picture();
  addEventListener('input', (event) => requestAnimationFrame(() => setTimeout(() => {
    const seconds = (performance.now() - event.timeStamp) / 1000;
    window.frames_taken.push(picture() === drawn ? null : seconds);
    drawn = picture();
  })), true);
}"""


def measure() -> Iterator[Figure]:
    with live.chromium() as browser, bare_slider(browser) as slider, live.serving() as server:
        screen.open_page(browser, server.url).close()
        drag = _drag(screen.open_page(browser, f"{server.url}/precision"))
        pairs = list(
            dtype_pairs(screen.open_page(browser, f"{server.url}/promotion"), sized(30, 4))
        )
        times = list(pairs)
        bare_times: list[float] = []
        for view in sized(_VIEWS, _VIEWS[2::12]):
            # The baseline takes turns with the pages, since a machine's speed drifts.
            bare_times += itertools.islice(slider, 2)
            times += _presets(browser, server.url + view)
        page = screen.open_page(browser, f"{server.url}/immutability?view=purity")
        live.settle(page)
        others = list(EFFECTS.values())[1:]
        times += [screen.choose(page, "immutability-effect", effect) for effect in others]
    bare = statistics.median(bare_times)
    yield Figure("Dragging the precision slider, median", statistics.median(drag), bare, 0.25)
    yield Figure(f"Other controls, median of {len(times)}", statistics.median(times), bare, 1)
    yield Figure("Other controls, p95", statistics.quantiles(times, n=20)[-1], bare, 2)
    yield Figure("First use of a dtype pair alone, median", statistics.median(pairs), bare, 1)


def dtype_pairs(page: Page, count: int) -> Iterator[float]:
    """Walks the Promotion page through pairs that it has not shown before."""
    chance, pair = random.Random(0), {"left": "uint32", "right": "int32"}
    seen = {tuple(pair.values())}
    while len(seen) <= count:
        side, dtype = chance.choice(list(pair)), chance.choice(STANDARD)
        if (candidate := tuple({**pair, side: dtype}.values())) not in seen:
            seen.add(candidate)
            pair[side] = dtype
            yield screen.choose(page, f"promotion-{side}", dtype)
    page.close()


@contextmanager
def bare_slider(browser: Browser) -> Iterator[Iterator[float]]:
    """Gives the time of one more move of the slider, each time that it is asked."""
    with baseline.bare_app("slider_and_chart") as server:
        page = screen.open_page(browser, server.url)
        page.wait_for_selector(".js-line")
        box = page.get_by_test_id("stSlider").bounding_box()
        assert box

        def move(step: int) -> float:
            x = box["x"] + box["width"] * (0.1 + 0.37 * step % 0.8)
            click = partial(page.mouse.click, x, box["y"] + box["height"] * 0.7)
            return screen.seconds_to_redraw(page, click)

        for step in range(_WARMING_MOVES):
            move(step)
        yield map(move, itertools.count(_WARMING_MOVES))


def _drag(page: Page) -> list[float]:
    slider = page.get_by_role("slider", name="Value")
    slider.evaluate(_WATCH_DRAG)
    box = slider.bounding_box()
    assert box
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 5, y)
    page.mouse.down()
    for step in range(1, 40):
        page.mouse.move(box["x"] + box["width"] * step / 40, y)
        page.wait_for_timeout(50)
    times: list[float] = page.evaluate("window.frames_taken")
    page.close()
    assert times, "the slider did not move"
    assert None not in times, "the picture did not follow the drag"
    return times


def _presets(browser: Browser, url: str) -> Iterator[float]:
    page = screen.open_page(browser, url)
    pills = page.locator('[class*="-presets"] button')
    pills.first.wait_for()
    live.settle(page)
    page.wait_for_timeout(1000 * READING_SECONDS)
    for index, label in enumerate(pills.all_inner_texts()):
        if index and not label.startswith("Time "):
            pills.nth(index).scroll_into_view_if_needed()
            yield screen.seconds_to_redraw(page, pills.nth(index).click)
    page.close()
