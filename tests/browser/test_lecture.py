import io
import re
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from pages.common import shared_controls
from pages.common.tours.tour_file import read_tour
from pages.common.tours.tour_library import BUILT_IN_FILE
from tests import live
from tests.live import answer_of

STEPS = read_tour(BUILT_IN_FILE.read_bytes()).steps
PROJECTOR = {"width": 1920, "height": 1080}
FITS_IN_LARGE_TYPE = """() => {
    // A projector has room for one picture, so Fusion's second one stands below the stage.
    const plots = ".js-plotly-plot:not(.st-key-answer-sizes *)";
    const parts = `.question, .st-key-stage, .headline, ${plots}, .st-key-answer-why`;
    const isOnScreen = ({ top, bottom }) => top >= 0 && bottom <= innerHeight;
    return [...document.querySelectorAll(parts)].every((x) => isOnScreen(x.getBoundingClientRect()))
        && parseFloat(getComputedStyle(document.documentElement).fontSize) >= 21;
}"""


def expect_answer(page):
    expect(answer_of(page)).to_be_visible(timeout=120_000)
    expect(answer_of(page)).to_be_in_viewport(ratio=1)


def expect_step(page, number):
    expect(page.get_by_test_id("question")).to_have_text(
        STEPS[number - 1].question.replace("`", "")
    )
    live.settle(page)


def expect_ruling(page, step):
    """On a busy machine a timing may show nothing, and must then confirm no choice."""
    expect(page.get_by_test_id("ruling")).to_be_attached(timeout=120_000)
    said, answer = page.evaluate(
        """() => ["ruling", "headline"].map(
            (id) => document.querySelector(`[data-testid=${id}]`)?.textContent ?? "")"""
    )
    agreed = f"{step.label(step.answer)} is right: JAX agrees.".replace("`", "")
    unclear = r"too (noisy|early)|Ready on return|slower than|block: \S+ too long"
    is_unclear = re.search(unclear, answer)
    assert said == agreed or (is_unclear and "lacks" in said)


def decoded_qr_codes(page):
    return [code.text for code in zxingcpp.read_barcodes(Image.open(io.BytesIO(page.screenshot())))]


@pytest.mark.long
def test_a_clicker_walks_the_whole_tour_and_each_step_fits_a_projector(visit):
    page = visit("/", viewport=PROJECTOR)
    page.get_by_text("Present", exact=True).click()
    expect(page).to_have_url(re.compile("present=true"))
    live.settle(page)
    page.get_by_role("link", name="Take the tour").click()
    for number, step in enumerate(STEPS, 1):
        expect_step(page, number)
        assert urlsplit(page.url).path == f"/{step.link.page}"
        expect(answer_of(page)).to_be_hidden()
        expect(page.locator(".js-plotly-plot:visible")).to_have_count(0)
        with live.running(page):
            page.keyboard.press("PageDown")
        expect_answer(page)
        expect(page.locator(".st-key-answer-why")).to_be_visible()
        expect_ruling(page, step)
        page.wait_for_function(FITS_IN_LARGE_TYPE, timeout=30_000)
        shown = dict(parse_qsl(urlsplit(page.url).query))
        for control in shared_controls.of_page(step.link.page):
            default = control.format(control.default)
            assert shown.get(control.name, default) == step.link.params.get(control.name, default)
        expect(page.get_by_test_id("stException")).to_have_count(0)
        page.keyboard.press("PageDown")
    expect(page.get_by_role("heading", name="Tour", exact=True)).to_be_visible()
    assert dict(parse_qsl(urlsplit(page.url).query)) == {"present": "true"}


def test_a_lecturers_session(visit, server):
    """One page for all its parts, since loading one costs more than any of them."""
    number = next(n for n, step in enumerate(STEPS, 1) if step.link.page == "precision")
    page = visit(f"/?tour=intro&step={number}")
    a_short_link_opens_a_step_and_every_press_counts(page, number)
    one_key_reveals_and_then_the_figure_downloads(page)
    a_shared_link_restores_the_state(page)
    page.set_viewport_size(PROJECTOR)
    the_qr_code_decodes_from_the_screen_beside_its_warning(page, server)


