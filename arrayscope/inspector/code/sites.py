"""The places in the user's code, found from a running frame or from a recorded operation."""

import ast
import re
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import CodeType, FrameType

import numpy as np
from jax.extend import core, source_info_util
from numpy.typing import NDArray

from arrayscope.inspector.code import source, syntax
from arrayscope.inspector.code.source import SCRIPT_NAME, Source, Span

MOST_HOSTS = 32
_SATURATING = ("tanh", "expit", "softmax", "log_softmax", "logsumexp", "logaddexp")
_INDEXERS = re.compile(r"take|put_along_axis|gather|scatter|segment_|dynamic_(slice|index|update)")
_DTYPE = re.compile(r"\b(dtype|astype|b?float\d+|u?int\d+|complex\d+)")


@dataclass(frozen=True, eq=False)
class Host:
    """An operand as Python or NumPy held it, before JAX converted it."""

    array: NDArray[np.number]
    from_numpy: bool


class Site:
    """An operator, an index or a call in the user's code; or a line, where no more is known."""

    def __init__(self, file: str, line: int, source: Source, node: ast.AST | None = None) -> None:
        self.file = "" if file == SCRIPT_NAME else file
        self.line, self.source, self.node = line, source, node
        self.statement = source.statements.get(line)
        self.loop = self.statement.loop if self.statement else None
        self.text = syntax.brief(node) if node else ""
        self.operands = tuple(map(syntax.brief, syntax.operands(node)))
        self.operator = syntax.operator_name(node)
        self.calls = syntax.callee_name(node)
        self.is_update = syntax.updated_array(node) is not None
        self.indexes = bool(
            self.is_update or isinstance(node, ast.Subscript) or _INDEXERS.match(self.calls)
        )
        callee, keywords = (node.func, node.keywords) if isinstance(node, ast.Call) else (None, [])
        self.names_mode = any(keyword.arg in ("mode", "fill_value") for keyword in keywords)
        """Whether it passes `mode` or `fill_value`, and so expects indices out of bounds."""
        self.names_dtype = bool(_DTYPE.match(self.calls)) or any(
            keyword.arg in ("dtype", "preferred_element_type") for keyword in keywords
        )
        self.saturates = self.calls in _SATURATING or isinstance(callee, ast.Call)
        """Whether it calls a saturating function such as `tanh`, or a transformed function."""
        self.is_careful = self.saturates
        """Whether it `saturates` or calls `jax.scipy`, where an inner overflow may be by design."""
        self.calls_library = False
        """Whether it was seen to call a package that builds on JAX, such as a sampler's."""
        self.hosts: deque[Host] = deque(maxlen=MOST_HOSTS)
        """The latest operands that it took from Python or NumPy."""

    def note_callee(self, packages: Collection[str]) -> None:
        """Notes that the JAX function called here is in these packages, such as "nn" or "scipy"."""
        self.saturates |= "nn" in packages
        self.is_careful |= self.saturates or "scipy" in packages

    def mentions(self, pattern: str) -> bool:
        """Whether a regular expression matches in the statement."""
        nodes = syntax.own_nodes(self.statement.node) if self.statement else ()
        words = (
            node for node in nodes if isinstance(node, ast.Name | ast.Attribute | ast.Constant)
        )
        return any(re.search(pattern, ast.unparse(word)) for word in words)

    @cached_property
    def loop_line(self) -> int | None:
        """The line of the loop or the comprehension that it is in, within its own function."""
        nodes = syntax.own_nodes(self.statement.node) if self.statement else ()
        if self.statement and any(isinstance(node, ast.comprehension) for node in nodes):
            return self.statement.node.lineno
        return self.loop.lineno if self.loop else None

    @property
    def is_in_loop(self) -> bool:
        return self.loop_line is not None

    @property
    def updates_itself(self) -> bool:
        """Whether the result replaces the first operand, as in `total = total + x`."""
        assigned = syntax.targets(self.statement.node) if self.statement else []
        return bool(self.operands) and self.operands[0] in map(syntax.brief, assigned)


class Sites:
    """Makes one `Site` for each place. `is_user_file` tells the user's code from libraries."""

    def __init__(self, is_user_file: Callable[[str], bool] = source.is_user_file) -> None:
        self.is_user_file = cache(is_user_file)
        self.source = cache(source.read)
        self.nowhere = Site("", 0, source.parse(""))
        self._by_span: dict[tuple[str, Span], Site] = {}
        self._by_instruction: dict[tuple[int, int], tuple[CodeType, Site]] = {}

    def is_user_code(self, code: CodeType) -> bool:
        return self.is_user_file(code.co_filename) and not source.is_generated(code)

    def at(self, file: str, line: int) -> Site:
        """A whole line. An empty file name stands for the pasted script."""
        return self._site(file or SCRIPT_NAME, (line, None, None, None))

    def of_frame(self, frame: FrameType) -> Site:
        return self._of_instruction(frame.f_code, frame.f_lasti)

    def user_frames(self, frame: FrameType | None = None) -> Iterator[FrameType]:
        """The user's frames on a stack, by default this one, innermost first."""
        frame = frame or sys._getframe(1)
        while frame is not None:
            if self.is_user_code(frame.f_code):
                yield frame
            frame = frame.f_back

    def current(self, frame: FrameType | None = None) -> Site:
        return next(map(self.of_frame, self.user_frames(frame)), self.nowhere)

    def of_equation(self, eqn: core.JaxprEqn) -> Site | None:
        """None for an operation inside one of JAX's own compiled functions."""
        return self.of_source_info(eqn.source_info)

    def of_nested(self, path: Sequence[core.JaxprEqn], default: Site) -> Site:
        """The site of the innermost equation that has one, in a path from `jaxprs.nested`."""
        return next(filter(None, map(self.of_equation, reversed(path))), default)

    def of_source_info(self, info: source_info_util.SourceInfo) -> Site | None:
        """The innermost of the user's places on a stack that JAX recorded."""
        if info.traceback is not None:
            for code, offset in zip(*info.traceback.raw_frames(), strict=True):
                if self.is_user_code(code):
                    return self._of_instruction(code, offset)
        return None

    def _of_instruction(self, code: CodeType, offset: int) -> Site:
        # Hashing code is slow. The entry holds on to it, so its identity is not reused.
        key = id(code), offset
        if key not in self._by_instruction:
            # Python has one position for each two bytes of code.
            line, *rest = list(code.co_positions())[max(offset, 0) // 2]
            span = line or code.co_firstlineno, rest[0], rest[1], rest[2]
            self._by_instruction[key] = code, self._site(code.co_filename, span)
        return self._by_instruction[key][1]

    def _site(self, file: str, span: Span) -> Site:
        if (file, span) not in self._by_span:
            text = self.source(file)
            self._by_span[file, span] = Site(file, span[0] or 0, text, text.operation_at(span))
        return self._by_span[file, span]
