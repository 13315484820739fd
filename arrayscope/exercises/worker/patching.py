"""Replaces an attribute for a while. `unittest.mock` would slow down every worker's start."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def patched(owner: Any, name: str, replacement: Any) -> Iterator[None]:
    own_attributes = dict(vars(owner))
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        if name in own_attributes:
            setattr(owner, name, own_attributes[name])
        else:
            delattr(owner, name)
