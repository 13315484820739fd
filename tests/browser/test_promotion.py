from pathlib import Path

from playwright.sync_api import expect

PUBLISHED = Path(__file__).parents[1] / "data" / "promotion-jax-x64.csv"


def test_a_table_cell_loads_its_pair_by_mouse_and_by_keyboard(visit):
    page = visit("/promotion?view=table")
    page.get_by_title("bfloat16 with float16:").click()
    expect(page.get_by_test_id("headline")).to_have_text("float32 [3.0, 0.5]")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("headline")).to_have_text("bfloat16 [3.0, 0.5]")
    page.go_back()
    expect(page.get_by_test_id("headline")).to_have_text("float32 [3.0, 0.5]")


def test_the_download_is_the_published_table(visit):
    page = visit("/promotion?view=table&x64=true")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert download.value.path().read_text() == PUBLISHED.read_text()


def test_two_visitors_keep_their_own_x64_setting(visit):
    path = "/promotion?left=float64&right=float64"
    on, off = visit(path), visit(path)
    on.get_by_text("x64", exact=True).click()
    expect(on.get_by_test_id("headline")).to_contain_text("float64")
    off.get_by_label("Values of a").fill("1")
    off.keyboard.press("Enter")
    expect(off.get_by_test_id("headline")).to_have_text("float32 [2.5, 1.25]")
    expect(off.get_by_text("UserWarning")).to_be_visible()
    expect(on.get_by_text("UserWarning")).to_have_count(0)
