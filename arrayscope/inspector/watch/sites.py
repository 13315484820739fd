"""The places in a script, found again from a running frame or from a recorded operation."""

import re
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from arrayscope.inspector.numeric import dtypes

SCRIPT_NAME = "<script>"
Span = tuple[int | None, ...]
"""Line, last line, column and last column, as in `co_positions`."""


@dataclass(frozen=True)
class Host:
    """An operand as Python or NumPy held it, before JAX converted it."""

    array: Any
    from_numpy: bool


@dataclass(eq=False)
class Site:
    """An expression or a statement."""

    line: int
    text: str = ""
    operands: tuple[str, ...] = ()
    label: str = ""
    """What the script calls the result: assigned names, printed text and the function's name."""
    targets: Any = None
    """The name that the value is given; a tuple of such where it is unpacked."""
    function: Callable[..., Any] | None = None
    """What an operator does."""
    dropped: str = ""
    """Why nothing can ever read the value, if the script's structure shows that."""
    overwritten: bool = False
    """Whether the next step of a loop replaces the value before anything reads it."""
    calls: str = ""
    """The name of the function of JAX that it calls, if it does."""
    indexes: bool = False
    """Whether it has indexed a JAX array."""
    names_mode: bool = False
    """Whether it says what an index out of bounds should do."""
    names_dtype: bool = False
    is_stable: bool = False
    """Whether it calls one of JAX's functions that are written to saturate safely."""
    in_loop: bool = False
    updated: Any = None
    """The dtype of an array that it writes several values into."""
    hosts: deque[Host] = field(default_factory=lambda: deque(maxlen=32))

    def says(self, words: str) -> bool:
        """Whether the label matches a pattern. Names show intent, and only ever excuse."""
        return re.search(words, self.label) is not None

    @property
    def updates_itself(self) -> bool:
        """Whether the result replaces the first operand, as in `total = total + x`."""
        return bool(self.operands) and self.operands[0].lower() in self.label.split()

    def origin_of(self, real: Any) -> Host | None:
        """The operand that became `real`. JAX converts these before any primitive sees them."""
        matches = [
            host
            for host in reversed(self.hosts)
            if host.array.size == real.size
            and dtypes.family(real.dtype) in ("int", "float")
            and dtypes.cast(host.array, real.dtype).tobytes() == real.tobytes()
        ]
        if len(matches) > 1 and real.size == 1:
            stored = dtypes.cast(real, np.longdouble)
            return next((host for host in matches if host.array == stored), matches[0])
        return matches[0] if matches else None


class Sites:
    def __init__(self) -> None:
        self.numbered: list[Site] = []
        self.nowhere = Site(0)
        self._by_span: dict[Span, Site] = {}
        self._positions: dict[CodeType, list[Span]] = {}
        self._by_equation: dict[int, tuple[Any, Site | None]] = {}

    def add(self, site: Site, span: Span | None = None) -> int:
        if span is not None:
            self._by_span[span] = site
        self.numbered.append(site)
        return len(self.numbered) - 1

    def of_traceback(self, traceback: Any) -> Site | None:
        """The innermost place in the script on a traceback that JAX recorded."""
        for code, offset in zip(*traceback.raw_frames(), strict=True) if traceback else ():
            if code.co_filename == SCRIPT_NAME:
                if code not in self._positions:
                    self._positions[code] = list(code.co_positions())
                span = self._positions[code][max(offset, 0) // 2]
                if span not in self._by_span:
                    self._by_span[span] = Site(span[0] or code.co_firstlineno)
                return self._by_span[span]
        return None

    def of_equation(self, eqn: Any) -> Site | None:
        """None for an operation inside one of JAX's own functions."""
        if id(eqn) not in self._by_equation:
            self._by_equation[id(eqn)] = eqn, self.of_traceback(eqn.source_info.traceback)
        return self._by_equation[id(eqn)][1]


def script_frames(frame: FrameType | None = None) -> list[FrameType]:
    """The script's frames on a stack, innermost first."""
    frame, frames = frame or sys._getframe(1), []
    while frame is not None:
        if frame.f_code.co_filename == SCRIPT_NAME:
            frames.append(frame)
        frame = frame.f_back
    return frames


def current_line(frame: FrameType | None = None) -> int:
    return next((found.f_lineno for found in script_frames(frame)), 0)
