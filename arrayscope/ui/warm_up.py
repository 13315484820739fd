"""Gets the server ready in the background, so that it can listen at once."""

import importlib
import threading

from arrayscope import runner


def start() -> None:
    threading.Thread(target=_import_jax, daemon=True).start()
    threading.Thread(target=runner.confinement_state, daemon=True).start()


def _import_jax() -> None:
    importlib.import_module("arrayscope.observe")
