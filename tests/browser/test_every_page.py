from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from arrayscope.links import PAGES, TOPICS, Link
from tests import live

PATHS = [Link(page).path for page in PAGES]
PATHS += ["/promotion?view=table", "/precision?view=sum", "/exercises?exercise=fused_chain"]
# Only the faults come back, since the whole report takes longer to send than to make.
FAULTS_OF_OUR_MARKUP = """async (onlyColours) => {
    const include = [["[data-testid=stHtml]"], ["[data-testid^=stBidiComponent]"]];
    const rules = onlyColours ? { runOnly: ["color-contrast", "link-in-text-block"] } : {};
    const report = await axe.run({ include }, { resultTypes: ["violations"], ...rules });
    if (!report.passes.length) return ["nothing was checked"];
    return report.violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}"""
BACKGROUNDS = {"light": "rgb(255, 255, 255)", "dark": "rgb(15, 19, 27)"}


def test_our_markup_is_accessible_in_both_colour_schemes_and_fits_a_phone(visit):
    page, faults = visit("/"), []
    page.evaluate(Axe().axe_script)
    for path in PATHS:
        page.set_viewport_size({"width": 1280, "height": 720})
        live.go(page, path)
        for scheme, background in BACKGROUNDS.items():
            page.emulate_media(color_scheme=scheme)
            expect(page.get_by_test_id("stApp")).to_have_css("background-color", background)
            live.settle(page)
            # The schemes share their markup, so the second needs only the rules about colour.
            found = page.evaluate(FAULTS_OF_OUR_MARKUP, scheme == "dark")
            faults += [(path, scheme, fault) for fault in found]

        page.set_viewport_size({"width": 390, "height": 800})
        main = page.get_by_test_id("stMain").element_handle()
        page.wait_for_function("(main) => main.scrollWidth <= main.clientWidth", arg=main)
    assert faults == []


def test_each_start_card_has_a_live_result_and_opens_its_topic(visit):
    page = visit("/")
    for topic, title in TOPICS.items():
        card = page.locator(f".st-key-card-{topic}")
        expect(card.get_by_test_id("result")).not_to_contain_text("Error")
        card.click(position={"x": 20, "y": 10})
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        live.settle(page)
        expect(page.get_by_test_id("stToast")).to_have_count(0)
        page.get_by_role("link", name="Start", exact=True).click()
