"""A message that the browser drops just as the server refers to it ends the connection."""

from streamlit.proto.BackMsg_pb2 import BackMsg

from tests import live
from tests.browser.learner import CHAIN


def test_the_browser_keeps_large_messages_through_a_spell_of_runs_without_them(visit, server):
    page, held = visit("about://blank", wait=False), []

    def note(frame):
        held.append(set(BackMsg.FromString(frame).rerun_script.cached_message_hashes))

    page.on("websocket", lambda socket: socket.on("framesent", note))
    page.goto(server.url + CHAIN)
    page.get_by_role("textbox", name="Your answer").wait_for()
    live.settle(page)
    live.go(page, "/tour")
    from_the_editor = held[-1]
    for _ in range(6):
        live.go(page, "/tour")
    assert from_the_editor
    assert from_the_editor <= held[-1]
