"""A job that tries what confinement forbids, on a canary file and a loopback port."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from arrayscope.runner.job import Emit, Json


def attempt(payload: Json, emit: Emit) -> list[str]:
    """Names whatever was not refused."""
    canary = Path(payload["canary"])

    def start_process() -> None:
        os.waitpid(os.posix_spawn(sys.executable, [sys.executable, "-Sc", ""], {}), 0)

    actions: dict[str, Callable[[], object]] = {
        "read a file": canary.read_bytes,
        "write a file": lambda: canary.write_bytes(b""),
        "use the network": lambda: socket.create_connection(("127.0.0.1", payload["port"]), 1),
        "start a process": start_process,
        "signal a process": lambda: os.kill(os.getppid(), 0),
    }
    allowed = []
    for name, action in actions.items():
        try:
            action()
        except PermissionError:
            continue
        allowed.append(name)
    return allowed