def a_short_link_opens_a_step_and_every_press_counts(page, number):
    expect_step(page, number)
    expect(answer_of(page)).to_be_hidden()
    page.get_by_role("slider", name="Value").focus()
    page.keyboard.press("PageUp")
    expect_step(page, number - 1)
    expect(answer_of(page)).to_be_visible()
    for _ in range(5):
        page.keyboard.press("PageDown")
    expect_step(page, number + 2)
    expect(answer_of(page)).to_be_hidden()
    page.get_by_role("button", name="Leave").click()
    expect(page.get_by_test_id("question")).to_have_count(0)
    expect_answer(page)


def the_qr_code_decodes_from_the_screen_beside_its_warning(page, server):
    live.go(page, "/?tour=intro&step=2&present=true")
    expect_step(page, 2)
    page.get_by_role("button", name="Share").click()
    panel = page.get_by_test_id("stPopoverBody")

    def expect_code(path):
        expect(panel.get_by_test_id("stCode")).to_have_text(server.url + path)
        expect(panel).to_have_css("opacity", "1")
        expect(panel.get_by_alt_text("QR code")).to_be_in_viewport(ratio=1)
        expect(panel.get_by_text("Only this machine")).to_be_in_viewport(ratio=1)
        assert decoded_qr_codes(page) == [server.url + path]

    expect_code("/?tour=intro&step=2")
    page.keyboard.press("Escape")
    live.go(page, f"{STEPS[1].link.path}&present=true")
    page.get_by_role("button", name="Share").click()
    link = panel.get_by_test_id("stCode").filter(has_text="bfloat16").inner_text().strip()
    expect_code(link.removeprefix(server.url))


def one_key_reveals_and_then_the_figure_downloads(page):
    button = page.get_by_role("button", name="SVG")
    # One figure of each kind: SVG, a slider, a Plotly chart and HTML.
    for path, word, shape in [
        ("/promotion?left=int8", "complex64", "path"),
        ("/precision?value=16777217", "16777218", "circle"),
        ("/precision?view=sum", "terms added", "path"),
        ("/shapes?view=broadcast", "33", "rect"),
    ]:
        live.go(page, f"{path}&hide=true")
        expect(answer_of(page)).to_be_hidden()
        expect(button).to_be_disabled()
        with live.running(page):
            page.keyboard.press("a")
        expect_answer(page)
        expect(page.locator(".st-key-stage-picture")).to_contain_text(word)
        with page.expect_download() as download:
            button.click()
        text = download.value.path().read_text(encoding="utf-8")
        svg = ElementTree.fromstring(text)
        assert word in ["".join(one.itertext()) for one in svg.findall(".//{*}text")]
        stretched = page.locator(".st-key-stage-picture [preserveAspectRatio=none]").count()
        assert text.count('preserveAspectRatio="none"') == stretched
        assert len(svg.findall(f".//{{*}}{shape}")) > 3
        assert not re.search(r"foreignObject|var\(|color\(|href=|NaN", text)


def a_shared_link_restores_the_state(page):
    live.go(page, "/promotion?left=int8")
    page.get_by_label("Values of b").fill("[2**20 + 1, -3]")
    page.keyboard.press("Enter")
    expect(answer_of(page)).to_have_text("int32 [1048677, -5]")
    with live.running(page):
        page.get_by_text("x64: allow").click()
    page.get_by_role("button", name="Share").click()
    link = page.get_by_test_id("stPopoverBody").get_by_test_id("stCode").inner_text().strip()
    page.goto(link)  # A new session, which knows only the link.
    expect(answer_of(page)).to_have_text("int32 [1048677, -5]")
    expect(page.get_by_role("switch", name="x64")).to_be_checked()


def test_a_hidden_answer_stays_hidden_while_the_style_sheet_is_late(visit, server):
    page = visit("/_stcore/health", wait=False)
    late = []
    page.route("**/static/js/Html*", lambda request: late.append(request))
    page.goto(f"{server.url}/promotion?hide=true")
    why = page.locator(".st-key-answer-why")
    expect(why).to_contain_text("Why")
    assert why.bounding_box()["height"] <= 1
    for request in late:
        request.continue_()
    expect(why.get_by_text("Why", exact=True)).to_be_hidden()
    covered = why.bounding_box()["height"]
    page.keyboard.press("a")
    expect(why.get_by_text("Why", exact=True)).to_be_visible()
    assert why.bounding_box()["height"] == pytest.approx(covered, abs=1)
