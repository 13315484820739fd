"""Has a quick page reach the browser in one piece.

Streamlit sends each element as it is drawn, and the browser goes through the whole page again for
each handful that arrives. That takes several times as long as the script itself. So a visitor's
socket waits while their script runs, though never for long.
"""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADER = "x-arrayscope-socket"
# A slower page is better shown as it grows.
LONGEST_WAIT_SECONDS = 0.15
# Streamlit says that a run is over just after the script has ended.
_LAST_WORD_SECONDS = 0.004


class _Gate:
    """Lets one socket's messages through. Its methods may be called from any thread."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._opening: asyncio.TimerHandle | None = None
        self.is_open = asyncio.Event()
        self.is_open.set()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._close)

    def open_soon(self) -> None:
        self._loop.call_soon_threadsafe(self._open_in, _LAST_WORD_SECONDS)

    def _close(self) -> None:
        # A run that follows another at once must not put off what that one drew.
        if self.is_open.is_set():
            self.is_open.clear()
            self._open_in(LONGEST_WAIT_SECONDS)

    def _open_in(self, seconds: float) -> None:
        if self._opening:
            self._opening.cancel()
        self._opening = self._loop.call_later(seconds, self.is_open.set)


_gates: dict[str, _Gate] = {}


@contextmanager
def sending() -> Iterator[None]:
    """The shell draws inside this."""
    gate = _gates.get(st.context.headers.get(_HEADER, ""))
    if gate:
        gate.close()
    try:
        yield
    finally:
        if gate:
            gate.open_soon()


class GateMiddleware:
    """Gives each socket a gate, and names it in a header, which is what a script can read."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            await self._app(scope, receive, send)
            return
        name = MutableHeaders(scope=scope)[_HEADER] = uuid.uuid4().hex
        gate = _gates[name] = _Gate()

        async def send_when_open(message: Message) -> None:
            await gate.is_open.wait()
            await send(message)

        try:
            await self._app(scope, receive, send_when_open)
        finally:
            del _gates[name]
