"""Streamlit also cleans up after a component that stays, if newer data overtakes a drawing."""

import re

from playwright.sync_api import expect

from tests import live

# When that happens is a race, so this keeps each component's clean-up for the test to call.
KEEP_CLEAN_UPS = """() => {
  const cleanUps = (globalThis.cleanUps = []);
  globalThis.cleanUpNow = () => cleanUps.splice(0).map((cleanUp) => cleanUp()).length;
  const keeping = `
    export default (component) => {
      const cleanUp = drawComponent(component);
      if (cleanUp) cleanUps.push(cleanUp);
      return cleanUp;
    };`;
  globalThis.Blob = class extends Blob {
    constructor([text], options) {
      const named = text.replace("export default function", "function drawComponent");
      super([named === text ? text : named + keeping], options);
    }
  };
  addEventListener("keyup", () => (globalThis.cleanedUp = cleanUpNow()), true);
}"""


def press_and_clean_up(element, key):
    element.press(key)
    assert element.page.evaluate("cleanedUp") > 0


def test_a_clean_up_that_comes_early_loses_no_key_press_and_no_component(visit):
    page = visit("/shapes")
    page.evaluate(KEEP_CLEAN_UPS)

    live.go(page, "/precision")
    press_and_clean_up(page.get_by_role("slider", name="Value", exact=True), "ArrowLeft")
    expect(page).to_have_url(re.compile(f"value={2**24}"))

    live.go(page, "/gradients")
    press_and_clean_up(page.get_by_role("slider", name="x"), "ArrowRight")
    expect(page).to_have_url(re.compile("x=-0.95"))

    live.go(page, "/exercises?exercise=add_bias")
    export = page.get_by_role("button", name="Export")
    expect(export).to_be_visible()
    press_and_clean_up(page.locator(".cm-content"), "Q")
    expect(page.locator(".cm-content")).to_be_focused()
    expect(export).to_be_visible()

    # An editor that has really left is taken out of its shadow root.
    editor = page.locator(".cm-content").element_handle()
    live.go(page, "/shapes")
    page.wait_for_function("editor => editor.getRootNode() instanceof HTMLElement", arg=editor)
