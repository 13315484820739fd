"""Sees the user's statements, and their calls into libraries, through Python's trace function.

No source is rewritten, so it works on functions that are already defined or already running.
"""

import ast
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import jax
import numpy as np

from arrayscope.engine import compatibility
from arrayscope.inspector import budget
from arrayscope.inspector.code import syntax
from arrayscope.inspector.code.sites import MOST_HOSTS, Host, Site
from arrayscope.inspector.code.source import Statement
from arrayscope.inspector.events import Form, LibraryCall
from arrayscope.inspector.session import Session

Tracer = Callable[[FrameType, str, Any], "Tracer | None"]
_LONGEST_LIST = 100_000


class Frames:
    def __init__(self, session: Session, quiet_dispatches: int) -> None:
        self._quiet_dispatches = quiet_dispatches
        self._session, self._sites = session, session.sites
        self.calls: list[LibraryCall] = []
        """Those under way, outermost first."""
        self._thread = threading.get_ident()
        """The one whose Python is watched. Of others, only JAX's operations are."""
        self._seen: set[Statement | Site] = set()
        self._statements_since_news = self._dispatches_since_news = 0
        self._earlier_tracer = sys.gettrace()
        self._earlier_local_tracers: list[tuple[FrameType, Tracer | None]] = []
        self._library_files: set[str] = set()
        self._tracer = self._on_call

    def start(self) -> None:
        self._earlier_tracer = sys.gettrace()
        self._earlier_local_tracers = [(f, f.f_trace) for f in self._sites.user_frames()]
        self._wake()

    def stop(self) -> None:
        if not self._session.is_resting and sys.gettrace() is not self._tracer:
            what = "what its statements did, as another tool took Python's trace function"
            self._session.skip(self._sites.current(), what)
        sys.settrace(self._earlier_tracer)
        self._session.is_resting = True
        for frame, tracer in self._earlier_local_tracers:
            frame.f_trace = tracer
        self._earlier_local_tracers = []

    def current_calls(self) -> list[LibraryCall]:
        return self.calls if threading.get_ident() == self._thread else []

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Python 3.11 runs at half speed while it traces. Later versions run faster, but are slow
        to switch."""
        pauses = sys.version_info < (3, 12) and sys.gettrace() is self._tracer
        if pauses:
            sys.settrace(None)
        try:
            yield
        finally:
            if pauses and not self._session.is_resting:
                sys.settrace(self._tracer)

    def dispatched_at(self, site: Site) -> None:
        """Tracing slows all Python down, so it rests while the program only repeats itself."""
        if threading.get_ident() != self._thread:
            self._session.note(site, "in another thread only JAX's operations were watched")
            return
        if site not in self._seen:
            self._news(site)
            if self._session.is_resting:
                self._wake()
                self._join_call()
        self._dispatches_since_news += 1
        if self._dispatches_since_news == self._quiet_dispatches:
            self._rest(site)

    def _news(self, place: Statement | Site) -> None:
        self._seen.add(place)
        self._statements_since_news = self._dispatches_since_news = 0

    def _rest(self, site: Site) -> None:
        sys.settrace(None)
        self._session.is_resting, self.calls = True, []
        text = "in a long loop only JAX's operations were watched, and not the Python around them"
        self._session.note(site, text)

    def _wake(self) -> None:
        self._session.is_resting = False
        for frame in self._sites.user_frames():
            frame.f_trace = self._user_tracer(frame)
        sys.settrace(self._tracer)

    def _join_call(self) -> None:
        """Picks up the call that began while tracing rested."""
        caller, frame = next(self._sites.user_frames(), None), sys._getframe()
        while caller and frame.f_back:
            if frame.f_back is caller:
                frame.f_trace = self._call_tracer(frame, caller)
                return
            frame = frame.f_back

    def _on_call(self, frame: FrameType, event: str, _: object) -> Tracer | None:
        """Python calls this for every function that starts. Nearly all are calls from one library
        into another, so those are turned away first."""
        code, caller, libraries = frame.f_code, frame.f_back, self._library_files
        if (
            code.co_filename in libraries
            and caller is not None
            and caller.f_code.co_filename in libraries
            and code.co_name != compatibility.GRADIENT
        ) or self._session.is_looking:
            return None
        if not self._sites.is_user_file(code.co_filename):
            libraries.add(code.co_filename)
        if self._sites.is_user_code(code):
            self._session.tell("entered", frame)
            return self._user_tracer(frame)
        if compatibility.is_gradient(code):
            self._session.tell("differentiating")
            frame.f_trace_lines = False
            return self._on_gradient
        if caller is not None and self._sites.is_user_code(caller.f_code):
            with self._session.looking():
                return self._call_tracer(frame, caller)
        return None

    def _on_gradient(self, frame: FrameType, event: str, result: object) -> Tracer:
        if event == "return":
            self._session.tell(
                "differentiated", *(result[:2] if isinstance(result, tuple) else (None, None))
            )
        return self._on_gradient

    def _user_tracer(self, frame: FrameType) -> Tracer:
        session, code = self._session, frame.f_code
        # A lambda or a comprehension runs in the middle of a statement.
        is_expression = code.co_name.startswith("<") and code.co_name != "<module>"
        statements = {} if is_expression else self._sites.source(code.co_filename).statements
        running = statements.get(frame.f_lineno) if frame.f_lineno != code.co_firstlineno else None

        def tracer(frame: FrameType, event: str, value: object) -> Tracer | None:
            nonlocal running
            if self._session.is_resting or session.is_looking:
                return None
            statement = statements.get(frame.f_lineno) if event == "line" else None
            if running is not None and running is not statement and event != "exception":
                session.tell("finished", running, frame)
            running = statement
            if event == "return":
                session.tell("returned", frame, value)
            elif statement is not None and statement not in self._seen:
                self._news(statement)
            self._statements_since_news += 1
            if self._statements_since_news == budget.QUIET_STATEMENTS:
                self._rest(self._sites.of_frame(frame))
            return tracer

        return tracer

    def _call_tracer(self, frame: FrameType, caller: FrameType) -> Tracer | None:
        session, call = self._session, _read_call(self._sites.of_frame(caller), frame, caller)
        if call is None:
            return None
        _describe_site(call)
        self.calls.append(call)
        frame.f_trace_lines = False
        began = session.now()
        errors: list[BaseException] = []

        def tracer(frame: FrameType, event: str, value: object) -> Tracer | None:
            if event == "exception" and isinstance(value, tuple):
                errors[:] = value[1:2]
            elif event == "return" and call in self.calls:
                del self.calls[self.calls.index(call) :]
                call.result = (
                    compatibility.result_of_call(value) if call.package == "jax" else value
                )
                call.seconds = session.now() - began
                if errors and value is None:
                    session.tell("failed", call, errors.pop())
                else:
                    session.tell("called", call)
                # This function refers to itself, and must not keep the program's arrays alive.
                frame.f_trace = None
                return None
            return frame.f_trace

        return tracer


def _read_call(site: Site, frame: FrameType, caller: FrameType) -> LibraryCall | None:
    """What the user wrote at `site`, with the arguments that the library's `frame` received."""
    node, package = site.node, str(frame.f_globals.get("__name__")).partition(".")[0]
    if node is None or frame.f_code.co_flags & inspect.CO_GENERATOR:
        return None
    names, starred, double_starred, values = inspect.getargvalues(frame)
    args = [values.get(name) for name in names[: frame.f_code.co_argcount]]
    args += values.get(starred or "") or ()
    if not isinstance(node, ast.Call):
        if not args or not isinstance(args[0], jax.Array):
            return None
        # In `2 * x`, Python hands the operands to the array the other way round.
        if frame.f_code.co_name.removeprefix("_operator").lstrip("_") == f"r{site.operator}" or (
            len(args) == 2 and syntax.look_up(syntax.operands(node)[-1], caller) is args[0]
        ):
            args.reverse()
        form = Form.OPERATOR if site.operator else Form.INDEX
        return LibraryCall(site, caller, form, site.operator or "get", tuple(args), {}, package)
    # A wrapper around a method takes the object along with the other arguments.
    is_method = names[:1] == ["self"] or (not names and len(args) == len(node.args) + 1)
    owner = args.pop(0) if is_method and not isinstance(args[0], jax.Array) else None
    if not any(isinstance(argument, ast.Starred) for argument in node.args):
        # The rest are defaults, or were given by name.
        del args[len(node.args) + (is_method and owner is None) :]
    named = {**values, **(values.get(double_starred or "") or {})}
    kwargs = {word.arg: named[word.arg] for word in node.keywords if word.arg in named and word.arg}
    function = syntax.look_up(node.func, caller)
    name = function.__name__ if inspect.isfunction(function) else site.calls
    form = Form.UPDATE if site.is_update and package == "jax" else Form.FUNCTION
    return LibraryCall(
        site, caller, form, name.lstrip("_"), tuple(args), kwargs, package, function, owner
    )


