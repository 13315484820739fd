"""Times what a person sees, from inside the page."""

from collections.abc import Callable

from playwright.sync_api import Browser, Page

from tests import live

# From the press's release to the frame after the page's last change.
_WATCH = """() => { window.redrawn = new Promise((resolve) => {
  const app = document.querySelector('[data-testid=stApp]');
  let pressed, changed, ran = false;
  addEventListener('pointerup', (event) => { pressed = event.timeStamp; },
                   {capture: true, once: true});
  const note = () => requestAnimationFrame(() => { changed = performance.now(); });
  const observer = new MutationObserver(() => {
    ran ||= app.dataset.testScriptState === 'running';
    note();
  });
  observer.observe(app, {attributeFilter: ['data-test-script-state']});
  observer.observe(document.querySelector('[data-testid=stMainBlockContainer]'),
                   {subtree: true, childList: true, characterData: true, attributeFilter: ['d']});
  const timer = setInterval(() => {
    const quiet = performance.now() - changed;
    if (app.dataset.testScriptState !== 'notRunning' || !(quiet > (ran ? 300 : 2000))) return;
    clearInterval(timer);
    observer.disconnect();
    resolve((changed - pressed) / 1000);
  }, 50);
}); }"""


def open_page(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(120_000)
    page.goto(url)
    live.settle(page, "[data-testid=stElementContainer]")
    return page


def seconds_to_redraw(page: Page, click: Callable[[], object]) -> float:
    page.evaluate(_WATCH)
    click()
    return float(page.evaluate("window.redrawn"))


def choose(page: Page, key: str, option: str) -> float:
    """Picks an option of the selectbox with this key."""
    box = page.locator(f".st-key-{key} input, [class*=st-key-{key}--] input")
    box.click()
    box.fill(option)
    target = page.get_by_role("option", name=option, exact=True)
    target.wait_for()
    return seconds_to_redraw(page, target.click)
