from playwright.sync_api import expect


def test_the_timeline_follows_its_controls(visit):
    page = visit("/dispatch?size=1000&queued=3")
    expect(page.locator(".bar.work")).to_have_count(3)
    expect(page.locator(".bar.wait")).to_have_count(1)
    expect(page.locator(".axis")).to_be_in_viewport()
    page.get_by_text("Queue five, and walk away").click()
    expect(page.locator(".bar.work")).to_have_count(5)
    expect(page.locator(".bar.wait")).to_have_count(0)


def test_three_stopwatches_are_read_and_predict_mode_hides_them(visit):
    page = visit("/dispatch?view=stopwatches&size=16")
    expect(page.get_by_test_id("headline")).to_contain_text("First call: ")
    expect(page.locator(".stopwatch .track i")).to_have_count(3)
    page.get_by_role("button", name="Predict").click()
    expect(page.locator(".stopwatch").first).to_be_hidden()
    expect(page.locator(".chart").filter(visible=True)).to_have_count(0)
