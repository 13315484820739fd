import asyncio
from types import SimpleNamespace

from starlette.datastructures import Headers

from pages.common import in_one_piece


def on_a_socket(monkeypatch, scenario):
    """Runs `scenario(send, delivered)` as the app behind one visitor's socket."""
    delivered = []

    async def app(scope, receive, send):
        visitor = SimpleNamespace(headers=Headers(scope=scope))
        monkeypatch.setattr(in_one_piece, "st", SimpleNamespace(context=visitor))
        await asyncio.wait_for(scenario(send, delivered), 30)

    async def deliver(message):
        delivered.append(message)

    scope = {"type": "websocket", "headers": []}
    asyncio.run(in_one_piece.GateMiddleware(app)(scope, None, deliver))
    assert in_one_piece._gates == {}
    return delivered


def test_what_a_script_draws_waits_for_its_end(monkeypatch):
    monkeypatch.setattr(in_one_piece, "LONGEST_WAIT_SECONDS", 3600)

    async def scenario(send, delivered):
        await send("before")
        with in_one_piece.sending():
            drawing = asyncio.ensure_future(send("drawn"))
            await asyncio.sleep(0.02)
            assert delivered == ["before"]
        await drawing

    assert on_a_socket(monkeypatch, scenario) == ["before", "drawn"]


def test_a_slow_script_is_shown_while_it_runs(monkeypatch):
    async def scenario(send, delivered):
        with in_one_piece.sending():
            await asyncio.ensure_future(send("so far"))

    assert on_a_socket(monkeypatch, scenario) == ["so far"]


def test_a_run_does_not_hold_back_the_one_just_before_it(monkeypatch):
    monkeypatch.setattr(in_one_piece, "LONGEST_WAIT_SECONDS", 3600)

    async def scenario(send, delivered):
        with in_one_piece.sending():
            drawing = asyncio.ensure_future(send("first run"))
        with in_one_piece.sending():
            await drawing

    assert on_a_socket(monkeypatch, scenario) == ["first run"]
