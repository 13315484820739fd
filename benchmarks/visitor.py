"""A visitor without a browser, so that one machine can play a hundred of them.

It speaks Streamlit's own protocol to the real server.
"""

import json
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Self
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect
from websockets.typing import Origin, Subprotocol

from arrayscope.links import Link
from pages.common.state import VISIT
from tests.live import Server


class Visitor(ExitStack):
    def __init__(self, server: Server, headers: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._socket = self.enter_context(
            connect(
                f"ws://127.0.0.1:{server.port}/_stcore/stream",
                origin=Origin(server.url),
                subprotocols=[Subprotocol("streamlit")],
                additional_headers=headers,
                proxy=None,
                max_size=None,
                open_timeout=120,
                ping_interval=None,
            )
        )
        self._link = Link("start")
        self._visits = 0
        self._editor = ""
        self._script_hashes: dict[str, str] = {}
        self._cached: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def open(self, link: Link) -> str:
        """The page's HTML, Markdown and code. Raises if it shows a traceback."""
        # As a browser does. Unmarked, a return to an earlier address would pass for old news.
        self._visits += link != self._link
        self._link = link
        return self._run(BackMsg())

    def submit(self, code: str) -> str:
        message = BackMsg()
        trigger = message.rerun_script.widget_states.widgets.add()
        trigger.id = f"$$STREAMLIT_INTERNAL_KEY_{self._editor}__events"
        exercise = self._link.params.get("exercise")
        submission = {"text": code, "id": uuid.uuid4().hex, "exercise": exercise}
        trigger.json_trigger_value = json.dumps([{"event": "submit", "value": submission}])
        return self._run(message)

    def _run(self, request: BackMsg) -> str:
        request.rerun_script.page_name = self._link.page
        request.rerun_script.page_script_hash = self._script_hashes.get(self._link.page, "")
        request.rerun_script.query_string = urlencode({**self._link.params, VISIT: self._visits})
        request.rerun_script.cached_message_hashes.extend(self._cached)
        self._socket.send(request.SerializeToString())
        shown: list[str] = []
        while True:
            message = ForwardMsg.FromString(self._socket.recv(timeout=300, decode=False))
            for page in message.navigation.app_pages:
                self._script_hashes[page.url_pathname or "start"] = page.page_script_hash
            if message.HasField("script_finished"):
                if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    return "\n".join(filter(None, shown))
                shown.clear()
            element = message.delta.new_element
            if element.HasField("exception"):
                raise AssertionError(f"{self._link.path}: {element.exception.message}")
            name = element.bidi_component.component_name
            if name == "arrayscope_editor":
                self._editor = element.bidi_component.id
            elif name == "arrayscope_editor_library":
                self._cached.add(message.hash)
            shown += [element.html.body, element.markdown.body, element.code.code_text]
            if name == "arrayscope_picture":
                shown.append(element.bidi_component.json)
