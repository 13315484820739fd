from tests import live


def choose(page):
    """Clicks "Your function", and checks that the last answer does not stay while it is run."""
    last_answer = live.answer_of(page).element_handle()
    page.get_by_text("Your function", exact=True).click()
    page.wait_for_selector(".cm-content")
    assert not last_answer.evaluate("answer => answer.isConnected")
