import re

from playwright.sync_api import expect

from tests import live


def test_x_is_dragged_without_the_server_and_a_call_is_added_by_a_click(visit):
    page = visit("/gradients")
    gradient, slider = page.get_by_test_id("gradient"), page.get_by_role("slider", name="x")
    expect(gradient).to_have_text("nan")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 2 / 3, box["y"] + 50, steps=4)
    expect(gradient).to_have_text("0.5")
    assert "x=" not in page.url
    page.mouse.up()
    expect(page.get_by_label("At x")).to_have_value("1")
    slider.press("ArrowRight")
    expect(page.get_by_label("At x")).to_have_value("1.05")
    live.settle(page)
    page.go_back()
    expect(gradient).to_have_text("0.5")

    live.go(page, "/tracing")
    page.get_by_role("button", name="+ Values").click()
    expect(page.get_by_test_id("headline")).to_have_text("6 calls, 4 traced")


def test_a_chart_changes_in_place_and_follows_the_width(visit):
    page = visit("/gradients?view=differences")
    chart = page.get_by_role("figure")
    expect(chart).to_contain_text("jax.grad in float32")
    drawing = chart.locator(".main-svg").first.element_handle()
    page.get_by_text("The same in float64").click()
    expect(chart).to_contain_text("jax.grad in float64")
    expect(chart).to_have_accessible_name(re.compile("error of the estimate"))
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("svg => svg.isConnected && svg.clientWidth < 390", arg=drawing)
