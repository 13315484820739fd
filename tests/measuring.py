"""Stands in for the browser's polling, which AppTest does not do."""

from tests.app_driver import checked


def measured(app):
    """The page once its measurement has ended."""
    while any(button.key == "measuring" for button in app.button):
        app.session_state["measurement"].ticket.wait(0.5)
        checked(app.run())
    return app
