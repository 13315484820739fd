"""Stands in for the code editor, which AppTest cannot see."""

import json


def editor_data(app, key):
    """What the page handed to the editor with this key."""
    for element in app.get("bidi_component"):
        if element.proto.component_name == "arrayscope_editor":
            data = json.loads(element.proto.json or element.proto.mixed.json)
            if data["name"] == key:
                return data
    raise AssertionError(f"The page has no editor with the key {key!r}.")


def submit(app, key, text):
    """Presses the run button with `text` on screen. Follow it with `app.run()`."""
    initial = editor_data(app, key)["initial"]
    app.session_state[f"{key}/sent"] = {"initial": initial, "text": text, "fresh": True}