def _describe_site(call: LibraryCall) -> None:
    """Leaves on the site what only Python can see, for when its primitives are followed."""
    site, module = call.site, str(getattr(call.function, "__module__", ""))
    site.names_dtype |= call.requested_dtype is not None
    site.calls_library |= call.package not in ("jax", "numpy")
    if module.startswith("jax"):
        site.note_callee(module.split("."))
    if call.form is Form.INDEX or call.package == "numpy":
        return
    given, takes_integers = call.arguments, call.is_elementwise or isinstance(call.owner, type)
    if call.name in ("full", "full_like"):
        given, takes_integers = [call.kwargs.get("fill_value"), *call.args[1:2]], True
    for argument in given:
        if takes_integers and (type(argument) is int or _is_numbers(argument)):
            _note_host(site, argument, takes_integers)
        else:
            for item in _items(argument):
                if isinstance(item, np.ndarray | np.generic) or type(item) is float:
                    _note_host(site, item, takes_integers)


def _note_host(site: Site, item: object, takes_integers: bool) -> None:
    array, from_numpy = np.asarray(item), isinstance(item, np.ndarray | np.generic)
    if array.dtype.kind == "O" and type(item) is int:
        array = array.astype(np.float64)
    if array.dtype.kind in ("iuf" if array.ndim or takes_integers else "f"):
        if array.size == 1 and any(
            (host.array.dtype, host.array.tobytes()) == (array.dtype, array.tobytes())
            and host.from_numpy == from_numpy
            for host in site.hosts
            if host.array.size == 1
        ):
            return
        # Only the latest large array is kept, or a loop over batches would hoard them.
        if array.size > _LONGEST_LIST:
            for host in [host for host in site.hosts if host.array.shape == array.shape][:-1]:
                site.hosts.remove(host)
        site.hosts.append(Host(array, from_numpy))


def _items(value: object, depth: int = 3) -> list[object]:
    """The first few things in nested lists, tuples and dicts. Runs none of the user's code."""
    if not isinstance(value, list | tuple | dict) or type(value) not in (list, tuple, dict):
        return [value]
    parts = list(value.values() if isinstance(value, dict) else value[:MOST_HOSTS]) if depth else []
    return [item for part in parts[:MOST_HOSTS] for item in _items(part, depth - 1)][:MOST_HOSTS]


def _is_numbers(value: object) -> bool:
    """Whether it is a nested list of Python's or NumPy's numbers."""
    if not isinstance(value, list | tuple) or not 0 < len(value) <= _LONGEST_LIST:
        return False
    return all(isinstance(item, int | float | np.number) or _is_numbers(item) for item in value)
